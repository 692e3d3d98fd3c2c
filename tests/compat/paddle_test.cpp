// Paddle's nearest_neighbor_interp, its gradient and its rule for the size.
#include <array>
#include <heddle/compat/paddle.hpp>
#include <optional>

#include "calls.hpp"

namespace test {
namespace {

namespace paddle = hd::compat::paddle;

int aligned_source(int j, int in, int out) {
  return out == 1 ? 0 : ((2 * j * (in - 1)) + (out - 1)) / (2 * (out - 1));
}

template <class T>
void check_interpolation(int n, int h, int w, int out_h, int out_w, int magnitude = 50) {
  INFO(h, "x", w, " to ", out_h, "x", out_w);
  const auto source_of = [&](oracle::point at) {
    at['h'] = aligned_source(at['h'], h, out_h);
    at['w'] = aligned_source(at['w'], w, out_w);
    return at;
  };
  auto x = pitched<"nchw", T>({n, 2, h, w}, {.offset = 1, .row_padding = 1});
  auto out = output<"nchw", T>(n, 2_c, out_h, out_w);
  x.randomise(magnitude - 100, magnitude);
  const oracle::array resized(out.values().form(),
                              [&](const oracle::point& at) { return x.values()[source_of(at)]; });
  check_writes(out, resized, [&](const auto& executor) {
    paddle::nearest_neighbor_interp(executor, hd::rename<"nchw", "hwnc">(out.view), x.view);
  });

  out.randomise(magnitude - 100, magnitude);
  oracle::array sums(x.values().form(), [](const oracle::point&) { return 0.0; });
  resized.form().for_each(
      [&](const oracle::point& at) { sums[source_of(at)] += out.values()[at]; });
  check_writes(x, sums, [&](const auto& executor) {
    paddle::nearest_neighbor_interp_grad(executor, x.view, hd::rename<"nchw", "abcd">(out.view));
  });
}

TEST_CASE("nearest_neighbor_interp: any sizes, and its gradient") {
  check_interpolation<float>(2, 5, 7, 5, 7);
  check_interpolation<float>(2, 3, 14, 8, 23);
  check_interpolation<float>(1, 20, 71, 6, 33);
  check_interpolation<float>(1, 2, 4, 3, 7);  // every other output is a tie
  check_interpolation<float>(1, 4, 4, 1, 1);
  check_interpolation<float>(1, 1, 1, 5, 40);
  check_interpolation<float>(1, 3, 4, 0, 2);
  check_interpolation<float>(0, 3, 4, 5, 2);
  check_interpolation<i32>(1, 3, 9, 5, 4, 700'000'001);  // past what a float holds
}

TEST_CASE("nearest_neighbor_interp: from 14 to 23, output 11 reads 7") {
  auto x = input<"nchw">(1, 1, 1, 14);
  x.store(oracle::iota('w', 14));
  auto out = output<"nchw">(1, 1, 1, 23);
  on_each_executor([&](const auto& executor) {
    out.restore();
    paddle::nearest_neighbor_interp(executor, out.view, x.view);
    CHECK(out.load().values()[11] == 7);
  });
}

TEST_CASE("nearest_neighbor_interp: refusals, and its gradient's") {
  const auto x = output<"nchw">(2, 3, 4, 5);
  const auto out = output<"nchw">(2, 3, 6, 7);
  const auto refused = [&](const char* forward, const char* backward, const auto& large,
                           const auto& small) {
    check_untouched(out, "paddle::nearest_neighbor_interp", forward,
                    [&] { paddle::nearest_neighbor_interp(device(), large, small); });
    check_untouched(x, "paddle::nearest_neighbor_interp_grad", backward,
                    [&] { paddle::nearest_neighbor_interp_grad(device(), small, large); });
  };
  refused("'x' has rank 3", "'dx' has rank 3", out.view, reshaped<"chw">(x, 3, 4, 5));
  refused("'out' has rank 2", "'dout' has rank 2", reshaped<"hw">(out, 6, 7), x.view);
  refused("'out' has extent 1 on axis 'n'", "'dout' has extent 1 on axis 'n'",
          reshaped<"nchw">(out, 1, 3, 6, 7), x.view);
  refused("'out' has extent 2 on axis 'c'", "'dout' has extent 2 on axis 'c'",
          reshaped<"nchw">(out, 2, 2, 6, 7), x.view);
  refused("'x' has extent 0 on axis 'w'", "'dx' has extent 0 on axis 'w'", out.view,
          reshaped<"nchw">(x, 2, 3, 4, 0));
  refused("'out' overlaps 'x'", "'dx' overlaps 'dout'", out.view,
          reshaped<"nchw">(out, 2, 3, 4, 5));
}

TEST_CASE("nearest_neighbor_interp_size: out_size overrides the two numbers") {
  using sizes = std::array<i64, 2>;
  const auto given = row<i32>({12, 34, 0, 56});
  const auto pair = [&](int first, int step) {
    return hd::narrow<"i">(given.view, hd::start(first), hd::size(2), hd::step(step));
  };
  const auto size = [](const auto&... arguments) {
    return paddle::nearest_neighbor_interp_size(arguments...);
  };
  on_each_executor([&](const auto& executor) {
    CHECK(size(executor, 5, 7) == sizes{5, 7});
    CHECK(size(executor, 5, 7, pair(0, 1)) == sizes{12, 34});
    CHECK(size(executor, -1, -1, pair(3, -2)) == sizes{56, 34});
    std::optional maybe{pair(0, 1)};
    CHECK(size(executor, 5, 7, maybe) == sizes{12, 34});
    maybe.reset();
    CHECK(size(executor, 5, 7, maybe) == sizes{5, 7});
  });

  const auto refused = [&](const char* fragment, const auto&... arguments) {
    check_refused([&] { return size(device(), arguments...); },
                  "compat::paddle::nearest_neighbor_interp_size", {fragment});
  };
  refused("'out_h' is 0", 0, 7);
  refused("'out_w' is -1", 5, -1);
  refused("'out_size' is 0", 5, 7, pair(1, 1));
  refused("'out_size' has extent 4", 5, 7, given.view);
  refused("'out_size' has rank 2", 5, 7, reshaped<"ij">(given, 1, 2));
}

}  // namespace
}  // namespace test
