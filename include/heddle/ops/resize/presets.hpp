// Methods of `resize` that give the pixels of PyTorch, OpenCV and Pillow. Of `uint8_t` pixels they
// give `uint8_t`, by that library's arithmetic. docs/conventions.md says how close each comes.
#pragma once

#include <heddle/ops/resize.hpp>
#include <heddle/ops/resize/boxes.hpp>
#include <heddle/ops/resize/bytes.hpp>

namespace heddle {
namespace detail {

enum class peer : std::uint8_t { pytorch, opencv, pillow, pillow13 };

template <class Node>
concept of_bytes = std::is_same_v<typename Node::operand_type, std::uint8_t>;

/// One of two images, which differ in their rows.
template <char Row>
struct either_image {
  static constexpr kind what = kind::index_map;
  static constexpr bool fills = true;
  using touched = axis<Row>;

  bool second;

  template <class Node, class Point>
  HEDDLE_DETAIL_INLINE static auto value_at(const Node& n, const Point& p) {
    constexpr int lanes = lanes_along<Point, typename Node::names>;
    return n.policy.second ? filled<lanes>(evaluate(nth<1>(n.children), p))
                           : filled<lanes>(evaluate(nth<0>(n.children), p));
  }

  /// Where both are views, a schedule may take the chosen one in its place.
  template <class Node, char... A>
    requires in_memory<child_type<Node, 0>> && in_memory<child_type<Node, 1>>
  static auto decided(const Node& n, axes<A...>) {
    const auto& first = nth<0>(n.children).policy;
    const auto& other = nth<1>(n.children).policy;
    const auto stride = [&]<char B>(axis<B>) {
      if constexpr (std::is_same_v<decltype(at<B>(first.strides)),
                                   decltype(at<B>(other.strides))>) {
        return n.policy.second ? at<B>(other.strides) : at<B>(first.strides);
      } else {
        return n.policy.second ? index(at<B>(other.strides)) : index(at<B>(first.strides));
      }
    };
    return memory_node(make_view(n.policy.second ? other.data : first.data, n.shape,
                                 make_dims<axes<A...>>(stride(axis<A>{})...)));
  }

  bool operator==(const either_image&) const = default;
};

/// Whether a tree has no anchor and no window, so that it is cheap to write in two places.
template <class Node>
inline constexpr bool needs_no_launch = false;
template <class Policy, class Value, class Shape, class... Children>
inline constexpr bool needs_no_launch<node<Policy, Value, Shape, Children...>> =
    (Policy::what == kind::leaf || Policy::what == kind::reference ||
     Policy::what == kind::elementwise || Policy::what == kind::index_map) &&
    (needs_no_launch<Children> && ...);

/// Pillow 13 takes the rows first if they lose more than twice as many pixels as the columns. That
/// is known only at run time, so there is a pass for them here, and it or the last one only copies.
/// An image that needs no launch is read where it is instead, and this pass then has no rows.
template <class Recipe, class Node, char Row, char Column, index... Static>
auto with_early_rows(const Node& x, const dims<axes<Row, Column>, Static...>& out) {
  const index lost = at<Row>(x.shape) - at<Row>(out);
  const bool early = lost > greater<index>(2 * (at<Column>(x.shape) - at<Column>(out)), 0);
  const auto pass = [&](index count) {
    const auto rows = make_dims<axis<Row>>(count);
    return Recipe::template node<false>(x, rows, rows, x.shape, half_pixel);
  };
  const index left = at<Row>(x.shape) - (early ? lost : 0);
  if constexpr (needs_no_launch<Node>) {
    return make_node<std::uint8_t>(either_image<Row>{early},
                                   updated(x.shape, make_dims<axis<Row>>(left)), x,
                                   pass(early ? left : 0));
  } else {
    return pass(left);
  }
}

/// A `Recipe` has `node<Given>(x, out, p, q, coordinates)`, as `resize_node` has them.
template <peer Library, class Recipe, bool AlignsCorners = false>
struct preset {
  using tag = preset_tag;

