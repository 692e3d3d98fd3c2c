// A sum of products as a batch of matrix products: which of its axes are rows, columns and terms.
#pragma once

#include <heddle/geometry/anchor.hpp>
#include <heddle/graph/traits.hpp>
#include <heddle/nodes/product.hpp>

namespace heddle::detail {

/// Of these axes, the one that suits a thread's lanes: a long one before a short constant, then
/// `Favoured`, then one that the trees have fastest, and else the last.
template <class Axes, class Shape, char Favoured, class... Trees>
constexpr char lane_axis() {
  char best = '\0';
  int best_score = 0;
  for_each_axis(Axes{}, [&]<char A>(axis<A>) {
    constexpr index extent = static_at<Shape, A>;
    const bool is_long = extent == dynamic || extent >= 8 || extent % 4 == 0;
    const int score =
        (8 * int{is_long}) + (4 * int{A == Favoured}) + (0 + ... + int{prefers<Trees, A>.along});
    if (score >= best_score) best = A;
    best_score = greater(best_score, score);
  });
  return best;
}

template <class Axes, char Last>
using ending_in = joined<without<Axes, axis<Last>>, axis<Last>>;

/// The axes that only the factor `I` has.
template <int I, class Anchor>
using own_axes = without<common<typename Anchor::names, typename factor_type<I, Anchor>::names>,
                         typename factor_type<1 - I, Anchor>::names>;

/// Whether each element of the factor `I` is used for many outputs, as far as the types tell.
template <int I, class Anchor>
concept is_reused_factor =
    has_all<typename factor_type<I, Anchor>::names, typename Anchor::policy_type::summed> &&
    copies_in<typename Anchor::shape_type,
              without<typename Anchor::names, own_axes<1 - I, Anchor>>>() == many_copies;

template <class Task, class Anchor = anchor_type<Task>>
concept is_product_task =
    sums_over_factors<Anchor> && is_reused_factor<0, Anchor> && is_reused_factor<1, Anchor>;

/// What the factors of such a sum are on chip.
template <class Total>
using held_type = std::conditional_t<floating<Total>, Total, int>;

/// The columns have the output's fastest axis, unless that is one of the batch. Lanes lie along the
/// last axis of each role.
template <is_product_task Task>
struct product_roles {
  using anchor = anchor_type<Task>;
  using shape = typename anchor::shape_type;
  using total = typename anchor::value_type;
  static constexpr char inner = anchor_inner<Task>();
  static constexpr int of_rows = int{has<own_axes<0, anchor>, inner>};
  static constexpr int of_columns = 1 - of_rows;
  using row_factor = factor_type<of_rows, anchor>;
  using column_factor = factor_type<of_columns, anchor>;

  using rows = ending_in<own_axes<of_rows, anchor>,
                         lane_axis<own_axes<of_rows, anchor>, shape, inner, row_factor>()>;
  using columns = ending_in<own_axes<of_columns, anchor>,
                            lane_axis<own_axes<of_columns, anchor>, shape, inner, column_factor>()>;
  using summed = typename anchor::policy_type::summed;
  using extents = decltype(anchor::policy_type::extents);
  using terms = ending_in<summed, lane_axis<summed, extents, inner, row_factor, column_factor>()>;
  using batch = without<typename anchor::names, joined<rows, columns>>;

  /// Each is `dynamic` unless all of its axes are constants.
  static constexpr index row_count = static_stride<decltype(arrange<rows>(shape{}))>(-1);
  static constexpr index column_count = static_stride<decltype(arrange<columns>(shape{}))>(-1);
  static constexpr index term_count = static_stride<extents>(-1);

  /// Whether the plain product may give NaN where the task's own does not.
  static constexpr bool is_guarded =
      sums_products<anchor> && !means<given_type<child_type<anchor, 0>>, meaning::product>;
};

}  // namespace heddle::detail
