// Which tasks take the bundle kernels, and the planes of a thread. The numbers suit an H100.
#pragma once

#include <heddle/geometry/anchor.hpp>
#include <heddle/gpu/tuning/map.hpp>
#include <heddle/nodes/contraction.hpp>

namespace heddle::detail {

inline constexpr int bundle_threads = 128;
inline constexpr int least_bundle_blocks = 4;

struct patch_shape {
  int row_bits = 0;
  int column_bits = 0;

  [[nodiscard]] HEDDLE_DETAIL_INLINE unsigned bits() const { return row_bits + column_bits; }
};

/// The largest of a block's, a warp's and none that wastes few threads at an image's edges. Its
/// rows are whole sectors.
inline patch_shape patch_for(int height, int width) {
  if (height >= 32 && width >= 64) return {3, 4};
  return height >= 16 && width >= 32 ? patch_shape{2, 3} : patch_shape{};
}

/// Whether a tree has a node whose places are data, differ along `Inner`, and are the same along
/// `Plane`. An `Inner` of 0 is any axis.
template <class Node, char Plane, char Inner>
constexpr bool shares_places() {
  using policy = typename Node::policy_type;
  if constexpr (!has<typename Node::names, Plane>) {
    return false;
  } else if constexpr (requires { typename policy::placing; }) {
    return !has<typename policy::placing, Plane> && has<typename policy::placing, Inner>;
  } else {
    return with_ordinals<Node::arity>([]<int... I>(ordinal<I>...) {
      if (!is_sampling<policy>) return (shares_places<child_type<Node, I>, Plane, Inner>() || ...);
      return ((has<typename child_type<Node, I>::names, Plane> == (I == 0)) && ...) &&
             (Inner == '\0' || ((I > 0 && has<typename child_type<Node, I>::names, Inner>) || ...));
    });
  }
}

template <class Node>
inline constexpr bool has_places = false;
template <class Policy, class Value, class Shape, class... Children>
inline constexpr bool has_places<node<Policy, Value, Shape, Children...>> =
    is_sampling<Policy> || requires { typename Policy::placing; } || (has_places<Children> || ...);

/// The last axis of the output whose planes are many and share their places, or 0.
template <class Task>
constexpr char bundled_axis() {
  using shape = typename Task::out_type::shape_type;
  char found = '\0';
  if constexpr (has_places<typename Task::tree_type>) {
    for_each_axis(typename shape::names{}, [&]<char A>(axis<A>) {
      if (shares_places<typename Task::tree_type, A, inner_axis<typename Task::out_type>>() &&
          (static_at<shape, A> == dynamic || static_at<shape, A> > most_channels))
        found = A;
    });
  }
  return found;
}

/// So many loads are in flight, unless a loop lies between them.
inline constexpr int bundled_loads = 32;

template <class Tree, char Plane>
constexpr int bundle_lanes() {
  constexpr preference wishes = prefers<Tree, Plane>;
  const int bytes = greater<int>(sizeof(typename Tree::value_type), 4);
  // A loop's turn costs much besides its planes, and a warp takes as many as its longest list.
  constexpr index planes = static_at<typename Tree::shape_type, Plane>;
  if (wishes.loops) return (planes == dynamic ? 64 : 4 << bounded(bits_for(planes), 3, 5)) / bytes;
  return (8 * wishes.loads <= bundled_loads ? 32 : 16) / bytes;
}

template <class Terms, char Plane>
constexpr int summed_bundle_lanes(int taps) {
  const int loads = taps * greater(prefers<Terms, Plane>.loads, 1);
  return static_cast<int>(
      std::bit_floor(static_cast<unsigned>(bounded(bundled_loads / loads, 1, 8))));
}

/// A thread goes through more planes than this only where the places are enough to use the card.
inline constexpr index most_lone_planes = 64;
inline constexpr double least_summing_places = 1 << 14;

/// Whether a task sums sampled planes, which do not lie side by side.
template <class Task>
constexpr bool suits_bundle_sum() {
  using anchor = anchor_type<Task>;
  if constexpr (anchor::what == kind::reduction && !has_filter<anchor> && has_places<anchor>) {
    using summed = typename anchor::policy_type::summed;
    return std::is_same_v<typename anchor::policy_type::operation, summing> &&
           without<typename anchor::names, sampled_tap_axes>::rank > 0 && summed::rank == 1 &&
           shares_places<child_type<anchor, 0>, last_letter<summed>, '\0'>() &&
           !prefers<child_type<anchor, 0>, last_letter<summed>>.along;
  }
  return false;
}

}  // namespace heddle::detail