  template <bool Given, class Node, class Out, class P, class Q, class... Options>
  static auto node(const Node& x, const Out& out, [[maybe_unused]] const P& p,
                   [[maybe_unused]] const Q& q, const Options&...) {
    constexpr bool corners =
        AlignsCorners && (std::is_same_v<const Options, decltype(align_corners)> || ...);
    static_assert(sizeof...(Options) == 2 + int{corners},
                  "heddle::resize: a preset takes no other option, except align_corners with "
                  "pytorch::bilinear and pytorch::bicubic");
    static_assert(Library == peer::pytorch || Out::rank == 2,
                  "heddle::resize: OpenCV's and Pillow's presets take two axes, rows and columns");
    if constexpr (corners) {
      return Recipe::template node<false>(x, out, out, x.shape, align_corners);
    } else if constexpr (Library == peer::pillow13 && of_bytes<Node>) {
      const auto rows = with_early_rows<Recipe>(x, out);
      return Recipe::template node<false>(rows, out, out, rows.shape, half_pixel);
    } else if constexpr (Library == peer::pillow || Library == peer::pillow13) {
      return Recipe::template node<false>(x, out, out, x.shape, half_pixel);
    } else {
      return Recipe::template node<Given>(x, out, p, q, half_pixel);
    }
  }
};

template <class Coordinate>
struct nearest_recipe {
  template <bool, class Node, char... A, index... Static, class P, class Q>
  static auto node(const Node& x, const dims<axes<A...>, Static...>& out, const P& p, const Q& q,
                   auto) {
    auto lines = tuple_of(rounded_line<Coordinate>{
        Coordinate(at<A>(x.shape), at<A>(out), at<A>(p), at<A>(q)),
        static_cast<int>(at<A>(x.shape)), static_cast<int>(at<A>(out))}...);
    return index_map_node(nearest_map<axes<A...>, decltype(lines)>{lines}, updated(x.shape, out),
                          x);
  }
};

/// The type that a band's weights are worked out in.
template <class Node>
using weight_type =
    std::conditional_t<of_bytes<Node>, double, real_type<typename Node::operand_type>>;

template <class Node, class Out, class Bands>
auto blended(const Node& x, const Out& out, const Bands& bands) {
  return interpolated<real_type<typename Node::operand_type>>(
      x, out, bands, common<typename Node::names, typename Out::names>{});
}

template <peer Library, class Node, class Out, class Bands>
auto blended_or_in_passes(const Node& x, const Out& out, const Bands& bands) {
  if constexpr (of_bytes<Node>) {
    return in_byte_passes(x, out, bands, Library == peer::pytorch, typename Out::names{});
  } else {
    return blended(x, out, bands);
  }
}

/// PyTorch's and Pillow's filters that blend. With antialias both libraries take the cubic of a =
/// -0.5.
template <peer Library, class Method, bool Antialias>
struct filter_recipe {
  template <bool Given, class Node, char... A, index... Static, class P, class Q, alignment Mode>
  static auto node(const Node& x, const dims<axes<A...>, Static...>& out, const P& p, const Q& q,
                   alignment_option<Mode>) {
    Method method;
    if constexpr (Antialias && std::is_same_v<Method, cubic_method>) method = cubic(-0.5);
    const auto bands = [&](const auto&... options) {
      return tuple_of(interpolation_for<weight_type<Node>, A, Mode, Given>(
          at<A>(x.shape), at<A>(out), at<A>(p), at<A>(q), method, options...)...);
    };
    if constexpr (Antialias) {
      return blended_or_in_passes<Library>(x, out, bands(antialias, exclude_outside));
    } else {
      return blended_or_in_passes<Library>(x, out, bands());
    }
  }
};

struct pillow_box_recipe {
  template <bool, class Node, char... A, index... Static>
  static auto node(const Node& x, const dims<axes<A...>, Static...>& out, const auto&...) {
    const auto bands = tuple_of(box_band_for<weight_type<Node>>(
        centred_pixels{extent_ratio(at<A>(x.shape), at<A>(out))}, at<A>(x.shape), at<A>(out))...);
    return blended_or_in_passes<peer::pillow>(x, out, bands);
  }
};

struct pytorch_area_recipe {
  template <bool, class Node, char... A, index... Static>
  static auto node(const Node& x, const dims<axes<A...>, Static...>& out, const auto&...) {
    using real = real_type<typename Node::operand_type>;
    return blended(x, out,
                   tuple_of(box_band_for<real>(touched_pixels{}, at<A>(x.shape), at<A>(out))...));
  }
};

template <class Method>
struct opencv_filter_recipe {
  template <bool Given, class Node, class Out, class P, class Q>
  static auto node(const Node& x, const Out& out, const P& p, const Q& q, auto) {
    if constexpr (!of_bytes<Node>) {
      return resize_node<Given>(x, out, p, q, Method{});
    } else if constexpr (std::is_same_v<Method, linear_method>) {
      return in_linear_bytes(x, out, p, q);
    } else {
      return cast_node<std::uint8_t>(resize_node<Given>(x, out, p, q, Method{}));
    }
  }
};

struct opencv_area_recipe {
  template <bool, class Node, char... A, index... Static, class P, class Q>
  static auto node(const Node& x, const dims<axes<A...>, Static...>& out, const P& p, const Q& q,
                   auto) {
    using real = real_type<typename Node::operand_type>;
    const bool grows = ((index(at<A>(p)) > index(at<A>(q))) || ...);
    const auto means = blended(
        x, out,
        tuple_of(box_band_for<real>(overlapped_pixels{extent_ratio(at<A>(p), at<A>(q)), grows},
                                    at<A>(x.shape), at<A>(out))...));
    if constexpr (of_bytes<Node>) {
      // Ties go to even, but up where both axes are halved, and then the means are quarters.
      const bool halves = ((2 * index(at<A>(p)) == index(at<A>(q))) && ...);
      return heddle::cast<std::uint8_t>(make_expression(means) + (halves ? 0.125F : 0.0F)).root;
    } else {
      return means;
    }
  }
};

template <class Recipe>
using pytorch_preset = preset<peer::pytorch, Recipe>;
template <class Method, bool Antialias>
using pytorch_filter =
    preset<peer::pytorch, filter_recipe<peer::pytorch, Method, Antialias>, !Antialias>;
template <class Recipe>
using opencv_preset = preset<peer::opencv, Recipe>;
template <class Method>
using pillow_filter = filter_recipe<peer::pillow, Method, true>;

}  // namespace detail

/// The modes of `torch.nn.functional.interpolate`. On one or three axes, `bilinear` is its "linear"
/// or "trilinear".
namespace pytorch {
inline constexpr detail::pytorch_preset<
    detail::nearest_recipe<detail::product_coordinate<float, false>>>
    nearest{};
inline constexpr detail::pytorch_preset<
    detail::nearest_recipe<detail::product_coordinate<float, true>>>
    nearest_exact{};
inline constexpr detail::pytorch_filter<detail::linear_method, false> bilinear{};
inline constexpr detail::pytorch_filter<detail::cubic_method, false> bicubic{};
inline constexpr detail::pytorch_filter<detail::linear_method, true> bilinear_antialias{};
inline constexpr detail::pytorch_filter<detail::cubic_method, true> bicubic_antialias{};
inline constexpr detail::pytorch_preset<detail::pytorch_area_recipe> area{};
}  // namespace pytorch

/// The interpolations of `cv::resize`.
namespace opencv {
inline constexpr detail::opencv_preset<
    detail::nearest_recipe<detail::product_coordinate<double, false>>>
    nearest{};
inline constexpr detail::opencv_preset<detail::nearest_recipe<detail::running_coordinate>>
    nearest_exact{};
inline constexpr detail::opencv_preset<detail::opencv_filter_recipe<detail::linear_method>>
    linear{};
inline constexpr detail::opencv_preset<detail::opencv_filter_recipe<detail::cubic_method>> cubic{};
inline constexpr detail::opencv_preset<detail::opencv_area_recipe> area{};
}  // namespace opencv

/// The filters of `Image.resize` before Pillow 13, which take the columns first.
namespace pillow12 {
inline constexpr detail::preset<detail::peer::pillow,
                                detail::nearest_recipe<detail::running_coordinate>>
    nearest{};
inline constexpr detail::preset<detail::peer::pillow, detail::pillow_box_recipe> box{};
inline constexpr detail::preset<detail::peer::pillow, detail::pillow_filter<detail::linear_method>>
    bilinear{};
inline constexpr detail::preset<detail::peer::pillow, detail::pillow_filter<detail::cubic_method>>
    bicubic{};
inline constexpr detail::preset<detail::peer::pillow, detail::pillow_filter<detail::lanczos_method>>
    lanczos{};
}  // namespace pillow12

/// The same from Pillow 13 on.
namespace pillow {
using pillow12::nearest;
inline constexpr detail::preset<detail::peer::pillow13, detail::pillow_box_recipe> box{};
inline constexpr detail::preset<detail::peer::pillow13,
                                detail::pillow_filter<detail::linear_method>>
    bilinear{};
inline constexpr detail::preset<detail::peer::pillow13, detail::pillow_filter<detail::cubic_method>>
    bicubic{};
inline constexpr detail::preset<detail::peer::pillow13,
                                detail::pillow_filter<detail::lanczos_method>>
    lanczos{};
}  // namespace pillow

}  // namespace heddle
