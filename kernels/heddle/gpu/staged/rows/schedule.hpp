// The rows schedule: for reductions whose results are used again, or that share their operands.
//
// As a rule it is one launch. If blocks share a row, each pass is a launch. Steps that were joined
// for their types may turn out to differ in their extents, and then each is launched alone. Folds
// across rows are finished by a row task of their own, over their partial results.
#pragma once

#include <heddle/gpu/staged/rows/launches.hpp>
#include <heddle/plan/report.hpp>

namespace heddle::detail {

template <class Task>
class row_run {
  using program = row_program<Task>;
  using launches = row_launches<program>;
  using extents = typename launches::extents;
  static constexpr row_passes passes = program::passes;

 public:
  /// Without `scratch` it can only be measured.
  row_run(const Task& work, void* scratch, index most_items)
      : work_(work),
        program_(program::of(work)),
        scratch_(scratch),
        most_items_(most_items),
        first_(program_, domain_at<first_fold>(), most_items) {
    const extents whole = domain_at<first_fold>();
    for_each_ordinal<program::step_count>(
        [&]<int S>(ordinal<S>) { agree_ = agree_ && domain_at<S>() == whole; });
    for_each_ordinal<program::step_count>([&]<int S>(ordinal<S>) { place_partials<S>(); });
  }

  [[nodiscard]] index scratch_bytes() const {
    if constexpr (passes.across != 0) {
      return checked_sum("run", bytes_, finishing().scratch_bytes());
    } else {
      return bytes_;
    }
  }

  [[nodiscard]] std::string tile() const {
    return text(first_.config().team_count() * program::results, " rows");
  }

  template <class Launch>
  void for_each_launch(int shared_limit, const Launch& launch) const {
    const bool whole = agree_ && first_.has_whole_packs(program_);
    const auto launch_either = [&](const row_kernel<program, false>& k, launch_shape shape) {
      if (!whole) return launch(k, shape);
      launch(row_kernel<program, true>{{k.program, k.shape, k.duties, k.memory}}, shape);
    };
    const auto go = [&](const launches& over, step_set folding, step_set storing) {
      if ((folding | storing) != 0)
        over.launch(program_, folding, storing, whole && program::held.packs != 0, shared_limit,
                    launch_either);
    };
    if (is_one_launch()) {
      go(first_, passes.folds | passes.across, passes.stores);
    } else if (agree_) {
      for (int pass = 0; pass < passes.last; ++pass)
        go(first_, passes.goals[pass] & passes.folds, passes.goals[pass] & passes.elements);
      go(first_, passes.across, passes.stores & ~passes.early_stores());
    } else {
      for (int step = 0; step < program::step_count; ++step) {
        const launches own = launches_at(step);
        go(own, step_bit(step) & (passes.folds | passes.across), 0);
        go(own, 0, step_bit(step) & passes.stores);
      }
    }
    if constexpr (passes.across != 0) finishing().for_each_launch(shared_limit, launch);
  }

 private:
  static constexpr int first_fold = std::countr_zero(passes.folds);

  /// A value for the row says nothing of the row's length.
  template <int S>
  [[nodiscard]] extents domain_at() const {
    const auto both = arrange<typename program::domain>(
        extents_of(nth<S>(program_.steps)), extents_of(nth<first_fold>(program_.steps)));
    return tabulate(typename program::domain{},
                    [&]<char A>(axis<A>) { return index(at<A>(both)); });
  }

  [[nodiscard]] launches launches_at(int step) const {
    if (agree_) return first_;
    extents own{};
    for_each_ordinal<program::step_count>([&]<int S>(ordinal<S>) {
      if (S == step) own = domain_at<S>();
    });
    return {program_, own, most_items_};
  }

  [[nodiscard]] bool is_one_launch() const { return agree_ && first_.keeps_rows_whole(); }

  template <int S>
  void place_partials() {
    auto& step = nth<S>(program_.steps);
    using type = std::remove_reference_t<decltype(step)>;
    if constexpr (has_fold<type>) {
      constexpr bool across = type::role == row_role::across;
      if (!across && is_one_launch()) return;
      step.partials.shape.values[0] = launches_at(S).part_count(across) * type::fields;
      step.partials.pointer = static_cast<typename type::total*>(rest());
      bytes_ = checked_sum(
          "run", bytes_, whole_units(byte_count<typename type::total>("run", step.partials.shape)));
    }
  }

  [[nodiscard]] void* rest() const { return bytes_on(scratch_, bytes_); }

  /// The number of the `I`th fold across rows.
  template <int I>
  static constexpr int across_step = [] {
    step_set left = passes.across;
    for (int i = 0; i < I; ++i) left &= left - 1;
    return std::countr_zero(left);
  }();

  /// The axes of a fold's partial results that are left to combine.
  template <class Step>
  using left_of = joined<
      axis<program::part_axis>,
      axes_if<program::segmented, without<typename Step::summed, typename program::segment>>>;

  /// A step that combines the partial results in source `I`, and ends as their fold would have.
  template <int I>
  [[nodiscard]] auto finishing_step() const {
    const auto& step = nth<across_step<I>>(program_.steps);
    using type = std::remove_cvref_t<decltype(step)>;
    const auto parts = make_node<typename type::total>(row_value<I, true>{}, step.partials.shape);
    const auto fold =
        reduction_node<typename type::result_type, typename type::operation, left_of<type>>(parts);
    const auto work = with_anchor(make_task(step.out, nth<across_step<I>>(work_.steps).tree), fold);
    return row_step<std::remove_const_t<decltype(work)>, row_role::fold, true>{work};
  }

  template <int... I>
  [[nodiscard]] auto finishing(std::integer_sequence<int, I...>) const {
    auto sources = tuple_of(memory_node(nth<across_step<I>>(program_.steps).partials)...);
    auto steps = tuple_of(finishing_step<I>()...);
    using names = typename nth_type<0, decltype(sources)>::names;
    using first = nth_type<std::countr_zero(passes.across), typename program::step_types>;
    using task = row_task<names, left_of<first>, axes<>, last_letter<names>, decltype(sources),
                          decltype(steps)>;
    return row_run<task>(task{sources, steps}, rest(), most_items_);
  }

  [[nodiscard]] auto finishing() const {
    return finishing(std::make_integer_sequence<int, std::popcount(passes.across)>{});
  }

  Task work_;
  program program_;
  void* scratch_;
  index most_items_;
  launches first_;  // over the domain of the first fold
  bool agree_ = true;
  index bytes_ = 0;
};

template <class Task>
struct row_schedule {
  int shared_limit;

  static index scratch_bytes(const Task& work, index most_items) {
    return row_run<Task>(work, nullptr, most_items).scratch_bytes();
  }

  static void describe(const Task& work, plan::step& step) {
    step.schedule = "rows";
    step.tile = row_run<Task>(work, nullptr, INT32_MAX).tile();
  }

  template <class Launch>
  void for_each_launch(const Task& work, void* scratch, index most_items,
                       const Launch& launch) const {
    row_run<Task>(work, scratch, most_items).for_each_launch(shared_limit, launch);
  }
};

}  // namespace heddle::detail
