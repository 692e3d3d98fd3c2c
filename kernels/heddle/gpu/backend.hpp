// The part of a GPU backend that needs no CUDA: it checks, describes and launches each kind of
// task.
#pragma once

#include <heddle/gpu/batch.hpp>
#include <heddle/gpu/contracts.hpp>
#include <heddle/gpu/dispatch.hpp>
#include <heddle/gpu/gemm/schedule.hpp>
#include <heddle/gpu/map/abreast.hpp>
#include <heddle/gpu/map/joint.hpp>
#include <heddle/gpu/map/parts.hpp>
#include <heddle/gpu/staged/chain/schedule.hpp>
#include <heddle/gpu/staged/product/stages.hpp>
#include <heddle/gpu/staged/rows/distribute.hpp>
#include <heddle/gpu/staged/rows/schedule.hpp>

namespace heddle::detail {

inline void check_extents(const char* letters, const index* extents) {
  for (int i = 0; letters[i] != '\0'; ++i) {
    if (extents[i] > most_extent) {
      fail("run", "axis ", letters[i], " has extent ", extents[i],
           ", but on the gpu the most for this statement is ", most_extent,
           "; view the axis as two");
    }
  }
}

template <std::size_t... I, class... Trees>
void check_trees([[maybe_unused]] const members<std::index_sequence<I...>, Trees...>& trees) {
  ((check_extents(Trees::names::letters, nth<I>(trees).shape.values),
    check_trees(nth<I>(trees).children)),
   ...);
}

template <class Tree>
void check_tree(const Tree& tree) {
  check_extents(Tree::names::letters, tree.shape.values);
  check_trees(tree.children);
}

template <class Task>
constexpr bool has_short_coordinates() {
  if constexpr (has_filter<anchor_type<Task>> || suits_window<Task>() || has_spread<Task> ||
                suits_strips<Task>()) {
    return true;
  } else {
    return sizeof(typename decltype(schedule_for<Task>())::index_type) == 4;
  }
}

/// Refuses a task whose coordinates would not fit its kernel's.
template <class Task>
void check_coordinates([[maybe_unused]] const Task& work) {
  if constexpr (is_chain<Task>) {
    for_each_member(work.stages, [](const auto& stage) { check_tree(stage.tree); });
    for_each_member(work.epilogues, [](const auto& epilogue) { check_tree(epilogue.tree); });
  } else if constexpr (is_row_task<Task>) {
    for_each_member(work.sources, [](const auto& source) { check_tree(source); });
    for_each_member(work.steps, [](const auto& step) { check_tree(step.tree); });
  } else if constexpr (is_joint_task<Task>) {
    for_each_member(work.steps, [](const auto& step) { check_coordinates(step); });
  } else if constexpr (has_short_coordinates<Task>()) {
    check_extents(Task::out_type::shape_type::names::letters, work.out.shape.values);
    check_tree(work.tree);
  }
}

/// A step that has several schedules names them all.
[[gnu::cold, gnu::noinline]] inline void list_schedule(const std::string& earlier,
                                                       plan::step& step) {
  if (!earlier.empty() && earlier != step.schedule)
    step.schedule = text(earlier, ", ", step.schedule);
}

/// Whether the code that a backend runs has tensor cores, as far as the compiler knows.
enum class tensor_cores : std::uint8_t { never, sometimes, always };

/// The backend that derives from this adds `launch(executor, kernel, shape)`, for a `radix_sort`
/// too; `most_items(executor)`: the work items that one grid may have, which is below 2^31;
/// `shared_limit(executor)`: the most shared memory that a block can ask for; and
/// `matrix_code`, a `tensor_cores`, with `hardware(executor)` unless that is `never`.
template <class Executor>
struct gpu_backend {
  using tuning = chain_tuning;
  using batches = launch_batches<Executor>;

  template <class Task>
  static index check(const Executor& executor, const Task& work) {
    check_coordinates(work);
    index bytes = 0;
    choose(executor, work, [&]<class Schedule, class Chosen>(Schedule, const Chosen& chosen) {
      static_assert(schedule_of<Schedule, Chosen>);
      bytes =
          greater(bytes, scratch_bytes<Schedule>(chosen, backend<Executor>::most_items(executor)));
    });
    return bytes;
  }

  template <class Task>
  [[gnu::cold]] static int describe(const Executor& executor, const Task& work, plan::step& step) {
    int launches = 0;
    choose(executor, work, [&](const auto& schedule, const auto& chosen) {
      const std::string earlier = step.schedule;
      schedule.describe(chosen, step);
      list_schedule(earlier, step);
      schedule.for_each_launch(
          chosen, nullptr, backend<Executor>::most_items(executor),
          [&](const auto& kernel, launch_shape) { launches += launches_of(kernel); });
    });
    return launches;
  }

