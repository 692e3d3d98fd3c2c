// `view_of`, `tensor_of` and `workspace_bytes`.
#include <type_traits>
#include <vector>

#include "../support/check.hpp"

namespace test {
namespace {

using executor = decltype(device());
using picture = hd::view_of<const float, "hwc", hd::dynamic, hd::dynamic, 3>;
using any_picture = hd::view_of<const float, "hwc">;
using canvas = hd::view_of<float, "hwc">;
using owner = hd::tensor_of<float, "hwc", executor>;
using rgb_owner = hd::tensor_of<float, "hwc", executor, hd::dynamic, hd::dynamic, 3>;

static_assert(std::is_convertible_v<picture, any_picture> &&
              std::is_convertible_v<canvas, any_picture>);
static_assert(!std::is_convertible_v<any_picture, picture> &&
              !std::is_convertible_v<any_picture, canvas>);
static_assert(!std::is_convertible_v<canvas, hd::view_of<float, "chw">>);
static_assert(!std::is_convertible_v<canvas, hd::view_of<double, "hwc">>);
static_assert(!std::is_convertible_v<decltype(hd::flip<"c">(canvas{})), canvas>);
static_assert(std::is_convertible_v<owner&, canvas> &&
              std::is_convertible_v<const rgb_owner&, picture>);
static_assert(!std::is_convertible_v<const owner&, canvas> &&
              !std::is_convertible_v<owner, any_picture>);
static_assert(std::is_convertible_v<rgb_owner, owner> && !std::is_convertible_v<owner, rgb_owner>);
static_assert(!std::is_convertible_v<rgb_owner&, owner> && std::is_trivially_copyable_v<picture>);

void doubled(canvas out, any_picture in) { hd::run(device(), hd::assign(out, in * 2)); }

TEST_CASE("view_of: a function that is no template takes views with pitches, and tensors") {
  const auto x = input<"hwc">(5, 6, 3_c);
  const picture inner{hd::narrow<"hw">(x.view, hd::start(1, 2), hd::size(3, 4))};
  owner middle;
  middle = hd::empty<float, "hwc">(device(), 3_c, 4, 3_c);
  auto out = output<"hwc">(3, 4, 3_c);
  doubled(middle, inner);
  doubled(out.view, middle);
  out.require(oracle::narrow(x.values(), "hw", {1, 2}, {3, 4}) * 4);
}

TEST_CASE("tensor_of: a default one is empty") {
  const rgb_owner pixels;
  CHECK((pixels.size() == 0 && pixels.data() == nullptr));
  CHECK((hd::extent<"h">(pixels) == 0 && picture(pixels).shape.values[2] == 3));
  const hd::tensor_of<float, "i", executor, 4> four;
  CHECK(four.size() == 0);
  check_refused([&] { return four.view(); }, "tensor", {"never given memory"});
  check_refused([] { return hd::sum(hd::view_of<float, "i", 4>()); }, "view",
                {"never given memory"});
  const picture none;
  CHECK((none.size() == 0 && none.data() == nullptr));
}

TEST_CASE("workspace_bytes: it is the plan's, for a range too") {
  const auto x = input<"hw">(30, 50);
  auto out = output<"nhw">(2, 30, 50);
  const auto one = [&](int i) {
    return hd::assign(hd::select<"n">(out.view, i), hd::materialize(x.view + 1) * 2);
  };
  CHECK(hd::workspace_bytes(device(), one(0)) >= sizeof(float) * 30 * 50);
  CHECK(hd::workspace_bytes(device(), one(0)) == hd::explain(device(), one(0)).workspace_bytes);
  const std::vector both{one(0), one(1)};
  CHECK(hd::workspace_bytes(device(), both) == hd::explain(device(), both).workspace_bytes);
}

}  // namespace
}  // namespace test
