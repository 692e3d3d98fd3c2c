// Which tasks take the samples kernel, and what its threads and blocks own. The numbers suit an
// H100.
#pragma once

#include <heddle/gpu/tuning/map.hpp>
#include <heddle/nodes/pixel_words.hpp>

namespace heddle::detail {

template <class Node>
inline constexpr bool has_samples = false;
template <class Policy, class Value, class Shape, class... Children>
inline constexpr bool has_samples<node<Policy, Value, Shape, Children...>> =
    is_sampling<Policy> || (has_samples<Children> || ...);

/// An image that is computed takes so many registers that a second path for its interior is slower.
template <class Node>
constexpr bool samples_only_views() {
  if constexpr (is_sampling<typename Node::policy_type>) {
    if (!in_memory<sampled_image<Node>>) return false;
  }
  return with_ordinals<Node::arity>(
      []<int... I>(ordinal<I>...) { return (samples_only_views<child_type<Node, I>>() && ...); });
}

template <class Node, char Plane, int Count>
inline constexpr bool has_sampled_words = false;
template <class Policy, class Value, class Shape, class... Children, char Plane, int Count>
inline constexpr bool has_sampled_words<node<Policy, Value, Shape, Children...>, Plane, Count> =
    samples_words<node<Policy, Value, Shape, Children...>, Plane, Count>() ||
    (has_sampled_words<Children, Plane, Count> || ...);

/// The output is images of one plane or a few.
template <class Task>
constexpr bool suits_samples() {
  using shape = typename Task::out_type::shape_type;
  using names = typename shape::names;
  constexpr char few = few_planes<shape, without<names, axes<'h', 'w'>>>;
  constexpr char inner = inner_axis<typename Task::out_type>;
  return has_samples<typename Task::tree_type> && has_all<names, axes<'h', 'w'>> &&
         (inner == 'w' || inner == few) && without<names, axes<few, 'c', 'd'>>::rank <= 3 &&
         (!has<names, 'c'> || few == 'c' || static_at<shape, 'c'> == 1);
}

struct sample_tile {
  int spacing;  // of a thread's columns
  int rows;
};

template <class Task>
struct sample_blocking {
  using shape = typename Task::out_type::shape_type;
  using others = without<typename shape::names, axes<'h', 'w'>>;
  static constexpr char plane = few_planes<shape, others>;
  static constexpr int planes = plane == no_plane ? 1 : static_cast<int>(static_at<shape, plane>);
  using order = joined<without<others, axis<plane>>, axes<'h', 'w'>>;

  /// A user's functor must see no wrong values. Only a first tap tests its place, so the others
  /// must be in the same thread.
  static constexpr bool tries_interior = samples_only_views<typename Task::tree_type>() &&
                                         !has_any<others, sampled_tap_axes> &&
                                         !has_users_functor<typename Task::tree_type>;
  static constexpr int margin =
      tries_interior && has_sampled_words<typename Task::tree_type, plane, planes>
          ? pixel_word_margin
          : 0;
  static constexpr int lanes =
      prefers<typename Task::tree_type, 'w'>.loads > 32 || margin != 0 ? 2 : 4;
  static constexpr int threads = 128;
  static constexpr int least_blocks = margin != 0 ? 6 : 4;

  /// A thread's rows repay the work on its columns, unless the tiles would then be too few.
  template <class Domain>
  static sample_tile choose(const Domain& domain) {
    constexpr int most_turns = 8;
    constexpr int most_bytes = 24 << 10U;
    constexpr double wanted_threads = planned_multiprocessors * 1024;
    const int spacing =
        greater(even_share(ceil_div(at<'w'>(domain), lanes), warp_size, vector_bytes / lanes), 1);
    const int groups = threads / spacing;
    const int row_bytes =
        planes *
        next_multiple(
            (spacing * lanes * int{sizeof(typename Task::out_type::value_type)}) + vector_bytes,
            vector_bytes);
    const auto turns =
        static_cast<int>(bounded<double>(volume(domain) / lanes / wanted_threads, 1, most_turns));
    return {spacing, greater(even_share(at<'h'>(domain),
                                        lesser(turns * groups, most_bytes / row_bytes), groups),
                             1)};
  }
};

}  // namespace heddle::detail