  template <class Task>
  static void execute(const Executor& executor, const Task& work, void* scratch) {
    choose(executor, work, [&](const auto& schedule, const auto& chosen) {
      schedule.for_each_launch(chosen, scratch, backend<Executor>::most_items(executor),
                               [&](const auto& kernel, launch_shape shape) {
                                 backend<Executor>::launch(executor, kernel, shape);
                               });
    });
  }

  template <class Task>
  static void enqueue(const Executor& executor, batches& waiting, const Task& work, void* scratch,
                      int step) {
    int turn = 0;
    choose(executor, work, [&](const auto& schedule, const auto& chosen) {
      schedule.for_each_launch(chosen, scratch, backend<Executor>::most_items(executor),
                               [&](const auto& kernel, launch_shape shape) {
                                 waiting.add(step, turn++, kernel, shape);
                               });
    });
  }

 private:
  template <is_chain Chain, class F>
  static void choose(const Executor&, const Chain& chain, const F& f) {
    const auto as_chain = [&]<class Same>(const Same& same) { f(chain_schedule<Same>{}, same); };
    if constexpr (chain_suits_strips<Chain>()) {
      try_schedule<strip_schedule<decltype(as_one_task(chain))>>(as_one_task(chain), f, chain,
                                                                 as_chain);
    } else {
      as_chain(chain);
    }
  }

  template <is_row_task Rows, class F>
  static void choose(const Executor& executor, const Rows& rows, const F& f) {
    auto own = with_fewer_passes(with_sources_as_leaves(rows));
    f(row_schedule<decltype(own)>{backend<Executor>::shared_limit(executor)}, own);
  }

  template <is_joint_task Joint, class F>
  static void choose([[maybe_unused]] const Executor& executor, const Joint& joint, const F& f) {
    using steps = typename Joint::joined_types;
    if constexpr (is_backward_pass<steps>) {
      f(backward_schedule<Joint>{}, joint);
    } else {
      if constexpr (may_share_map<Joint>()) {
        const auto all = storing_all(joint.steps);
        if (have_equal_extents(joint.steps))
          return f(map_schedule<std::remove_const_t<decltype(all)>>{}, all);
      }
      choose_for_each(executor, joint.steps, f);
    }
  }

  /// Maps run abreast, and other steps one by one.
  template <class Steps, class F>
  static void choose_for_each(const Executor& executor, const Steps& steps, const F& f) {
    using abreast = abreast_schedule<Steps>;
    abreast maps;
    for_each_ordinal<Steps::count>([&]<int I>(ordinal<I>) {
      if (is_empty(nth<I>(steps).out.shape)) return;
      choose(executor, nth<I>(steps), [&]<class Schedule>(const Schedule& own, const auto& chosen) {
        if constexpr (abreast::template replaces<I, Schedule>) {
          maps.takes[I] = true;
        } else {
          f(own, chosen);
        }
      });
    });
    if constexpr (abreast::possible) {
      if (maps.taken() > 0) f(maps, steps);
    }
  }

  template <class Out, class Tree, class F>
    requires(gains_from_splitting_concat<task<Out, Tree>>())
  static void choose(const Executor& executor, const task<Out, Tree>& work, const F& f) {
    choose(executor, split_concat(work), f);
  }

  /// Only the kernels that may be chosen are compiled.
  template <class Task, class F>
  static void choose([[maybe_unused]] const Executor& executor, const Task& work, const F& f) {
    [[maybe_unused]] const auto choose_part = [&](const auto& part, const auto& g) {
      choose(executor, part, g);
    };
    if constexpr (suits_slabs<Task>()) {
      if (const pair_slabs slabs(work, choose_part, backend<Executor>::most_items(executor));
          slabs.is_wanted())
        return f(slab_schedule{}, slabs);
    }
    if constexpr (suits_pair_stages<Task>()) {
      if (const pair_stages stages(work, choose_part); stages.is_wanted())
        return f(slab_schedule{}, stages);
    }
    using rule = gemm_rule<Task>;
    constexpr tensor_cores code = backend<Executor>::matrix_code;
    if constexpr (rule::possible && code != tensor_cores::never) {
      if (rule::wanted(work)) {
        const matrix_hardware hardware = backend<Executor>::hardware(executor);
        if (hardware.path != matrix_path::none) return f(gemm_schedule<Task>{hardware}, work);
      }
    }
    if constexpr (!rule::certain || code != tensor_cores::always) with_schedule(work, f);
  }
};

}  // namespace heddle::detail
