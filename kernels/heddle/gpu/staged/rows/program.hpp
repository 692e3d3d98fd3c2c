// A row task in the form that its kernel runs: each fold split into its terms and its consumer,
// and the axes in the order in which they are visited.
#pragma once

#include <heddle/geometry/layout.hpp>
#include <heddle/gpu/staged/rows/shifts.hpp>
#include <heddle/gpu/tile/load.hpp>
#include <heddle/gpu/tuning/rows.hpp>

namespace heddle::detail {

/// `Partials` is a view of the results of blocks, which a later launch combines.
template <class Step, class Fold, class Consumer, class Partials>
struct fold_step {
  using out_type = typename Step::out_type;
  using tree_type = child_type<Fold, 0>;
  using consumer_type = Consumer;
  using summed = typename Fold::policy_type::summed;
  using result_type = typename Fold::value_type;
  using total = total_type<Fold>;
  using operation = typename Fold::policy_type::operation;
  static constexpr row_role role = Step::role;
  static constexpr bool stored = Step::stored;
  static constexpr int fields = 1;  // of a partial result

  out_type out;
  tree_type tree;
  Consumer consumer;
  Partials partials;
};

/// A fold whose tree is what its terms take a shift from.
template <class Plain, class Sum, class Shift>
struct shifted_step : Plain {
  using sum = Sum;
  using shift_type = Shift;
  static constexpr int fields = lanes_of<typename Sum::part>;

  Shift shift;
};

template <class Step>
concept has_fold = Step::role == row_role::fold || Step::role == row_role::across;

template <class Step>
concept is_shifted_step = requires { typename Step::shift_type; };

/// The most that a thread gives to an all-reduce, if it has so many results.
template <class Step, int Results>
inline constexpr int total_bytes = 0;
template <has_fold Step, int Results>
inline constexpr int total_bytes<Step, Results> = Results * sizeof(typename Step::total);

template <class Step, int Lanes>
inline constexpr int accumulator_bytes =
    Step::role == row_role::across ? total_bytes<Step, Lanes> : 0;

/// Whether a tree gives the same for a half as for its value in `float`.
template <class Node>
inline constexpr bool converts_operands = false;
template <class Policy, class Value, class Shape, class... Children>
inline constexpr bool converts_operands<node<Policy, Value, Shape, Children...>> =
    (Policy::what == kind::leaf ||
     (Policy::what == kind::elementwise && !is_users_own<Policy> && !half_type<Value>) ||
     is_conversion<node<Policy, Value, Shape, Children...>>) &&
    (converts_operands<Children> && ...);

template <class Step>
constexpr step_facts facts_of() {
  step_facts facts{Step::role, Step::stored, reads_of<typename Step::tree_type>, 0};
  if constexpr (has_fold<Step>) facts.consumer_reads = reads_of<typename Step::consumer_type>;
  if constexpr (is_shifted_step<Step>) facts.consumer_reads |= reads_of<typename Step::shift_type>;
  return facts;
}

/// The extents that a step ranges over.
template <class Step>
const auto& extents_of(const Step& step) {
  if constexpr (has_fold<Step>) {
    return step.tree.shape;
  } else {
    return step.out.shape;
  }
}

/// A thread's lanes lie along `inner`, which comes last among the axes of a row or those that
/// number the rows.
template <class Task>
struct row_axes {
  using domain = typename Task::domain;
  static constexpr char inner = Task::inner;
  static constexpr bool along_row = has<typename Task::folded, inner>;

  using segment = moved_last<common<domain, typename Task::segment>, inner>;
  using folded =
      moved_last<joined<without<common<domain, typename Task::folded>, segment>, segment>, inner>;
  using kept = joined<axis<no_axis>, moved_last<without<domain, folded>, inner>>;

