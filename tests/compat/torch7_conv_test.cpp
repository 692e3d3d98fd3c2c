// Torch7's conv2Dmv and conv2Dmm. All cases are in float, so that they share one set of kernels.

// [call]
#include <heddle/compat/torch7.hpp>
// [/call]
#include <string>
#include <string_view>

#include "calls.hpp"

namespace test {
namespace {

// [call]
namespace torch7 = hd::compat::torch7;
// [/call]

struct classic_layer {
  oracle::list x;  // N, C, H, W
  oracle::list w;  // K, kH, kW
  std::string type = "vx";
  int srow = 1;
  int scol = 1;
  double beta = 0;
  int spacing = 1;  // of the input's pixels; any but 1 takes the general kernel

  bool is_full() const { return type[0] == 'f'; }

  int output_extent(int extent, int taps, int stride) const {
    return is_full() ? ((extent - 1) * stride) + taps : ((extent - taps) / stride) + 1;
  }
};

// Adds the terms of the four types to `y`. A window's position `p` is y's if valid, and x's if
// full.
void add_terms(oracle::array& y, const oracle::array& x, const oracle::array& w,
               const classic_layer& layer) {
  const bool reversed = layer.type == "vc" || layer.type == "fx";
  const oracle::array taps = reversed ? oracle::flip(w, "rs") : w;
  (layer.is_full() ? x : y).form().without('c').for_each([&](const oracle::point& position) {
    const auto add = [&](const oracle::point& p) {
      oracle::point spread = p;
      spread['h'] = (p['h'] * layer.srow) + p['r'];
      spread['w'] = (p['w'] * layer.scol) + p['s'];
      oracle::point to = layer.is_full() ? spread : p;
      to['c'] = p['k'];
      y[to] += x[layer.is_full() ? p : spread] * taps[p];
    };
    w.form().for_each(add, position);
  });
}

void check_layer(const classic_layer& layer) {
  const oracle::list& in = layer.x;
  INFO(layer.type, " of ", in[0], "x", in[1], "x", in[2], "x", in[3], " under ", layer.w[0], "x",
       layer.w[1], "x", layer.w[2], ", stride ", layer.srow, "x", layer.scol);
  oracle::list strides = strides_of(in, 1);
  for (int& stride : strides) stride *= layer.spacing;
  const auto x = strided<"nchw", const float>(in, strides);
  const auto w = filter<"kcrs">(layer.w[0], in[1], layer.w[1], layer.w[2]);
  auto y =
      pitched<"nchw", float>({in[0], layer.w[0], layer.output_extent(in[2], layer.w[1], layer.srow),
                              layer.output_extent(in[3], layer.w[2], layer.scol)},
                             {.offset = 1, .row_padding = 2});
  oracle::array expected = y.values() * layer.beta;
  add_terms(expected, x.values(), w.values(), layer);
  if (layer.beta == 0) y.store(oracle::nan);

  check_updates(y, expected, [&](const auto& executor) {
    // [call]
    torch7::conv2Dmm(executor, y.view, layer.beta, x.view, w.view, layer.srow, layer.scol,
                     layer.type);
    // [/call]
  });
}

constexpr const char* all_types[] = {"vx", "vc", "fx", "fc"};

TEST_CASE("conv2Dmm: the four types, with any strides, planes and beta") {
  for (const char* type : all_types) {
    check_layer({{2, 3, 6, 9}, {2, 3, 2}, type});
    check_layer({{1, 1, 5, 37}, {3, 1, 4}, type, 1, 1, -2});
    check_layer({{1, 1, 4, 4}, {5, 4, 4}, type, 1, 1, 1});
    check_layer({{2, 2, 9, 12}, {5, 3, 4}, type, 2, 3, 0.5});
    check_layer({{1, 1, 7, 8}, {1, 2, 2}, type, 3, 1});
    check_layer({{1, 2, 3, 11}, {1, 1, 1}, type, 1, 4, 1, -2});
  }
  check_layer({{1, 2, 1, 2}, {2, 5, 5}, "fc"});  // an image smaller than the filter
}

TEST_CASE("conv2Dmm: every unrolled size agrees with the general kernel") {
  for (int side = 2; side <= 14; ++side) {
    const char* type = all_types[side % 4];
    const int height = type[0] == 'f' ? 3 : side + 2;
    for (const int spacing : {1, 2}) {
      check_layer({{1, 1, height, height + 30}, {2, side, side}, type, 1, 1, 0, spacing});
      check_layer({{1, 2, height, height + 3}, {5, side, side}, type, 1, 1, 2, spacing});
    }
  }
}

TEST_CASE("conv2Dmm: a filter that is too large for shared memory") {
  check_layer({{1, 1, 241, 252}, {1, 240, 250}, "vc"});
}

TEST_CASE("conv2Dmm: no images, no input planes and no output planes") {
  for (const int stride : {1, 2}) {
    for (const char* type : {"vx", "fc"}) {
      check_layer({{0, 2, 4, 4}, {2, 3, 3}, type, stride});
      check_layer({{1, 0, 4, 4}, {2, 3, 3}, type, stride, 1, 3});
      check_layer({{1, 1, 4, 4}, {0, 3, 3}, type, stride});
    }
  }
}

TEST_CASE("conv2Dmv: [1, 2, 3] under [1, 10], in either letter case") {
  auto x = input<"abc">(1_c, 1_c, 3_c);
  auto w = input<"srck">(1_c, 1_c, 1_c, 2_c);
  x.store_list({1, 2, 3});
  w.store_list({1, 10});
  const auto gives = [&](std::string_view type, int stride, const std::vector<double>& values) {
    auto y = output<"whc">(1, 1, static_cast<int>(values.size()));
    check_writes(y, {y.values().form(), values}, [&](const auto& executor) {
      torch7::conv2Dmv(executor, y.view, 0, x.view, w.view, stride, stride, type);
    });
  };
  gives("fc", 2, {1, 10, 2, 20, 3, 30});
  gives("FX", 2, {10, 1, 20, 2, 30, 3});
  gives("Fc", 1, {1, 12, 23, 30});
  gives("vX", 1, {21, 32});
  gives("VC", 1, {12, 23});
}

TEST_CASE("conv2Dmm and conv2Dmv: refusals") {
  const auto x = input<"nchw">(2, 3, 6, 7);
  const auto w = input<"kcrs">(4, 3, 3, 2);
  const auto y = output<"nchw">(2, 4, 4, 6);
  const auto refused = [&](const char* fragment, const auto& to, const auto& from, const auto& taps,
                           const char* type = "vx", i64 srow = 1, i64 scol = 1) {
    check_untouched(y, "torch7::conv2Dmm", fragment,
                    [&] { torch7::conv2Dmm(device(), to, 0, from, taps, srow, scol, type); });
  };
  for (const char* type : {"", "v", "xv", "vf", "cx", "vxx", static_cast<const char*>(nullptr)}) {
    refused("'type'", y.view, x.view, w.view, type);
  }
  refused("'srow' is 0", y.view, x.view, w.view, "vx", 0);
  refused("'srow' is 9223372036854775807", y.view, x.view, w.view, "fx", INT64_MAX);
  refused("'scol' is -1", y.view, x.view, w.view, "fc", 1, -1);
  refused("'x' has rank 3", y.view, reshaped<"chw">(x, 3, 6, 7), w.view);
  refused("'w' has rank 3", y.view, x.view, reshaped<"crs">(w, 3, 3, 2));
  refused("'y' has rank 3", reshaped<"chw">(y, 4, 4, 6), x.view, w.view);
  refused("'w' has extent 2 on axis 'c'", y.view, x.view, reshaped<"kcrs">(w, 4, 2, 3, 2));
  refused("'w' has extent 0 on axis 's'", y.view, x.view, reshaped<"kcrs">(w, 4, 3, 3, 0));
  refused("'x' has extent 2 on axis 'h'", y.view, reshaped<"nchw">(x, 2, 3, 2, 7), w.view);
  refused("'x' has extent 1 on axis 'w'", y.view, reshaped<"nchw">(x, 2, 3, 6, 1), w.view, "vc");
  refused("'x' has extent 0 on axis 'h'", y.view, reshaped<"nchw">(x, 2, 3, 0, 7), w.view, "fc");
  refused("'y' has extent 2 on axis 'n'", y.view, reshaped<"nchw">(x, 1, 3, 6, 7), w.view);
  refused("'y' has extent 4 on axis 'c'", y.view, x.view, reshaped<"kcrs">(w, 3, 3, 3, 2));
  refused("'y' has extent 4 on axis 'h'", y.view, x.view, w.view, "fx");
  refused("'y' has extent 6 on axis 'w'", y.view, x.view, w.view, "vx", 1, 2);
  refused("'y' overlaps 'w'", y.view, x.view, reshaped<"kcrs">(y, 4, 3, 3, 2));
  refused("the strides of 'y'",
          hd::view<"nchw">(y.view.data(), hd::size(2, 4, 4, 6), hd::strides(0, 24, 6, 1)), x.view,
          w.view);
  check_untouched(y, "torch7::conv2Dmv", "'x' has rank 4", [&] {
    torch7::conv2Dmv(device(), reshaped<"chw">(y, 4, 4, 6), 0, x.view, w.view, 1, 1, "vx");
  });
}

}  // namespace
}  // namespace test
