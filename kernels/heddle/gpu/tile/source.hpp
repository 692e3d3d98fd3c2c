// An image that a window reads, with one value all around it.
#pragma once

#include <heddle/gpu/tile/grid.hpp>
#include <heddle/gpu/tile/interior.hpp>
#include <heddle/gpu/tile/load.hpp>

namespace heddle::detail {

/// The inputs along an axis, and those of them that meet no border.
struct line_bounds {
  int extent = 1;
  int first = 0;
  int end = 1;

  template <char A, class Node>
  static line_bounds of([[maybe_unused]] const Node& n) {
    if constexpr (has<typename Node::names, A>) {
      const auto [first, end] = unpadded_range<A>(n);
      return {static_cast<int>(at<A>(n.shape)), static_cast<int>(lesser(first, most_extent)),
              static_cast<int>(greater<index>(end, 0))};
    } else {
      return {};
    }
  }

  /// For coordinates that do not fall.
  template <class Coordinate>
  [[nodiscard]] HEDDLE_DETAIL_INLINE bool contains(const Coordinate& x) const {
    return lane(x, 0) >= first && lane(x, lanes_of<Coordinate> - 1) < end;
  }
};

/// Whether a node is a border that folds around h and w.
template <class Node>
concept pads_by_folding =
    only_pads<Node> && has<typename Node::policy_type::sets, 'w'> && !Node::policy_type::fills;

/// It gives values of the type `T`, along the axes `Row` and w.
template <class Node, char Row, class T>
struct window_source {
  Node image;
  T outside;
  line_bounds down = line_bounds::of<Row>(image);
  line_bounds along = line_bounds::of<'w'>(image);
  line_bounds along_beneath = bounds_beneath(image);

  /// The point has an h, also if the image has none. Unless `exists`, all of it is outside.
  template <int Lanes, class Point>
  [[nodiscard]] HEDDLE_DETAIL_DEVICE pack<T, Lanes> at(const Point& p, bool exists) const {
    if (const auto [xs, inside] = column_of(p); exists && inside && down.contains(get<Row>(p))) {
      return converted<Lanes>(evaluate_inside(
          image, with(p, put<'w'>(xs), put<style_key>(mergeable_loads{zero_element()}))));
    }
    return near_border<Lanes>(p, exists);
  }

  /// Puts `at` into shared memory, with its lanes `Pitch` apart, by the next wait for copies.
  template <int Lanes, int Pitch, class Point>
  HEDDLE_DETAIL_DEVICE void start_load(T* place, const Point& p, bool exists) const {
    using stored = unpadded_type<Node>;
    pack<T, Lanes> values;
    if constexpr (in_memory<stored> && sizeof(T) >= 4 &&
                  std::is_same_v<typename stored::value_type, T>) {
      if (const auto [xs, inside] = column_of(p); exists && inside && down.contains(get<Row>(p))) {
        visit_inside(image, with(p, put<'w'>(xs)), [&](const stored& view, const auto& q) {
          const T* element = view.policy.data + shared_offset(view.policy.strides, q);
          HEDDLE_DETAIL_UNROLL
          for (int i = 0; i < Lanes; ++i) {
            if (i > 0) element = stepped(element, lane_step(view.policy.strides, q));
            start_copy<sizeof(T)>(place + (index{i} * Pitch), element);
          }
        });
        return;
      }
      values = near_border<Lanes>(p, exists);
    } else {
      values = at<Lanes>(p, exists);
    }
    HEDDLE_DETAIL_UNROLL
    for (int i = 0; i < Lanes; ++i) place[index{i} * Pitch] = values.values[i];
  }

  /// Asks for the element at `p` into the second-level cache, if the image lies in memory there.
  template <class Point>
  HEDDLE_DETAIL_DEVICE void prefetch_at([[maybe_unused]] const Point& p) const {
    if constexpr (in_memory<unpadded_type<Node>>) {
      if (!down.contains(get<Row>(p)) || !along.contains(get<'w'>(p))) return;
      visit_inside(image, p, [](const auto& view, const auto& q) {
        prefetch(view.policy.data + shared_offset(view.policy.strides, q));
      });
    }
  }

 private:
  static line_bounds bounds_beneath([[maybe_unused]] const Node& n) {
    if constexpr (pads_by_folding<Node>) return line_bounds::of<'w'>(nth<0>(n.children));
    return {};
  }

  template <class Coordinate>
  struct column {
    Coordinate xs;
    bool inside;
  };

  /// A column of a border that folds is as good as the one that it repeats.
  template <class Point>
  [[nodiscard]] HEDDLE_DETAIL_DEVICE column<slot_type<'w', Point>> column_of(const Point& p) const {
    const auto xs = get<'w'>(p);
    if constexpr (pads_by_folding<Node> && lanes_of<slot_type<'w', Point>> == 0) {
      if (!along.contains(xs) && within(xs, along.extent)) {
        const int repeated = image.policy.source(axis<'w'>{}, p, along_beneath.extent);
        return {shifted(repeated, detail::at<'w'>(image.policy.before)),
                along_beneath.contains(repeated)};
      }
    }
    return {xs, along.contains(xs)};
  }

  template <int Lanes, class Values>
  HEDDLE_DETAIL_INLINE static pack<T, Lanes> converted(const Values& values) {
    return lanewise([](auto x, bool) { return convert<T>(x); }, values, pack<bool, Lanes>{});
  }

  template <int Lanes, class Point>
  [[nodiscard]] HEDDLE_DETAIL_DEVICE pack<T, Lanes> near_border(const Point& p, bool exists) const {
    const auto live =
        both(exists, within(get<Row>(p), down.extent), within(get<'w'>(p), along.extent));
    if (!any(live)) return filled<Lanes>(outside);
    return keep(live, converted<Lanes>(evaluate(image, with(p, put<live_key>(live)))), outside);
  }
};

/// What a node that `is_window` has outside its image.
template <class Window>
auto outside_of(const Window& n) {
  return fill_as<typename Window::value_type>(n.policy.outside);
}

}  // namespace heddle::detail
