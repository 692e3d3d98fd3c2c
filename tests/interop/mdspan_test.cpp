// Views from and to mdspans: CUDA's under nvcc, and else the standard library's if it has them.
#include <heddle/interop/mdspan.hpp>
#include <version>

#include "../support/check.hpp"

#ifdef __CUDACC__
#include <cuda/std/mdspan>
namespace md = cuda::std;
#elif defined(__cpp_lib_mdspan)
#include <mdspan>
namespace md = std;
#endif

#if defined(__CUDACC__) || defined(__cpp_lib_mdspan)
namespace test {
namespace {

using pixels = md::extents<int, md::dynamic_extent, md::dynamic_extent, 3>;
template <class T, class Index = int>
using strided_image = md::mdspan<T, md::dextents<Index, 3>, md::layout_stride>;

TEST_SUITE_BEGIN("needs no device");

TEST_CASE("mdspan: a packed one gives the type of a packed view") {
  std::vector<float> data(24);
  const auto rows = hd::from_mdspan<"hwc">(md::mdspan<float, pixels>(data.data(), 2, 4));
  static_assert(std::is_same_v<decltype(rows), const decltype(hd::view<"hwc">(data, 2, 4, 3_c))>);
  CHECK(&rows(1, 2, 1) == &data[19]);

  const md::mdspan<const float, pixels, md::layout_left> columns(data.data(), 2, 4);
  const auto v = hd::from_mdspan<"hwc">(columns);
  static_assert(hd::detail::fastest_axis<decltype(v)> == 'h');
  CHECK(&v(1, 2, 1) == &data[13]);
  CHECK(hd::to_mdspan<std::remove_const_t<decltype(columns)>>(v).data_handle() == data.data());
}

TEST_CASE("mdspan: there and back with any strides that it can have") {
  auto t = hd::empty<float, "hwc">(hd::cpu{}, 5, 4, 3_c);
  const auto part = hd::permute<"chw">(hd::narrow<"hw">(t, hd::start(1), hd::size(2), hd::step(2)));
  const auto m = hd::to_mdspan<strided_image<const float>>(part);
  CHECK(m.data_handle() + m.mapping()(2, 1, 1) == &t(3, 3, 2));
  CHECK(&hd::from_mdspan<"chw">(m)(2, 1, 1) == &t(3, 3, 2));

  const auto row = hd::view<"hwc">(t.data(), hd::size(1, 4, 3), hd::strides(0, 3, 1));
  CHECK(hd::to_mdspan<strided_image<float>>(row).stride(0) == 12);
  CHECK(hd::to_mdspan<md::mdspan<float, pixels>>(row).extent(1) == 4);
}

TEST_CASE("mdspan: what its type cannot have is refused") {
  auto t = hd::empty<float, "hwc">(hd::cpu{}, 50, 4, 3);
  using packed_image = md::mdspan<float, pixels>;
  const auto refused = [](action body, const char* words) {
    check_refused(body, "to_mdspan", {words});
  };
  refused([&] { return hd::to_mdspan<packed_image>(hd::permute<"chw">(t)); }, "'w' has extent 4");
  refused([&] { return hd::to_mdspan<packed_image>(hd::narrow<"w">(t, hd::size(2))); },
          "layout_stride");
  refused([&] { return hd::to_mdspan<strided_image<float>>(hd::flip<"w">(t)); }, "stride -3");
  refused([&] { return hd::to_mdspan<strided_image<float, i8>>(t); }, "index type");
  const auto overlapping = hd::view<"hwc">(t.data(), hd::size(2, 4, 3), hd::strides(12, 2, 1));
  refused([&] { return hd::to_mdspan<strided_image<float>>(overlapping); }, "at least 3");
}

TEST_SUITE_END();

}  // namespace
}  // namespace test
#endif
