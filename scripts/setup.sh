# shellcheck shell=bash
# Set-up shared by the scripts, which source this file. Each need_* function does nothing if its
# tool is there. What it fetches goes under the build folder: build/, or $HEDDLE_BUILD_DIR.

root=$(CDPATH='' cd -- "$(dirname -- "${BASH_SOURCE[0]}")/.." && pwd)
build=${HEDDLE_BUILD_DIR:-$root/build}
[[ $build == /* ]] || build=$PWD/$build
tools=$build/tools
# nproc would report OMP_NUM_THREADS, which says nothing about compilers.
jobs=${HEDDLE_JOBS:-$(env -u OMP_NUM_THREADS -u OMP_THREAD_LIMIT nproc)}

# The caller's Python is the one that may have PyTorch, so the fetched tools get their own folder
# of links and never shadow it.
export PATH=$tools/bin:$PATH:/usr/local/cuda/bin
export CPLUS_INCLUDE_PATH=${CPLUS_INCLUDE_PATH:+$CPLUS_INCLUDE_PATH:}$tools/usr/include
LIBRARY_PATH=${LIBRARY_PATH:+$LIBRARY_PATH:}$tools/usr/lib/$(uname -m)-linux-gnu
export LIBRARY_PATH

# UBSan's checks on every pointer, and inline address checks, would triple the time to compile.
# shellcheck disable=SC2034
lighter_sanitizers=("-fno-sanitize=alignment,null,object-size,pointer-overflow,vptr"
  --param=asan-instrumentation-with-call-threshold=0 -Wno-unused-command-line-argument)
export UBSAN_OPTIONS=${UBSAN_OPTIONS:-halt_on_error=1:print_stacktrace=1}

say() { printf '%s: %s\n' "${0##*/}" "$*" >&2; }
die() { say "$@"; exit 1; }
have() { command -v -- "$1" >/dev/null; }

# Prints the comment that opens the calling script.
usage() { sed -n '2,/^[^#]/s/^# \{0,1\}//p' "$0"; }

# quietly COMMAND...: shows the command's output only if it fails.
quietly() {
  local output
  output=$("$@" 2>&1) || { printf '%s\n' "$output" >&2; return 1; }
}

# For the two things that cannot live in the build folder: the compiler and Python.
install_system_package() {
  if ((EUID != 0)) || ! have apt-get; then die "please install $1 first"; fi
  say "installing $1"
  quietly apt-get update || die "could not fetch the list of packages"
  DEBIAN_FRONTEND=noninteractive quietly apt-get install -y --no-install-recommends "$1" ||
    die "could not install $1"
}

# need_python_package REQUIREMENT...: in the build folder's own Python environment.
need_python_package() {
  if [[ ! -e $tools/python/bin/pip ]]; then
    python3 -c 'import ensurepip' 2>/dev/null || install_system_package python3-venv
    quietly python3 -m venv "$tools/python" || die "could not make a Python environment"
  fi
  quietly "$tools/python/bin/python" -m pip install "$@" || die "could not install $*"
}

# install_from_pypi PROGRAM REQUIREMENT
install_from_pypi() {
  say "installing $2 in $tools"
  need_python_package "$2"
  mkdir -p "$tools/bin"
  ln -sf "../python/bin/$1" "$tools/bin/$1"
  hash -r
}

# need_pinned PROGRAM VERSION [PACKAGE==VERSION]: for tools whose verdicts change between versions.
need_pinned() {
  [[ $("$1" --version 2>/dev/null) == *" $2"* ]] || install_from_pypi "$1" "${3:-$1==$2}"
}

need_compiler() { [[ -n ${CXX:-} ]] || have c++ || install_system_package g++; }

# need_python_with CHECK REQUIREMENT...: sets `python` to the caller's Python if the statement CHECK
# succeeds there, and else to the build folder's, with these packages.
need_python_with() {
  for python in python3 "$tools/python/bin/python"; do
    if (cd "$root/scripts" && "$python" -c "$1" 2>/dev/null); then return; fi
  done
  say "installing ${*:2} in $tools"
  need_python_package "${@:2}"
}

# run_peer_program NAME EXECUTOR ARGUMENT...: one of tests/peers, after need_python_with.
run_peer_program() {
  need_compiler
  [[ $2 != gpu ]] || have nvcc || die "the gpu executor needs nvcc, from the CUDA toolkit"
  HEDDLE_BUILD_DIR=$build HEDDLE_JOBS=$jobs exec "$python" "$root/tests/peers/$1.py" "${@:2}"
}

need_build_tools() {
  need_compiler
  [[ $(meson --version 2>/dev/null) == [1-9]* ]] || install_from_pypi meson meson==1.12.1
  have ninja || install_from_pypi ninja ninja==1.13.2
}

# need_library NAME DEBIAN_PACKAGE HEADER...: a header-only or static library, there if
# pkg-config knows it or any one HEADER is found. The package is unpacked, not installed, so root is
# not needed. On a system without apt, Meson fetches the library through its wrap, if it has one.
need_library() {
  local name=$1 package=$2 header compiler
  read -ra compiler <<<"${CXX:-c++}"
  for header in "${@:3}"; do
    if "${compiler[@]}" -E -x c++ - <<<"#include <$header>" &>/dev/null; then return; fi
  done
  if pkg-config --exists "$name" 2>/dev/null || ! have apt-get; then return; fi

  say "unpacking $package in $tools"
  mkdir -p "$tools"
  (
    scratch=$(mktemp -d)
    trap 'rm -rf "$scratch"' EXIT
    apt=(apt-get -o "Dir::State::Lists=$scratch" -o "Dir::Cache=$scratch")
    cd "$scratch" && mkdir partial && quietly "${apt[@]}" update &&
      quietly "${apt[@]}" download "$package" && dpkg-deb --extract ./*.deb "$tools"
  ) || die "could not fetch $package"
}

need_doctest() { need_library doctest doctest-dev doctest/doctest.h; }
need_dlpack() { need_library dlpack libdlpack-dev dlpack/dlpack.h; }

need_picture_libraries() {
  need_library stb libstb-dev stb_image.h stb/stb_image.h
  need_library libexif libexif-dev libexif/exif-data.h
  have apt-get || pkg-config --exists libexif || die "please install libexif and pkg-config first"
}

# configure FOLDER MESON_OPTION...: sets up a build folder in which only what the options turn on
# is built. It starts afresh when the options or the tools have changed since the last time.
configure() {
  local folder=$1 recipe
  recipe="$root ${*:2} ${CXX:-} $(command -v meson nvcc || true)"
  if [[ -f $folder/recipe && $(<"$folder/recipe") == "$recipe" ]]; then return; fi
  rm -rf "$folder"
  quietly meson setup "$folder" "$root" "${@:2}" &&
    printf '%s\n' "$recipe" >"$folder/recipe"
}

# Old Mesons, 1.0 among them, do not ask nvcc which headers an object depends on.
drop_stale_cuda_objects() {
  local object
  if grep -q '^ command = .*nvcc.* -MD ' "$1/build.ninja"; then return; fi
  find "$1" -name '*.cu.o' -print0 | while IFS= read -rd '' object; do
    if [[ -n $(find "$root"/{include,kernels,tests,examples,bench} -newer "$object" \
      \( -name '*.hpp' -o -name '*.cuh' \)) ]]; then rm "$object"; fi
  done
}

# compile FOLDER TARGET...: reports on standard error, which leaves standard output to the program.
compile() {
  drop_stale_cuda_objects "$1"
  ninja -C "$1" -j "$jobs" "${@:2}" >&2
}

# need_example PROGRAM: builds one of the examples, and sets `example` to its path.
need_example() {
  [[ $1 != *_gpu ]] || have nvcc || die "the gpu executor needs nvcc, from the CUDA toolkit"
  need_build_tools
  need_picture_libraries
  example=$build/demo/examples/$1
  [[ -x $example ]] || say "building $1, which takes a while"
  configure "$build/demo" -Dexamples=true || die "could not configure the examples"
  quietly compile "$build/demo" "examples/$1" || die "could not build $1"
}