  /// The results of so many blocks for a fold, without their memory.
  template <class Fold>
  static auto partials_of(const Fold& fold, index count) {
    using summed = typename Fold::policy_type::summed;
    using gone = std::conditional_t<has_any<summed, folded>, common<folded, summed>, summed>;
    const auto shape = arrange<joined<axis<part_axis>, moved_last<without<domain, gone>, inner>>>(
        make_dims<axis<part_axis>>(count), nth<0>(fold.children).shape);
    return packed_view("run", static_cast<total_type<Fold>*>(nullptr), shape);
  }

  static constexpr char part_axis = has<domain, split_axis> ? entry_axis : split_axis;

  /// With `Shifts`, a fold that can does not wait for its shift.
  template <bool Shifts, class Step>
  static auto prepare(const Step& step) {
    if constexpr (has_fold<Step>) {
      const auto& fold = anchor_of(static_cast<const typename Step::task_type&>(step));
      if constexpr (Shifts && Step::role == row_role::fold &&
                    is_shifted_sum<anchor_type<typename Step::task_type>, folded>) {
        const auto found = split_shift<folded>(nth<0>(fold.children));
        auto plain =
            fold_step_of(step, with_children(fold, [&](auto, auto&) { return found.terms; }));
        return shifted_step<decltype(plain), typename decltype(found)::sum, decltype(found.shift)>{
            plain, found.shift};
      } else {
        return fold_step_of(step, fold);
      }
    } else {
      return step;
    }
  }

