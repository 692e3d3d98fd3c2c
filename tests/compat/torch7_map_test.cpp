// Torch7's conv2Dmap. All cases are in float, so that they share one set of kernels.
#include <cmath>
#include <heddle/compat/torch7.hpp>

#include "calls.hpp"

namespace test {
namespace {

namespace torch7 = hd::compat::torch7;

struct mapped_layer {
  oracle::list x;  // C, H, W
  oracle::list w;  // K, fanin, kH, kW
  int stride_x = 1;
  int stride_y = 1;
  int spacing = 1;  // of the input's pixels; any but 1 takes the general kernel
};

bool names_one_of(double entry, int count) {
  return entry >= 1 && entry <= count && entry == std::floor(entry);
}

// Adds to y the terms of each pair in the table, whose axes are c, f and e.
void add_pairs(oracle::array& y, const oracle::array& x, const oracle::array& w,
               const oracle::array& table, const mapped_layer& layer) {
  const oracle::array planes = oracle::select(table, "e", {0});
  const oracle::array kernels = oracle::select(table, "e", {1});
  const oracle::shape terms{"frs", {layer.w[1], layer.w[2], layer.w[3]}};
  const auto add = [&](const oracle::point& p) {
    if (!names_one_of(planes[p], x.extent('c')) || !names_one_of(kernels[p], w.extent('j'))) {
      y[p] = oracle::nan;
      return;
    }
    oracle::point from = p;
    from['c'] = static_cast<int>(planes[p]) - 1;
    from['j'] = static_cast<int>(kernels[p]) - 1;
    from['h'] = (p['h'] * layer.stride_y) + p['r'];
    from['w'] = (p['w'] * layer.stride_x) + p['s'];
    y[p] += x[from] * w[from];
  };
  y.form().for_each([&](const oracle::point& output) { terms.for_each(add, output); });
}

// Without `entries`, the table takes the kernels backwards and the planes in a scrambled order.
void check_mapped(const mapped_layer& layer, const std::vector<double>& entries = {}) {
  INFO(layer.x[1], "x", layer.x[2], " under ", layer.w[2], "x", layer.w[3], ", stride ",
       layer.stride_y, "x", layer.stride_x);
  const int fanin = layer.w[1];
  const int kernels = layer.w[0] * fanin;
  auto table = input<"cfe">(layer.w[0], fanin, 2_c);
  table.store({table.values().form(), [&](const oracle::point& at) {
                 const int pair = (at['c'] * fanin) + at['f'];
                 return at['e'] == 0 ? (pair * pair / 2 % layer.x[0]) + 1 : kernels - pair;
               }});
  if (!entries.empty()) table.store_list(entries);

  oracle::list strides = strides_of(layer.x, 1);
  for (int& stride : strides) stride *= layer.spacing;
  const auto x = strided<"chw", const float>(layer.x, strides);
  const auto w = filter<"jrs">(kernels, layer.w[2], layer.w[3]);
  auto y = pitched<"chw", float>({layer.w[0], ((layer.x[1] - layer.w[2]) / layer.stride_y) + 1,
                                  ((layer.x[2] - layer.w[3]) / layer.stride_x) + 1},
                                 {.offset = 1, .row_padding = 2});
  oracle::array expected = y.values();
  add_pairs(expected, x.values(), w.values(), table.values(), layer);
  check_updates(y, expected, [&](const auto& executor) {
    torch7::conv2Dmap(executor, y.view, x.view, w.view, layer.stride_x, layer.stride_y, table.view,
                      fanin);
  });
}

TEST_CASE("conv2Dmap: any filter, fan-in and strides") {
  check_mapped({{3, 6, 40}, {5, 2, 2, 3}});
  check_mapped({{1, 1, 1}, {1, 1, 1, 1}});
  check_mapped({{6, 14, 14}, {16, 3, 5, 5}});
  check_mapped({{4, 9, 17}, {3, 5, 3, 3}, 3, 2});
  check_mapped({{2, 9, 5}, {2, 2, 2, 4}, 1, 3, -1});
  check_mapped({{2, 4, 4}, {0, 2, 3, 3}});
}

TEST_CASE("conv2Dmap: every unrolled size agrees with the general kernel") {
  for (int side = 2; side <= 14; ++side) {
    for (const int spacing : {1, 2}) {
      check_mapped({{3, side + 2, side + 7}, {3, 2, side, side}, 1, 1, spacing});
    }
  }
}

TEST_CASE("conv2Dmap: a bad entry makes its output plane NaN, and no other") {
  for (const double bad : {0.0, -1.0, 5.0, 1.5, 0x1p40, -0x1p40, oracle::infinity, oracle::nan}) {
    CAPTURE(bad);
    for (const int stride : {1, 2}) {
      check_mapped({{2, 5, 6}, {4, 1, 3, 3}, stride}, {bad, 1, 2, 4, 1, bad, 1, 2});
    }
  }
}

// Only this step depends on the table's type, and a whole call would compile every kernel again.
TEST_CASE("conv2Dmap: integer entries become indices, and bad ones stay out of range") {
  const auto entries = row<i64>({1, 7, 0, -3, 0x1p32 + 1, -0x1p63});
  check<"i", i32>(hd::detail::torch7::zero_based(entries.view),
                  expected_row({0, 6, -1, -4, INT32_MAX - 1, INT32_MAX}));
}

TEST_CASE("conv2Dmap: planes [1] and [10] under kernels [2] and [3] add [2, 30]") {
  auto x = input<"abc">(2_c, 1_c, 1_c);
  auto w = input<"abc">(2_c, 1_c, 1_c);
  auto table = input<"abc">(2_c, 1_c, 2_c);
  auto y = output<"abc">(2_c, 1_c, 1_c);
  x.store_list({1, 10});
  w.store_list({2, 3});
  table.store_list({1, 1, 2, 2});
  y.store_list({100, 200});
  check_updates(y, {y.values().form(), {102, 230}}, [&](const auto& executor) {
    torch7::conv2Dmap(executor, y.view, x.view, w.view, 1, 1, table.view, 1);
  });
}

TEST_CASE("conv2Dmap: refusals") {
  const auto x = input<"chw">(3, 6, 7);
  const auto w = input<"jrs">(8, 3, 2);
  const auto table = input<"kfe">(4, 2, 2);
  const auto y = output<"chw">(4, 4, 6);
  const auto refused = [&](const char* fragment, const auto& to, const auto& from, const auto& taps,
                           const auto& pairs, int fanin = 2, int stride_x = 1, int stride_y = 1) {
    check_untouched(y, "torch7::conv2Dmap", fragment, [&] {
      torch7::conv2Dmap(device(), to, from, taps, stride_x, stride_y, pairs, fanin);
    });
  };
  refused("'fanin' is 0", y.view, x.view, w.view, table.view, 0);
  refused("'stride_x' is 0", y.view, x.view, w.view, table.view, 2, 0);
  refused("'stride_y' is -1", y.view, x.view, w.view, table.view, 2, 1, -1);
  refused("'x' has rank 4", y.view, reshaped<"nchw">(x, 1, 3, 6, 7), w.view, table.view);
  refused("'w' has rank 4", y.view, x.view, reshaped<"kfrs">(w, 4, 2, 3, 2), table.view);
  refused("'table' has rank 2", y.view, x.view, w.view, reshaped<"kf">(table, 4, 4));
  refused("'y' has rank 2", reshaped<"hw">(y, 4, 6), x.view, w.view, table.view);
  refused("'table' has extent 2 on axis 'f'", y.view, x.view, w.view, table.view, 1);
  refused("'table' has extent 1 on axis 'e'", y.view, x.view, w.view,
          reshaped<"kfe">(table, 4, 2, 1));
  refused("'w' has extent 7 on axis 'j'", y.view, x.view, reshaped<"jrs">(w, 7, 3, 2), table.view);
  refused("'w' has extent 0 on axis 'r'", y.view, x.view, reshaped<"jrs">(w, 8, 0, 2), table.view);
  refused("'x' has extent 2 on axis 'h'", y.view, reshaped<"chw">(x, 3, 2, 7), w.view, table.view);
  refused("'y' has extent 3 on axis 'c'", reshaped<"chw">(y, 3, 4, 6), x.view, w.view, table.view);
  refused("'y' has extent 6 on axis 'w'", y.view, x.view, w.view, table.view, 2, 2, 1);
  refused("'y' has extent 4 on axis 'h'", y.view, x.view, w.view, table.view, 2, 1, 2);
  refused("'y' overlaps 'table'", y.view, x.view, w.view, reshaped<"kfe">(y, 4, 2, 2));
}

}  // namespace
}  // namespace test
