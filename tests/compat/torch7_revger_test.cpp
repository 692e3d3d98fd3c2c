// Torch7's conv2DRevger and conv2DRevgerm. All cases are in float, so that they share one set of
// kernels.
#include <heddle/compat/torch7.hpp>

#include "calls.hpp"

namespace test {
namespace {

namespace torch7 = hd::compat::torch7;

struct reversed_layer {
  oracle::list g;    // N, K, gH, gW
  oracle::list out;  // C and the two extents of the result
  int srow = 1;
  int scol = 1;
  double beta = 0;
  double alpha = 1;
  int spacing = 1;  // of the input's pixels; any but 1 takes the general kernel
};

void check_reversed(const reversed_layer& layer) {
  INFO(layer.g[2], "x", layer.g[3], " to ", layer.out[1], "x", layer.out[2], ", stride ",
       layer.srow, "x", layer.scol);
  const oracle::list image{layer.g[0], layer.out[0], layer.out[1] + ((layer.g[2] - 1) * layer.srow),
                           layer.out[2] + ((layer.g[3] - 1) * layer.scol)};
  oracle::list strides = strides_of(image, 1);
  for (int& stride : strides) stride *= layer.spacing;
  const auto x = strided<"nchw", const float>(image, strides);
  const auto g = filter<"nkhw">(layer.g[0], layer.g[1], layer.g[2], layer.g[3]);
  auto out = pitched<"kcrs", float>({layer.g[1], layer.out[0], layer.out[1], layer.out[2]}, {1, 1});

  oracle::array expected = out.values() * layer.beta;
  expected.form().for_each([&](const oracle::point& weight) {
    const auto add = [&](const oracle::point& p) {
      oracle::point spread = p;
      spread['h'] = (p['h'] * layer.srow) + p['r'];
      spread['w'] = (p['w'] * layer.scol) + p['s'];
      expected[weight] += layer.alpha * g.values()[p] * x.values()[spread];
    };
    g.values().form().without('k').for_each(add, weight);
  });
  if (layer.beta == 0) out.store(oracle::nan);

  check_updates(out, expected, [&](const auto& executor) {
    torch7::conv2DRevgerm(executor, out.view, layer.beta, layer.alpha, x.view, g.view, layer.srow,
                          layer.scol);
  });
}

TEST_CASE("conv2DRevgerm: any strides, planes, alpha and beta") {
  check_reversed({{2, 3, 5, 37}, {2, 2, 4}});
  check_reversed({{1, 1, 1, 1}, {1, 1, 1}, 1, 1, 1, -2});
  check_reversed({{3, 5, 4, 6}, {3, 3, 3}, 2, 3, -2, 0.5});
  check_reversed({{1, 2, 6, 3}, {1, 1, 2}, 1, 4, 0, 3, -1});
  check_reversed({{1, 1, 2, 3}, {2, 140, 5}});  // many output rows
  check_reversed({{0, 2, 3, 3}, {2, 3, 3}, 1, 1, 2});
  check_reversed({{0, 2, 3, 3}, {2, 3, 3}, 2});
}

TEST_CASE("conv2DRevgerm: every unrolled size agrees with the general kernel") {
  for (int side = 2; side <= 14; ++side) {
    for (const int spacing : {1, 2}) {
      check_reversed({{2, 3, 4, 9}, {2, side, side}, 1, 1, side % 2 * 1.0, 2, spacing});
    }
  }
}

TEST_CASE("conv2DRevger: [1, 2, 3, 4] and [1, 10] at stride 2 give [31, 42]") {
  auto x = input<"abc">(1_c, 1_c, 4_c);
  auto g = input<"abc">(1_c, 1_c, 2_c);
  x.store_list({1, 2, 3, 4});
  g.store_list({1, 10});
  auto out = output<"abcd">(1, 1, 1, 2);
  check_writes(out, {out.values().form(), {31, 42}}, [&](const auto& executor) {
    torch7::conv2DRevger(executor, out.view, 0, 1, x.view, g.view, 2, 2);
  });
}

TEST_CASE("conv2DRevgerm and conv2DRevger: refusals") {
  const auto x = input<"nchw">(2, 3, 6, 7);
  const auto g = input<"nchw">(2, 4, 4, 3);
  const auto out = output<"kcrs">(4, 3, 3, 5);
  const auto refused = [&](const char* fragment, const auto& to, const auto& image,
                           const auto& gradient, int srow = 1, int scol = 1) {
    check_untouched(out, "torch7::conv2DRevgerm", fragment, [&] {
      torch7::conv2DRevgerm(device(), to, 0, 1, image, gradient, srow, scol);
    });
  };
  refused("'srow' is 0", out.view, x.view, g.view, 0);
  refused("'scol' is -3", out.view, x.view, g.view, 1, -3);
  refused("'x' has rank 3", out.view, reshaped<"chw">(x, 3, 6, 7), g.view);
  refused("'g' has rank 3", out.view, x.view, reshaped<"chw">(g, 4, 4, 3));
  refused("'out' has rank 3", reshaped<"crs">(out, 12, 3, 5), x.view, g.view);
  refused("'x' has extent 0 on axis 'w'", out.view, reshaped<"nchw">(x, 2, 3, 6, 0), g.view);
  refused("'g' has extent 1 on axis 'n'", out.view, x.view, reshaped<"nchw">(g, 1, 4, 4, 3));
  refused("'g' has extent 0 on axis 'h'", out.view, x.view, reshaped<"nchw">(g, 2, 4, 0, 3));
  refused("'g' has extent 4 on axis 'h'", out.view, x.view, g.view, 2);
  refused("'g' has extent 3 on axis 'w'", out.view, x.view, g.view, 1, 4);
  refused("'out' has extent 4 on axis 'k'", out.view, x.view, reshaped<"nchw">(g, 2, 3, 4, 3));
  refused("'out' has extent 3 on axis 'c'", out.view, reshaped<"nchw">(x, 2, 2, 6, 7), g.view);
  refused("'out' has extent 3 on axis 'r'", out.view, reshaped<"nchw">(x, 2, 3, 5, 7), g.view);
  refused("'out' has extent 5 on axis 's'", out.view, x.view, g.view, 1, 2);
  refused("'out' overlaps 'g'", out.view, x.view, reshaped<"nchw">(out, 2, 4, 4, 3));
  check_untouched(out, "torch7::conv2DRevger", "'g' has rank 4", [&] {
    torch7::conv2DRevger(device(), out.view, 0, 1, reshaped<"chw">(x, 3, 6, 7), g.view, 1, 1);
  });
}

}  // namespace
}  // namespace test
