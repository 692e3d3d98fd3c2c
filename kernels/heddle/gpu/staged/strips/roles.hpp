// A task as the strip kernel sees it.
#pragma once

#include <heddle/geometry/layout.hpp>
#include <heddle/gpu/staged/strips/windows.hpp>
#include <heddle/gpu/tile/image.hpp>
#include <heddle/gpu/tuning/strips.hpp>
#include <heddle/nodes/window_fold.hpp>

namespace heddle::detail {

/// The nodes that one value takes, counting each term of a reduction in place.
template <class Node>
inline constexpr int evaluated_nodes = 0;
template <class Policy, class Value, class Shape, class... Children>
inline constexpr int evaluated_nodes<node<Policy, Value, Shape, Children...>> =
    lesser(greater(terms_in_place<Policy>, 1) * (1 + ... + evaluated_nodes<Children>), 1 << 12);

template <class Node>
inline constexpr bool loads_taps = false;
template <class Policy, class Value, class Shape, class... Children>
inline constexpr bool loads_taps<node<Policy, Value, Shape, Children...>> =
    (in_memory<node<Policy, Value, Shape, Children...>> &&
     has_any<typename Shape::names, plane_taps>) ||
    (loads_taps<Children> || ...);

template <class Task,
          class Numbers =
              std::make_integer_sequence<int, strip_search::count<typename Task::tree_type>()>>
struct strip_roles;

template <class Task, int... N>
struct strip_roles<Task, std::integer_sequence<int, N...>> {
  using tree = typename Task::tree_type;
  using out_type = typename Task::out_type;
  using names = typename out_type::shape_type::names;
  using body = decltype(strip_search::with_stand_ins(std::declval<tree>()));
  using each_window = std::integer_sequence<int, N...>;
  template <int Number>
  using window = decltype(strip_window_of(strip_search::found<Number>(std::declval<tree>())));
  template <int Number>
  using image = typename window<Number>::image_type;
  template <int Number, char A>
  using line = typename window<Number>::template line<A>;

  template <char A>
  static constexpr bool is_fastest =
      inner_axis<out_type> == A || (prefers<image<N>, A>.along || ...);
  template <char... A>
  static auto fastest_of(axes<A...>) -> joined<axes_if<is_fastest<A>, axis<A>>...>;
  using channels = decltype(fastest_of(without<names, axis<'w'>>{}));

  /// The channels that are interleaved in some view.
  static constexpr char plane = last_letter<joined<axis<no_plane>, channels>>;
  static constexpr index planes =
      plane == no_plane ? 1 : static_at<typename out_type::shape_type, plane>;
  static constexpr int likely_planes =
      planes == dynamic ? 3 : static_cast<int>(lesser(planes, most_channels));

  template <int Number>
  static constexpr strip_operand operand{sizeof(typename image<Number>::value_type),
                                         prefers<image<Number>, plane>.along ? likely_planes : 1,
                                         line<Number, 'w'>::step,
                                         line<Number, 'w'>::span,
                                         line<Number, 'h'>::span,
                                         window<Number>::rule_type::operations,
                                         window<Number>::rule_type::keeps_inputs};
  static constexpr int nodes = (evaluated_nodes<body> + ... + operand<N>.operations);
  static constexpr int lanes = strip_lanes(
      {operand<N>...},
      {sizeof(typename out_type::value_type), inner_axis<out_type> == plane ? likely_planes : 1},
      nodes);
  static constexpr int tallest = std::max({1, (line<N, 'h'>::span - line<N, 'h'>::step + 1)...});
  static constexpr int unrolled = unrolls_strip_rows(tallest, lanes, nodes) ? tallest : 1;

  template <int Number>
  static constexpr bool has_window = line<Number, 'h'>::span * line<Number, 'w'>::span > 1;
  template <int Number>
  static constexpr bool is_small =
      line<Number, 'h'>::step <= most_tiled_stride &&
      line<Number, 'w'>::step <= most_tiled_stride && line<Number, 'w'>::span <= most_tiled_span &&
      line<Number, 'h'>::span <= most_tiled_span;

  static constexpr bool suits() {
    if constexpr (has_anchor<body> || !(is_small<N> && ...)) {
      return false;
    } else {
      // `dynamic` is negative, and so passes.
      return ((!has_window<N> || is_narrow_pixel<typename image<N>::value_type>) && ...) &&
             (has_window<N> || ...) && channels::rank <= 1 && plane != 'h' &&
             planes <= most_channels && lanes != 0;
    }
  }
};

template <class Task>
constexpr bool suits_strips() {
  using tree = typename Task::tree_type;
  // This spares most tasks the search.
  if constexpr (!reads_narrow_pixels<tree> || !has_all<typename tree::names, plane_axes> ||
                has_window_fold<tree>) {
    return false;
  } else {
    constexpr int count = strip_search::count<tree>();
    if constexpr (count > 0 && count <= most_strip_images) return strip_roles<Task>::suits();
    return false;
  }
}

/// A fold of a window's taps that is not short, with all its terms written out.
template <class Fold>
struct unrolled_fold : Fold {
  static constexpr kind what = kind::axis_window;
};

template <class Fold>
inline constexpr int terms_in_place<unrolled_fold<Fold>> = window_terms<Fold>();

template <class Task>
auto with_unrolled_fold(const Task& work) {
  using anchor = anchor_type<Task>;
  const anchor& n = anchor_of(work);
  return with_anchor(work, make_node<typename anchor::operand_type>(
                               unrolled_fold<typename anchor::policy_type>{n.policy}, n.shape,
                               nth<0>(n.children)));
}

/// Whether a task's anchor is such a fold, and the task then suits the strip kernel. That would
/// load an operand with taps, such as a mask, again for each row.
template <class Task>
constexpr bool suits_strips_unrolled() {
  using anchor = anchor_type<Task>;
  if constexpr (anchor::what == kind::reduction && !has_filter<anchor> &&
                reads_narrow_pixels<anchor>) {
    constexpr int terms = window_terms<typename anchor::policy_type>();
    if constexpr (terms != 0 && !loads_taps<anchor> &&
                  terms * evaluated_nodes<child_type<anchor, 0>> <= most_unrolled_strip_nodes)
      return suits_strips<decltype(with_unrolled_fold(std::declval<Task>()))>();
  }
  return false;
}

}  // namespace heddle::detail
