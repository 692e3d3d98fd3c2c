// The leaves that lowering and the schedules add: values that a launch has already worked out.
#pragma once

#include <heddle/core/node.hpp>

namespace heddle::detail {

/// The value of a chain's stage with this number.
template <int Number>
struct held {
  static constexpr kind what = kind::leaf;
  static constexpr int number = Number;
  using touched = axes<'h', 'w'>;

  template <class Node, class Point>
  HEDDLE_DETAIL_INLINE static auto value_at(const Node&, const Point& p) {
    return get<tiles_key>(p).template read<Number>(p);
  }
};

/// A view that several of a chain's filters read. The chain has it once, so that a compiler sees
/// that their loads are the same.
template <int Number>
struct chain_source {
  static constexpr kind what = kind::leaf;
  static constexpr bool is_source = true;
  static constexpr int source = Number;

  template <class Node, class Point>
  HEDDLE_DETAIL_INLINE static auto value_at(const Node&, const Point& p) {
    const auto* sources = get<tiles_key>(p).sources;
    const auto& view = nth<Number>(*sources);
    if constexpr (std::is_same_v<slot_type<live_key, Point>, always>) {
      return evaluate(view, p);
    } else {
      return evaluate(view, with(p, put<live_key>(inside(view.shape, p))));
    }
  }

  /// By the view's own extents, so that all of its readers have the same mask.
  template <char... A, index... Static, class Point>
  HEDDLE_DETAIL_INLINE static auto inside(const dims<axes<A...>, Static...>& shape,
                                          [[maybe_unused]] const Point& p) {
    return both(within(get<A>(p), at<A>(shape))...);
  }
};

/// A stage's tile has 0 outside the image, so a filter reads it without a test.
template <class Node>
concept is_held = requires { Node::policy_type::number; };

/// The value of a row launch's step, or of its source, with this number.
template <int Number, bool IsSource>
struct row_value {
  static constexpr kind what = kind::leaf;

  template <class Node, class Point>
  HEDDLE_DETAIL_INLINE static auto value_at(const Node&, const Point& p) {
    if constexpr (IsSource) {
      return nth<Number>(*get<sources_key>(p));
    } else {
      return nth<Number>(*get<tiles_key>(p));
    }
  }
};

/// The value that the point holds under `Key`.
template <int Key>
struct known {
  static constexpr kind what = kind::leaf;

  template <class Node, class Point>
  HEDDLE_DETAIL_INLINE static auto value_at(const Node&, const Point& p) {
    if constexpr (requires { slot_type<Key, Point>::plane; }) {
      return get<Key>(p).planes.values[get<slot_type<Key, Point>::plane>(p)];
    } else {
      return get<Key>(p);
    }
  }

  bool operator==(const known&) const = default;
};

template <class Policy>
inline constexpr bool is_known = false;
template <int Key>
inline constexpr bool is_known<known<Key>> = true;

/// Whether a tree has a value that a node above it may share.
template <class Node>
inline constexpr bool has_known = false;
template <class Policy, class Value, class Shape, class... Children>
inline constexpr bool has_known<node<Policy, Value, Shape, Children...>> =
    is_known<Policy> || (has_known<Children> || ...);

/// A known value for each coordinate of a short axis.
template <char A, class Planes>
struct by_plane {
  static constexpr char plane = A;
  Planes planes;
};

/// A leaf that stands for `original`, whose value the point will hold.
template <int Key, class Node>
auto known_node(const Node& original) {
  return make_node<typename Node::operand_type>(known<Key>{}, original.shape);
}

}  // namespace heddle::detail
