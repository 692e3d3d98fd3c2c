#!/usr/bin/env bash
# Builds and runs tests/consumer in each way that a project can take heddle, from the last commit.
#
# usage: .ci/check_install.sh ON|OFF    whether nvcc builds a part of it
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname -- "${BASH_SOURCE[0]}")/../scripts/setup.sh"

need_build_tools
have cmake || install_from_pypi cmake cmake
have pkg-config || install_system_package pkg-config
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# A repository with only that commit, whatever branch or depth the checkout has.
git init --quiet --initial-branch main heddle
git -C "$root" archive HEAD | tar -x -C heddle
git -C heddle add --all
git -C heddle -c user.name=heddle -c user.email= commit --quiet --message "The last commit"
url=file://$scratch/heddle

# The archive is what gets installed, and the installed tree is then moved.
quietly meson setup packing heddle
quietly meson dist -C packing --no-tests
archive=$(echo packing/meson-dist/heddle-*.tar.xz)
version=$(basename "$archive" .tar.xz) version=${version#heddle-}
tar -xf "$archive"
quietly meson setup installing "heddle-$version" --prefix="$scratch/first"
quietly meson install -C installing
[[ -z $(find installing -name '*.o') ]] || die "installing compiled something"
mv first installed

# check WAY COMMAND...: the command configures a copy of the consumer, in its folder `build`.
check() {
  cp -r "$root/tests/consumer/." "$1"
  (cd "$1" && quietly "${@:2}" && quietly ninja -C build)
  [[ $("$1/build/consumer") == "$version" ]] || die "the consumer by $1 did not print $version"
  say "$1 works"
}

wrap() {
  mkdir -p "$1/subprojects"
  printf '%s\n' "${@:2}" '[provide]' 'heddle = heddle_dep' >"$1/subprojects/heddle.wrap"
}

wrap git-wrap '[wrap-git]' "url = $url" 'revision = main'
wrap archive-wrap '[wrap-file]' "directory = heddle-$version" "source_url = file://$scratch/$archive" \
  "source_filename = ${archive##*/}" "source_hash = $(cut -d ' ' -f 1 "$archive.sha256sum")"
cmake=(cmake -G Ninja -B build -DCMAKE_CUDA_ARCHITECTURES=90 --no-warn-unused-cli)

check find-package "${cmake[@]}" -DCMAKE_PREFIX_PATH="$scratch/installed" -DWITH_KERNEL="$1"
check fetch-content "${cmake[@]}" -DHEDDLE_URL="$url"
check git-wrap meson setup build --wrap-mode=forcefallback
check archive-wrap meson setup build --wrap-mode=forcefallback
mv installed first
check pkg-config meson setup build --pkg-config-path="$scratch/first/share/pkgconfig"
