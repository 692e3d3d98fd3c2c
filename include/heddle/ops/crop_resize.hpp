// `crop_resize`: the parts of an image under some boxes, each resized to one size.
#pragma once

#include <heddle/ops/sample.hpp>
#include <heddle/ops/sample/box_sums.hpp>
#include <heddle/ops/sample/transforms.hpp>

namespace heddle {
namespace detail {

/// `crop_resize` without `antialias`.
template <bool Nearest, class Sampling, class Image, class Boxes, class Size>
auto sampled_crops(const Sampling& sampling, const Image& x, const Boxes& boxes,
                   const Size& extents) {
  using place = place_type<Image, Boxes, Nearest>;
  const auto along = [&]<char A>(axis<A>, auto first, auto last) {
    const auto side = [&](auto which) {
      return as_places<place>(entry_of<axis<'b'>>(boxes, which));
    };
    const auto halves = static_cast<double>(greater<index>(2 * index(at<A>(extents)), 1));
    return pointwise<real_type, cell_centre>("crop_resize", side(first), side(last),
                                             output_places<A, place>(extents), halves, 1 / halves);
  };
  return sampling.apply(x, along(axis<'h'>{}, zero{}, constant<2>{}),
                        along(axis<'w'>{}, one{}, constant<3>{}));
}

/// `crop_resize` with `antialias`: weighted sums over the boxes, divided by their weights' sums.
template <class Image, class Boxes, class Size, class... Options>
auto filtered_crops(const Image& x, const Boxes& boxes, const Size& extents,
                    const Options&... options) {
  using real =
      real_type<typename Image::root_type::operand_type, typename Boxes::root_type::operand_type>;
  auto method = pick<method_tag>(area, options...);
  using cells = box_cells<decltype(method), (times_given<exclude_outside_option, Options...> > 0)>;
  const auto cells_along = [&]<char A>(axis<A>) {
    return cells(method, at<A>(x.root.shape), at<A>(extents));
  };
  const auto rescaling = [&]<char A>(axis<A> a, auto first, auto last) {
    return applied<real>("crop_resize", cell_rescaling<real, cells>{cells_along(a)},
                         entry_of<axis<'b'>>(boxes, first), entry_of<axis<'b'>>(boxes, last),
                         output_places<A, real>(extents));
  };
  const auto sums = compose(
      [&](const auto& image, const auto& corners) {
        return box_sums_node(cells_along(axis<'h'>{}), cells_along(axis<'w'>{}),
                             pick<border_tag>(fill(zero{}), options...), extents, image, corners);
      },
      promoted<real>(x), boxes);
  return sums * (rescaling(axis<'h'>{}, zero{}, constant<2>{}) *
                 rescaling(axis<'w'>{}, one{}, constant<3>{}));
}

/// Whether `crop_resize` can go on with its image, its boxes and these options.
template <class X, class Boxes, class... Options>
struct can_crop {
  static constexpr bool filters = times_given<antialias_option, Options...> > 0;
  static constexpr bool are_boxes = mistaken<Boxes> || has<axes_of<Boxes>, 'b'>;
  static constexpr bool is_image = !filters || mistaken<X> || has_all<axes_of<X>, plane_axes>;
  static constexpr bool blends =
      ((std::is_same_v<Options, linear_method> || std::is_same_v<Options, cubic_method>) || ...) &&
      times_given<rounding_tag, Options...> == 0;
  static constexpr bool are_whole = !filters || !are_boxes || !has_any<axes_of<Boxes>, plane_axes>;
  static constexpr bool value = are_boxes && is_image && (!filters || blends) && are_whole;

  static_assert(are_boxes, "heddle::crop_resize: boxes have the axis b");
  static_assert(is_image, "heddle::crop_resize: the image needs the axes h and w");
  static_assert(!filters || blends,
                "heddle::crop_resize: antialias takes linear or cubic, and no rounding");
  static_assert(are_whole,
                "heddle::crop_resize: with antialias, boxes cannot have the axis h or w");
  static_assert(filters || times_given<exclude_outside_option, Options...> == 0,
                "heddle::crop_resize: exclude_outside needs antialias");
};

}  // namespace detail

/// The part of `image` under each box, sampled at the centres of `size(h, w)` equal cells. Along
/// `b` a box holds y0, x0, y1 and x1, where the image's top left corner is at 0. With `antialias`,
/// and perhaps `exclude_outside`, each box is filtered as `resize` would filter its pixels alone.
template <detail::shaped X, detail::shaped Boxes, class... Options>
auto crop_resize(X&& image, Boxes&& boxes, const Options&... options) {
  using namespace detail;
  static_assert(
      takes_option<decltype(stray_among<size_tag, method_tag, rounding_tag, border_tag,
                                        antialias_option, exclude_outside_option>(options...))>,
      "heddle::crop_resize: remove an option; it takes only size, a method, a rounding, a border, "
      "antialias and exclude_outside");
  const auto extents =
      warped_size("crop_resize", make_dims<axis<'b'>>(constant<4>{}), shape_of(boxes), options...);
  using checked = can_crop<X, Boxes, Options...>;
  if constexpr (checked::filters) {
    return call_if<checked::value>(
        [&](const auto& x, const auto& corners) {
          return filtered_crops(x, corners, extents, options...);
        },
        std::forward<X>(image), std::forward<Boxes>(boxes));
  } else {
    const auto sampling = sampler_for<plane_axes, X>("crop_resize", options...);
    return call_if<checked::value>(
        [&](const auto& x, const auto& corners) {
          return sampled_crops<takes_nearest<Options...>>(sampling, x, corners, extents);
        },
        std::forward<X>(image), std::forward<Boxes>(boxes));
  }
}

}  // namespace heddle
