// A node's footprint along any axis of its first child: which inputs a stretch of outputs reads. It
// is a point along an axis that the node does not touch, a window where the types bound it, and
// else unbounded: the whole axis, or what an index says.
//
// A policy gives its windows with `reach<A>`, and with `first_input(axis, output, extent)`: the
// input where that output's span starts. `extent` is the child's.
#pragma once

#include <heddle/core/node.hpp>

namespace heddle::detail {

/// From `first` to before `end`.
struct stretch {
  int first;
  int end;
};

/// Those of `count` taps, `gap` apart, that lie from `low` to `high` past the first.
HEDDLE_DETAIL_INLINE stretch taps_within(index low, index high, index gap, int count) {
  const auto taps_below = [&](index place) {
    const auto distance = static_cast<int>(bounded<index>(place, 0, INT32_MAX));
    return lesser(ceil_div(distance, static_cast<int>(gap)), count);
  };
  return {taps_below(low), taps_below(high + 1)};
}

using plane_axes = axes<'h', 'w'>;

/// A thread's lanes would mostly be idle along a shorter axis, such as that of colours.
inline constexpr index least_wide_axis = 5;

/// Whether a shape has h and w, and neighbours along w lie together in a tensor of it: w comes
/// last, or before a few interleaved channels.
template <class Shape>
consteval bool find_planar() {
  using names = typename Shape::names;
  if (!has_all<names, plane_axes>) return false;
  index between = 1;
  for (int i = position<names, 'w'> + 1; i < names::rank; ++i) {
    if (Shape::statics[i] == dynamic) return false;
    between = lesser(between * lesser(Shape::statics[i], least_wide_axis), least_wide_axis);
  }
  return between < least_wide_axis;
}
template <class Shape>
inline constexpr bool is_planar = find_planar<Shape>();

/// How tiles of h and w lie in a tensor: in planes, or with many channels side by side.
enum class image_layout : std::uint8_t { none, planes, channels_last };

template <class Shape>
consteval image_layout find_layout() {
  using names = typename Shape::names;
  if (is_planar<Shape>) return image_layout::planes;
  const bool has_pixels = has<names, 'h'> && letter_at<names, names::rank - 2> == 'w';
  return has_pixels && last_letter<names> != 'h' ? image_layout::channels_last : image_layout::none;
}
template <class Shape>
inline constexpr image_layout layout_of_image = find_layout<Shape>();

/// Every `up` outputs move on by `down` inputs, and each output reads within `span` of them.
struct axis_reach {
  index up = 1;  // or `dynamic`, like the next two
  index down = 1;
  index span = 1;
  index before = 0;  // if nothing is scaled, from an output back to its first input; or `dynamic`
  /// Whether inputs rise with outputs, outside the image too. If not, they lie on either side of
  /// those of the middle output.
  bool rises = true;

  /// Past these a thread could not hold the inputs of a few outputs.
  static constexpr index most_scale = 4;
  static constexpr index most_span = 33;

  [[nodiscard]] constexpr bool is_bounded() const {
    return up > 0 && down > 0 && span > 0 && up <= most_scale && down <= most_scale &&
           span <= most_span;
  }
  /// Whether the types alone say where the inputs are.
  [[nodiscard]] constexpr bool only_shifts() const {
    return rises && up == 1 && down == 1 && before > -most_shift && before < most_shift;
  }
  /// How far the inputs of the middle one of so many outputs may lie past the first input.
  [[nodiscard]] constexpr int lead(int outputs) const {
    return rises ? 0 : static_cast<int>(ceil_div(outputs / 2 * down, up));
  }
  [[nodiscard]] constexpr int inputs(int outputs) const {
    return static_cast<int>(
        span + (rises ? ceil_div((outputs - 1) * down, up) : index{2} * lead(outputs)));
  }

 private:
  static constexpr index most_shift = 1 << 10;
};

inline constexpr axis_reach unbounded_reach{.up = dynamic};

template <class Policy, char A>
consteval axis_reach find_reach() {
  if constexpr (!has<typename touched_axes<Policy>::type, A>) {
    return {};
  } else if constexpr (requires { Policy::template reach<A>; }) {
    return Policy::template reach<A>;
  } else {
    return unbounded_reach;
  }
}

template <class Policy, char A>
inline constexpr axis_reach reach_of = find_reach<Policy, A>();

template <class Policy, char A, int Outputs>
inline constexpr int lead_of = reach_of<Policy, A>.lead(Outputs);

/// The first input that `Outputs` neighbours may read.
template <char A, int Outputs, class Node>
HEDDLE_DETAIL_INLINE int first_input_of([[maybe_unused]] const Node& n, int first) {
  using policy = typename Node::policy_type;
  if constexpr (has<typename policy::touched, A>) {
    constexpr int lead = lead_of<policy, A, Outputs>;
    const int output = lead == 0 ? first : greater(wrapping_sum(first, Outputs / 2), 0);
    return wrapping_sum(n.policy.first_input(axis<A>{}, output, at<A>(nth<0>(n.children).shape)),
                        -lead);
  } else {
    return first;
  }
}

}  // namespace heddle::detail
