// `split` and `merge`: one axis as several, slowest first, and back.
#pragma once

#include <heddle/core/divisor.hpp>
#include <heddle/nodes/expression.hpp>
#include <heddle/nodes/index_map.hpp>

namespace heddle {
namespace detail {

/// Marks the size that `split` works out.
inline constexpr index remainder_marker = dynamic + 1;

/// The most elements that `merge` may give an axis.
inline constexpr index most_merged = index{1} << 30;

template <char A, class Sizes, class Shape>
auto split_shape(const Sizes& sizes, const Shape& shape) {
  return arrange<replaced<typename Shape::names, A, typename Sizes::names>>(sizes, shape);
}

/// `Steps` is how far the axis `A` moves for a step along each of its parts.
template <char A, class Steps>
struct split_map {
  using sets = axis<A>;
  using uses = typename Steps::names;

  static constexpr bool keeps_views = true;

  Steps steps;

  template <class View, class Shape>
  [[nodiscard]] auto viewed(const char* operation, const View& v, const Shape& shape) const {
    const auto strides = tabulate(uses{}, [&]<char Part>(axis<Part>) {
      return checked_product(operation, at<Part>(steps), at<A>(v.strides));
    });
    return make_view(v.pointer, shape, split_shape<A>(strides, v.strides));
  }

  static constexpr char moves(char letter) {
    if (letter == last_letter<uses>) return A;
    return find_letter(uses::letters, letter) >= 0 ? '\0' : letter;
  }

  template <class Point>
  HEDDLE_DETAIL_INLINE auto source(axis<A>, const Point& p, index) const {
    return add_parts(typename Point::index_type{0}, p, uses{});
  }

  template <class Sum, class Point, char Part, char... Rest>
  HEDDLE_DETAIL_INLINE auto add_parts(const Sum& sum, const Point& p, axes<Part, Rest...>) const {
    const auto next = shifted(sum, scaled(get<Part>(p), at<Part>(steps)));
    if constexpr (sizeof...(Rest) == 0) {
      return next;
    } else {
      return add_parts(next, p, axes<Rest...>{});
    }
  }

  bool operator==(const split_map&) const = default;
};

/// `Divisors` holds the extent of each part.
template <char A, class Parts, class Divisors>
struct merge_map {
  using sets = Parts;
  using uses = axis<A>;
  static constexpr bool reloads = true;

  Divisors extents;

  static constexpr char moves(char letter) { return letter == A ? last_letter<Parts> : letter; }

  template <char Part, class Point>
  HEDDLE_DETAIL_INLINE auto source(axis<Part>, const Point& p, index) const {
    return lanewise([&](auto i) { return this->template digit<position<Parts, Part>>(i); },
                    get<A>(p));
  }

  template <int Wanted, int Place = Parts::rank - 1, class Index>
  HEDDLE_DETAIL_INLINE Index digit(Index i) const {
    if constexpr (Place > Wanted) {
      return digit<Wanted, Place - 1>(nth<Place>(extents).divide(i).quotient);
    } else {
      return Place == 0 ? i : nth<Place>(extents).divide(i).remainder;
    }
  }