 private:
  template <class Step, class Fold>
  static auto fold_step_of(const Step& step, const Fold& fold) {
    auto consumer = consumer_part<anchor_path>(step.tree);
    auto partials = partials_of(fold, 0);
    return fold_step<Step, Fold, decltype(consumer), decltype(partials)>{
        step.out, nth<0>(fold.children), consumer, partials};
  }
};

template <class Task, class Sources = typename Task::source_types,
          class Steps = typename Task::step_types>
struct row_program;

template <class Task, std::size_t... V, class... Sources, std::size_t... S, class... Steps>
struct row_program<Task, members<std::index_sequence<V...>, Sources...>,
                   members<std::index_sequence<S...>, Steps...>> : row_axes<Task> {
  using roles = row_axes<Task>;
  using source_types = tuple<Sources...>;
  template <bool Shifts, class Step>
  using prepared = decltype(roles::template prepare<Shifts>(std::declval<Step>()));
  static constexpr row_passes shifted_passes{facts_of<prepared<true, Steps>>()...};
  static constexpr bool shifts =
      shifted_passes.last < row_passes{facts_of<prepared<false, Steps>>()...}.last;
  using step_types = tuple<prepared<shifts, Steps>...>;
  static constexpr int source_count = sizeof...(V);
  static constexpr int step_count = sizeof...(S);
  static constexpr row_passes passes{facts_of<nth_type<S, step_types>>()...};

  /// Folds across rows either have segments, or keep accumulators while a block takes many rows.
  static constexpr bool segmented = roles::segment::rank > 0;
  static constexpr bool accumulates = passes.across != 0 && !segmented;

  using terms =
      typename nth_type<std::countr_zero(passes.folds), step_types>::tree_type::shape_type;

  static constexpr int fold_count = std::popcount(passes.folds | passes.across);
  static constexpr int widest =
      std::max({source_count == 0 ? 4 : 2, int{sizeof(typename Sources::value_type)}...});
  static constexpr int lanes = [] {
    const int most = std::min({vector_bytes / widest, most_row_lanes(roles::along_row, fold_count),
                               prefers<Sources, roles::inner>.most_lanes...});
    const auto usual = static_cast<int>(std::bit_floor(static_cast<unsigned>(most)));
    constexpr char before = last_letter<without<typename roles::domain, axis<roles::inner>>>;
    const bool may_lengthen =
        has<typename roles::folded, before> == roles::along_row &&
        (may_fold<typename nth_type<S, step_types>::tree_type, roles::inner, before>() && ...);
    return may_lengthen ? usual : lanes_for_line(static_at<terms, roles::inner>, usual, widest);
  }();

  static constexpr int pack_bytes[] = {lanes * int{sizeof(typename Sources::value_type)}..., 0};

  /// The rows that a thread works on at once.
  static constexpr int results = roles::along_row ? 1 : lanes;
  static constexpr int widest_result = std::max({total_bytes<nth_type<S, step_types>, results>...});

  /// Rows of a constant length are kept in registers, if there are several passes over them.
  static constexpr held_row held = [] {
    constexpr index length =
        static_stride<decltype(arrange<typename roles::folded>(std::declval<terms>()))>(-1);
    if (!roles::along_row || segmented || passes.sweeps() < 2 || length <= 0 ||
        static_at<terms, roles::inner> % lanes != 0)
      return held_row{};
    constexpr int across_bytes = (accumulator_bytes<nth_type<S, step_types>, lanes> + ...);
    constexpr int live_values = lanes * greater(passes.sweeps() - 1, 1) * (lanes <= 2 ? 2 : 1);
    constexpr int source_bytes = (0 + ... + pack_bytes[V]);
    return hold_row(length / lanes, (source_bytes / 8) + live_values, source_bytes, across_bytes);
  }();

  /// The sources of a held row that are loaded before a pass. Where a block takes row after row,
  /// they have been asked into the cache, and so can wait until they are needed.
  template <int Pass>
  static constexpr step_set held_from = [] {
    step_set earlier = 0;
    for (int pass = 0; pass < Pass; ++pass) earlier |= passes.bodies[pass];
    const step_set at_once = Pass == 0 ? ~step_set{0} : 0;
    return accumulates ? passes.bodies[Pass] & ~earlier : at_once;
  }();

  /// Whether a team past the last row may fold made-up values, which spares all teams a branch.
  static constexpr bool may_fold_any = !(has_users_functor<typename Steps::tree_type> || ...);

  /// A value in a thread's registers.
  template <class Node, class Names = typename Node::names>
  using held_as = lanes_type<typename Node::value_type, has<Names, roles::inner> ? lanes : 0>;

  using source_values = tuple<held_as<Sources>...>;
  /// A compiler merges no two conversions from a half type, so a held row is converted first.
  static constexpr bool widens =
      (converts_operands<typename nth_type<S, step_types>::tree_type> && ...);
  using held_values = tuple<std::conditional_t<half_type<typename Sources::value_type> && widens,
                                               pack<float, lanes>, held_as<Sources>>...>;
  using step_values =
      tuple<held_as<typename Steps::tree_type, typename Steps::out_type::shape_type::names>...>;

  source_types sources;
  step_types steps;
  dense_span spans[source_count + 1];

  static row_program of(const Task& work) {
    return {{},
            work.sources,
            tuple_of(roles::template prepare<shifts>(nth<S>(work.steps))...),
            {dense_span::of(nth<V>(work.sources))...}};
  }

  /// Folds axes of `box` into `inner`, where they lie one after another in every view.
  template <class Box>
  void fold_axes(Box& box) const {
    fold_into<roles::inner>(box, most_extent, nth<V>(sources)..., nth<S>(steps).tree...,
                            memory_node(nth<S>(steps).out)..., after_fold(nth<S>(steps))...,
                            shift_of(nth<S>(steps))..., between_launches(nth<S>(steps))...);
  }

 private:
  template <class Step>
  static const auto& after_fold(const Step& step) {
    if constexpr (has_fold<Step>) {
      return step.consumer;
    } else {
      return step.tree;
    }
  }

  template <class Step>
  static const auto& shift_of(const Step& step) {
    if constexpr (is_shifted_step<Step>) {
      return step.shift;
    } else {
      return step.tree;
    }
  }

  template <class Step>
  static auto between_launches(const Step& step) {
    if constexpr (has_fold<Step>) {
      return memory_node(step.partials);
    } else {
      return memory_node(step.out);
    }
  }
};

}  // namespace heddle::detail
