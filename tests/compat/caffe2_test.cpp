// Caffe2's SpatialNarrowAs and BatchPermutation, and their gradients.
#include <heddle/compat/caffe2.hpp>

#include "calls.hpp"

namespace test {
namespace {

namespace caffe2 = hd::compat::caffe2;

template <class T>
void check_narrow_as(int n, int h, int w, int kept_h, int kept_w, int magnitude) {
  auto a = pitched<"nchw", const T>({n, 3, h, w}, {.offset = 1, .row_padding = 2});
  a.randomise(magnitude - 100, magnitude);
  const auto b = input<"nhw", u8>(n, kept_h, kept_w);
  auto out = output<"nchw", T>(n, 3_c, kept_h, kept_w);
  const oracle::array window = oracle::narrow(a.values(), "hw", {0}, {kept_h, kept_w});
  check_writes(out, window, [&](const auto& executor) {
    caffe2::spatial_narrow_as(executor, out.view, a.view, b.view);
  });
  // The letters mean nothing, and the output may lend its own shape.
  check_writes(out, window, [&](const auto& executor) {
    caffe2::spatial_narrow_as(executor, hd::rename<"nchw", "whcn">(out.view),
                              hd::rename<"nchw", "abcd">(a.view), out.view);
  });

  out.store(window);
  auto da = pitched<"nchw", T>({n, 3, h, w}, {.row_padding = 1});
  check_writes(da, oracle::pad(window, "hw", {0}, {h - kept_h, w - kept_w}),
               [&](const auto& executor) {
                 caffe2::spatial_narrow_as_gradient(executor, da.view, out.view);
               });
}

TEST_CASE("spatial_narrow_as: the top-left window, and its gradient") {
  check_narrow_as<float>(2, 5, 7, 3, 5, 50);
  check_narrow_as<float>(1, 4, 37, 4, 37, 50);
  check_narrow_as<float>(3, 9, 70, 1, 33, 50);
  check_narrow_as<float>(2, 3, 3, 0, 2, 50);
  check_narrow_as<float>(0, 5, 7, 3, 5, 50);
  check_narrow_as<i32>(2, 5, 7, 3, 5, 2'000'000'001);  // past what a float holds
}

TEST_CASE("spatial_narrow_as: refusals") {
  const auto a = input<"nchw">(2, 3, 5, 7);
  const auto out = output<"nchw">(2, 3, 3, 5);
  const auto refused = [&](const char* fragment, const auto& to, const auto& from, const auto& b) {
    check_untouched(out, "caffe2::spatial_narrow_as", fragment,
                    [&] { caffe2::spatial_narrow_as(device(), to, from, b); });
  };
  refused("'a' has rank 3", out.view, reshaped<"chw">(a, 3, 5, 7), out.view);
  refused("'b' has rank 2", out.view, a.view, reshaped<"hw">(a, 3, 5));
  refused("'out' has rank 5", reshaped<"ncdhw">(out, 2, 3, 1, 3, 5), a.view, out.view);
  refused("'b' has extent 1 on axis 'n'", out.view, a.view, reshaped<"nhw">(a, 1, 3, 5));
  refused("'b' has extent 2 on axis 'c'", out.view, a.view, reshaped<"nchw">(a, 2, 2, 3, 5));
  refused("'b' has extent 6 on axis 'h'", out.view, a.view, reshaped<"nhw">(a, 2, 6, 5));
  refused("'b' has extent 8 on axis 'w'", out.view, a.view, reshaped<"nhw">(a, 2, 3, 8));
  refused("'out' has extent 5 on axis 'w'", out.view, a.view, reshaped<"nhw">(a, 2, 3, 4));
  refused("'out' has extent 2 on axis 'c'", reshaped<"nchw">(out, 2, 2, 3, 5), a.view, out.view);
  refused("'out' overlaps 'a'", out.view, out.view, out.view);
  refused("the strides of 'out'",
          hd::view<"nchw">(out.view.data(), hd::size(2, 3, 3, 5), hd::strides(45, 15, 4, 1_c)),
          a.view, out.view);
}

TEST_CASE("spatial_narrow_as_gradient: refusals") {
  const auto dc = input<"nchw">(2, 3, 6, 8);
  const auto da = output<"nchw">(2, 3, 5, 7);
  const auto refused = [&](const char* fragment, const auto& to, const auto& from) {
    check_untouched(da, "caffe2::spatial_narrow_as_gradient", fragment,
                    [&] { caffe2::spatial_narrow_as_gradient(device(), to, from); });
  };
  refused("'dc' has rank 3", da.view, reshaped<"chw">(dc, 3, 3, 5));
  refused("'da' has rank 1", reshaped<"w">(da, 7), dc.view);
  refused("'dc' has extent 6 on axis 'h'", da.view, reshaped<"nchw">(dc, 2, 3, 6, 7));
  refused("'dc' has extent 8 on axis 'w'", da.view, reshaped<"nchw">(dc, 2, 3, 5, 8));
  refused("'dc' has extent 3 on axis 'n'", da.view, reshaped<"nchw">(dc, 3, 3, 3, 5));
  refused("'dc' has extent 4 on axis 'c'", da.view, reshaped<"nchw">(dc, 2, 4, 3, 5));
  refused("'da' overlaps 'dc'", da.view, reshaped<"nchw">(da, 2, 3, 3, 5));
}

// Row m is the sum of the rows n with indices[n] = m.
oracle::array scattered(const oracle::array& dy, const std::vector<double>& indices) {
  oracle::array dx(dy.form(), [](const oracle::point&) { return 0.0; });
  dy.form().for_each([&](const oracle::point& from) {
    const double row = indices[static_cast<std::size_t>(from['n'])];
    if (row < 0 || row >= dy.extent('n')) return;
    oracle::point to = from;
    to['n'] = static_cast<int>(row);
    dx[to] += dy[from];
  });
  return dx;
}

template <layout Layout, class T, class Index>
void check_permutation(const std::vector<double>& rows, oracle::list extents, int magnitude = 50) {
  extents.insert(extents.begin(), static_cast<int>(rows.size()));
  auto indices = input<"n", Index>(extents.front());
  indices.store_list(rows);
  auto x = pitched<Layout.text, const T>(extents, {.offset = 1});
  x.randomise(magnitude - 100, magnitude);
  auto y = pitched<Layout.text, T>(extents, {.row_padding = 1});
  check_writes(y, oracle::gather(x.values(), 'n', indices.values()), [&](const auto& executor) {
    caffe2::batch_permutation(executor, y.view, x.view, hd::rename<"n", "i">(indices.view));
  });
  check_writes(y, scattered(x.values(), rows), [&](const auto& executor) {
    caffe2::batch_permutation_gradient(executor, y.view, indices.view, x.view);
  });
}

TEST_CASE("batch_permutation: permutations, repeats and bad indices, and its gradient") {
  for (const std::vector<double>& rows : std::vector<std::vector<double>>{
           {}, {0}, {2, 0, 3, 1}, {1, 1, 4, 1, 0}, {3, -1, 0}, {INT32_MAX, INT32_MIN, 2}}) {
    check_permutation<"nchw", float, i32>(rows, {3, 2, 7});
    check_permutation<"nchw", float, i32>(rows, {1, 1, 1});
    check_permutation<"n", i32, i64>(rows, {}, 700'000'001);
  }
  check_permutation<"n", i32, i64>({1, 0x1p32, -0x1p40}, {});
}

TEST_CASE("batch_permutation_gradient: indices [0, 0] with dy [a, b] give [a + b, 0]") {
  const auto indices = row<i64>({0, 0});
  const auto dy = row<i32>({3, 40});
  auto dx = output<"i", i32>(2);
  check_writes(dx, expected_row({43, 0}), [&](const auto& executor) {
    caffe2::batch_permutation_gradient(executor, dx.view, indices.view, dy.view);
  });
}

TEST_CASE("batch_permutation: refusals, and its gradient's") {
  const auto x = input<"nchw">(4, 3, 2, 2);
  const auto indices = input<"n", i32>(4);
  const auto y = output<"nchw">(4, 3, 2, 2);
  const auto refused = [&](const char* forward, const char* backward, const auto& to,
                           const auto& from, const auto& order) {
    check_untouched(y, "caffe2::batch_permutation", forward,
                    [&] { caffe2::batch_permutation(device(), to, from, order); });
    check_untouched(y, "caffe2::batch_permutation_gradient", backward,
                    [&] { caffe2::batch_permutation_gradient(device(), to, order, from); });
  };
  refused("'y' has rank 2", "'dx' has rank 2", reshaped<"nc">(y, 4, 12), x.view, indices.view);
  refused("'indices' has rank 2", "'indices' has rank 2", y.view, x.view,
          reshaped<"ij">(indices, 4, 1));
  refused("'indices' has extent 3", "'indices' has extent 3", y.view, x.view,
          reshaped<"n">(indices, 3));
  refused("'y' has extent 3", "'dx' has extent 3", reshaped<"nchw">(y, 3, 3, 2, 2), x.view,
          indices.view);
  refused("'y' has extent 1", "'dx' has extent 1", reshaped<"nchw">(y, 4, 3, 2, 1), x.view,
          indices.view);
  refused("'y' overlaps 'x'", "'dx' overlaps 'dy'", y.view, y.view, indices.view);
}

}  // namespace
}  // namespace test