  bool operator==(const merge_map&) const = default;
};

template <char A, class Sizes, class Node>
auto split_node(const Sizes& sizes, const Node& x) {
  auto steps = packed_strides("split", sizes);
  return index_map_node(split_map<A, decltype(steps)>{steps}, split_shape<A>(sizes, x.shape), x);
}

template <char A, char First, char... Rest, class Node>
auto merge_node(axes<First, Rest...>, const Node& x) {
  using parts = axes<First, Rest...>;
  const auto sizes = arrange<parts>(x.shape);
  const auto whole = make_dims<axis<A>>(
      checked_product("merge", at<First>(sizes), at<First>(packed_strides("merge", sizes))));
  check_range<0>("merge", "extent", whole, most_merged);
  const auto extent_of = [&]<char Part>(axis<Part>) {
    constexpr index known = static_at<typename Node::shape_type, Part>;
    return divisor<(known == 0 ? 1 : known)>(bounded<index>(at<Part>(sizes), 1, most_merged));
  };
  auto extents = tuple_of(extent_of(axis<First>{}), extent_of(axis<Rest>{})...);
  using names = replaced<without<typename Node::names, axes<Rest...>>, First, axis<A>>;
  return index_map_node(merge_map<A, parts, decltype(extents)>{extents},
                        arrange<names>(whole, x.shape), x);
}

template <char A, class Steps>
auto adjoint(const split_map<A, Steps>&, auto, const auto& dy, const auto&...) {
  return merge_node<A>(typename Steps::names{}, dy);
}

template <char A, class Parts, class Divisors>
auto adjoint(const merge_map<A, Parts, Divisors>&, auto, const auto& dy, const auto&,
             const auto& x) {
  return split_node<A>(arrange<Parts>(x.shape), dy);
}

/// The sizes, with the one that was left open worked out. Together they must make `extent`.
template <char A, char... Part, index... Static, class Extent>
auto complete_sizes(const dims<axes<Part...>, Static...>& given, Extent extent) {
  constexpr int open = (0 + ... + int{Static == remainder_marker});
  static_assert(open <= 1, "heddle::split: only one size may be rest");
  const auto known = arrange<joined<axes_if<Static != remainder_marker, axis<Part>>...>>(given);
  check_range<0>("split", "size", known);
  const auto count = [&] {
    if constexpr (((Static != dynamic) && ...)) {
      return constant<(1 * ... * (Static == remainder_marker ? 1 : Static))>{};
    } else {
      return element_count("split", known);
    }
  }();
  static_assert(open >= 1 || !surely_unequal<decltype(count), Extent>,
                "heddle::split: the sizes do not multiply to the axis's extent");
  if (open == 0 ? index(count) != index(extent) : count == 0 || index(extent) % index(count) != 0) {
    fail("split", "axis ", A, " has extent ", extent, ", but the sizes multiply to ", count,
         open == 0 ? "" : ", which leaves no whole rest");
  }
  if constexpr (open == 0) {
    return given;
  } else {
    return arrange<axes<Part...>>(known, uniform_dims<axes<Part...>>(extent / count));
  }
}

}  // namespace detail

/// The one size of a `split` that follows from the others.
inline constexpr constant<detail::remainder_marker> rest{};

/// result[..., i, j, ...] = x[..., i * size of j + j, ...]. Of a view it gives a view.
template <detail::literal Axis, detail::literal Parts, detail::shaped X,
          detail::tagged<detail::size_tag> Size>
auto split(X&& x, const Size& extents) {
  using namespace detail;
  using name = axes_from<Axis>;
  using parts = axes_from<Parts>;
  static_assert(name::rank == 1 && parts::rank > 0, "heddle::split: name one axis, and its parts");
  static_assert(!has_any<without<axes_of<X>, name>, parts>,
                "heddle::split: the operand already has the axis of one of the parts");
  constexpr char letter = letter_at<name, 0>;
  const auto sizes_for = [&](const auto& shape) {
    return complete_sizes<letter>(detail::bind<parts>(extents), at<letter>(shape));
  };
  if constexpr (finds<name, X>::all && stored<X>) {
    const auto v = as_view(std::forward<X>(x));
    const auto sizes = sizes_for(v.shape);
    auto steps = packed_strides("split", sizes);
    return split_map<letter, decltype(steps)>{steps}.viewed("split", v,
                                                            split_shape<letter>(sizes, v.shape));
  } else {
    return compose<finds<name, X>::all>(
        [&](const auto& root) { return split_node<letter>(sizes_for(root.shape), root); }, x);
  }
}

/// The inverse of `split`. The parts need not be adjacent, and the axis takes the first one's
/// place.
template <detail::literal Parts, detail::literal Axis, detail::shaped X>
auto merge(X&& x) {
  using namespace detail;
  using parts = axes_from<Parts>;
  using name = axes_from<Axis>;
  static_assert(name::rank == 1 && parts::rank > 0, "heddle::merge: name the parts, and one axis");
  static_assert(!has_any<without<axes_of<X>, parts>, name>,
                "heddle::merge: the operand already has that axis");
  return compose<finds<parts, X>::all>(
      [](const auto& root) { return merge_node<letter_at<name, 0>>(parts{}, root); },
      std::forward<X>(x));
}

}  // namespace heddle
