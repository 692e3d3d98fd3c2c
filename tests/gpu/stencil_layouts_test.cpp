// The stencil schedule gives the same values in every layout of input, filter and output.
#include <vector>

#include "../support/check.hpp"
#include "../support/oracle_composed.hpp"

namespace test {
namespace {

// Samples, channels, height and width.
std::vector<oracle::shape> batches() {
  return {{"nchw", {1, 1, 1, 1}},   {"nchw", {2, 3, 7, 10}}, {"nchw", {1, 8, 35, 6}},
          {"nchw", {1, 2, 3, 260}}, {"nchw", {3, 33, 4, 5}}, {"nchw", {1, 130, 2, 9}}};
}

template <layout In, layout Out, class T>
void check_depthwise() {
  for (const oracle::shape& batch : batches()) {
    const int skew = batch.extent('n') - 1;
    const auto x = pitched<In, const T>(batch.ordered(In.text).extents, {skew, skew});
    const auto f = filter<"crs", T>(batch.extent('c'), 3_c, 5_c);
    const auto bias = input<"c">(batch.extent('c'));
    check<Out, T>(hd::conv(x.view, f.view, hd::same) + bias.view,
                  oracle::conv(x.values(), f.values(), oracle::same) + bias.values(),
                  {.where = {skew, 2 * skew}});
  }
}

TEST_CASE("stencil schedule: depthwise, nchw to nchw") { check_depthwise<"nchw", "nchw", bf16>(); }
TEST_CASE("stencil schedule: depthwise, nchw to nhwc") { check_depthwise<"nchw", "nhwc", float>(); }
TEST_CASE("stencil schedule: depthwise, nhwc to nchw") { check_depthwise<"nhwc", "nchw", float>(); }
TEST_CASE("stencil schedule: depthwise, nhwc to nhwc") { check_depthwise<"nhwc", "nhwc", f16>(); }

TEST_CASE("stencil schedule: a sweep with a stride, and its filter's gradient beside an infinity") {
  for (const oracle::list& n :
       std::vector<oracle::list>{{1, 1, 1, 1}, {2, 9, 30, 35}, {1, 150, 4, 16}, {0, 3, 3, 17}}) {
    auto x = input<"nhwc", f16>(n[0], n[1], n[2], n[3]);
    std::vector<double> pixels = x.values().values();
    if (!pixels.empty()) pixels[pixels.size() - 1] = oracle::infinity;
    x.store_list(pixels);
    const auto f = filter<"crs", f16>(n[3], 3_c, 4_c);
    const oracle::window options{.stride = {2}, .before = {n[0] + 1}, .after = {2}};
    const auto padding = hd::padding(hd::before(n[0] + 1), hd::after(2));
    const oracle::array y = oracle::conv(x.values(), f.values(), options);
    check<"nhwc">(hd::conv(x.view, f.view, hd::stride(2_c), padding), y);
    const auto dy = filter<"nhwc", f16>(n[0], y.extent('h'), y.extent('w'), n[3]);
    check<"crs">(hd::conv_filter_grad<"crs">(x.view, dy.view, hd::window(3_c, 4_c), hd::stride(2_c),
                                             padding),
                 oracle::conv_filter_grad(x.values(), dy.values(), f.values().form(), options));
  }
}

TEST_CASE(
    "stencil schedule: a short line of halves is a map, along signals and back, and its gradient a "
    "sum") {
  for (const int width : {1, 16, 777}) {
    const auto x = pitched<"ncw", const bf16>({2, 3, width}, {.offset = width % 2});
    const auto f = filter<"cs", bf16>(3, 4_c);
    const auto causal = hd::padding(hd::before(3_c), hd::after(0_c));
    const oracle::window options{.before = {3}, .after = {0}};
    const auto y = hd::conv(x.view, f.view, causal) + hd::conv_transpose(x.view, f.view, causal);
    const oracle::array expected = oracle::conv(x.values(), f.values(), options) +
                                   oracle::conv_transpose(x.values(), f.values(), {width}, options);
    check<"ncw">(y, expected);
    CHECK(count_steps(plan_of<"ncw">(y, expected), "map") == 2);
    check<"cs">(hd::conv_filter_grad<"cs">(x.view, x.view, hd::window(4_c), causal),
                oracle::conv_filter_grad(x.values(), x.values(), f.values().form(), options));
  }
}

template <layout In, layout Filter, layout Out>
void check_dense() {
  for (const oracle::shape& batch : batches()) {
    const int channels = batch.extent('c');
    const oracle::shape taps{"kcrs", {1 + (channels * 5 % 11), channels, 2, 3}};
    const auto x = pitched<In, const float>(batch.ordered(In.text).extents, {});
    const auto f = pitched<Filter, const float>(taps.ordered(Filter.text).extents, {});
    check<Out>(hd::conv(x.view, f.view, hd::same),
               oracle::conv(x.values(), f.values(), oracle::same));
  }
}

TEST_CASE("stencil schedule: krsc, nhwc to nhwc") { check_dense<"nhwc", "krsc", "nhwc">(); }
TEST_CASE("stencil schedule: rsck, nchw to nhwc") { check_dense<"nchw", "rsck", "nhwc">(); }

TEST_CASE("stencil schedule: few tiles split the input planes, also in groups and transposed") {
  for (const int channels : {3, 37, 150}) {
    const auto x = input<"nchw">(2, 2 * channels, 19, 21);
    const auto f = filter<"kcrs">(6, channels, 3_c, 3_c);
    const auto part = [](const auto& y) {
      return hd::relu(hd::narrow<"ch">(y, hd::start(1, 2), hd::size(4, 15)));
    };
    const oracle::array expected = oracle::relu(oracle::narrow(
        oracle::grouped_conv(x.values(), f.values(), 2, oracle::same), "ch", {1, 2}, {4, 15}));
    const auto y = part(hd::conv(x.view, f.view, hd::same, hd::groups(2)));
    check<"nchw">(y, expected);
    CHECK(plan_of<"nchw">(y, expected).launches == (channels > 3 ? 2 : 1));

    const auto back = filter<"kcrs">(2 * channels, 3_c, 3_c, 3_c);
    check<"nhwc">(hd::conv_transpose(x.view, back.view, hd::size(39, 43), hd::stride(2_c)),
                  oracle::conv_transpose(x.values(), back.values(), {39, 43}, {.stride = {2}}));
  }
}

TEST_CASE("stencil schedule: kcrs with constant channels, nhwc to nchw") {
  for (const int width : {2, 40, 258}) {
    const auto x = input<"nhwc">(2, 5, width, 3_c);
    const auto f = filter<"kcrs">(4_c, 3_c, 3_c, 3_c);
    auto out = output<"nchw">(2, 4_c, 5, width);
    check_into(out, hd::conv(x.view, f.view, hd::same),
               oracle::conv(x.values(), f.values(), oracle::same));
  }
}

TEST_CASE(
    "stencil schedule: any strides, and an output that is transposed and has an axis of its own") {
  const auto f = strided<"rs", const float>({3, 4}, {-1, 5});
  for (const oracle::list& from :
       {oracle::list{20, 1}, oracle::list{-40, -2}, oracle::list{1, 0}}) {
    const auto x = strided<"hw", const float>({36, 20}, from);
    for (const oracle::list& to : {oracle::list{578, 34, 1}, oracle::list{1, -70, 2}}) {
      auto out = strided<"nwh", float>({2, 17, 34}, to);
      check_into(out, hd::conv(x.view, f.view), oracle::conv(x.values(), f.values()));
    }
  }
}

}  // namespace
}  // namespace test
