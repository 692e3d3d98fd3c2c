// `warp_affine` and `warp_perspective`: `sample` at the coordinates that a matrix gives.
#pragma once

#include <heddle/ops/sample.hpp>
#include <heddle/ops/sample/transforms.hpp>

namespace heddle {
namespace detail {

using matrix_axes = axes<'i', 'j'>;

/// One row of a matrix times (column, row, 1), for each pixel of the result.
template <class Place, bool Nearest, class Matrix, class Row, class Size>
auto affine([[maybe_unused]] const char* operation, const Matrix& matrix, Row i,
            const Size& extents) {
  const auto entry = [&](auto j) { return as_places<Place>(entry_of<matrix_axes>(matrix, i, j)); };
  const auto y = output_places<'h', Place>(extents);
  const auto x = output_places<'w', Place>(extents);
  if constexpr (Nearest) {
    return pointwise<real_type, affine_place>(operation, entry(one{}), y, entry(zero{}), x,
                                              entry(constant<2>{}));
  } else {
    return (entry(one{}) * y) + (entry(zero{}) * x) + entry(constant<2>{});
  }
}

}  // namespace detail

/// result[y, x] = `image` sampled at (x', y') = matrix * (x, y, 1). The matrix has the axes "ij",
/// is 2 by 3, and may have `n`. The options are `size(h, w)` and those of `sample`.
template <detail::shaped X, detail::shaped Matrix, class... Options>
auto warp_affine(X&& image, Matrix&& matrix, const Options&... options) {
  using namespace detail;
  static_assert(takes_option<decltype(stray_among<size_tag, method_tag, rounding_tag, border_tag>(
                    options...))>,
                "heddle::warp_affine: remove an option; it takes only size, a method, a rounding "
                "and a border");
  const auto extents =
      warped_size("warp_affine", make_dims<matrix_axes>(constant<2>{}, constant<3>{}),
                  shape_of(matrix), options...);
  constexpr bool is_matrix = mistaken<Matrix> || has_all<axes_of<Matrix>, matrix_axes>;
  static_assert(is_matrix, "heddle::warp_affine: a matrix has the axes i and j");
  const auto sampling = sampler_for<plane_axes, X>("warp_affine", options...);
  return call_if<is_matrix>(
      [&]<class Image, class Numbers>(const Image& x, const Numbers& m) {
        using place = place_type<Image, Numbers, false>;
        const auto along = [&](auto i) {
          return affine<place, takes_nearest<Options...>>("warp_affine", m, i, extents);
        };
        return sampling.apply(x, along(one{}), along(zero{}));
      },
      std::forward<X>(image), std::forward<Matrix>(matrix));
}

/// The same at (x' / d, y' / d), where (x', y', d) = matrix * (x, y, 1) and the matrix is 3 by 3.
/// Where d is 0 both coordinates count as 2^30, so the result is the border's.
template <detail::shaped X, detail::shaped Matrix, class... Options>
auto warp_perspective(X&& image, Matrix&& matrix, const Options&... options) {
  using namespace detail;
  static_assert(takes_option<decltype(stray_among<size_tag, method_tag, rounding_tag, border_tag>(
                    options...))>,
                "heddle::warp_perspective: remove an option; it takes only size, a method, a "
                "rounding and a border");
  const auto extents =
      warped_size("warp_perspective", make_dims<matrix_axes>(constant<3>{}, constant<3>{}),
                  shape_of(matrix), options...);
  constexpr bool is_matrix = mistaken<Matrix> || has_all<axes_of<Matrix>, matrix_axes>;
  static_assert(is_matrix, "heddle::warp_perspective: a matrix has the axes i and j");
  const auto sampling = sampler_for<plane_axes, X>("warp_perspective", options...);
  return call_if<is_matrix>(
      [&]<class Image, class Numbers>(const Image& x, const Numbers& m) {
        using place = place_type<Image, Numbers, false>;
        const auto row = [&](auto i) {
          return affine<place, takes_nearest<Options...>>("warp_perspective", m, i, extents);
        };
        const auto denominator = under_name<'d'>(row(constant<2>{}));
        const auto along = [&](auto i) {
          return pointwise<real_type, projection<takes_nearest<Options...>>>("warp_perspective",
                                                                             row(i), denominator);
        };
        return sampling.apply(x, along(one{}), along(zero{}));
      },
      std::forward<X>(image), std::forward<Matrix>(matrix));
}

}  // namespace heddle
