// Picks a task's schedule from its type. This is the part of a GPU backend that needs no CUDA.
#pragma once

#include <heddle/gpu/map.hpp>
#include <heddle/gpu/stencil/schedule.hpp>
#include <heddle/gpu/transpose.hpp>

namespace heddle::detail {

/// An output whose rows are constants this short, such as pixels of three channels, is written a
/// row to a thread. Neighbouring threads then read neighbours along the next axis.
inline constexpr index most_interleaved = 4;

template <class Task>
auto schedule_for() {
  using tree = typename Task::tree_type;
  constexpr char inner = inner_axis<typename Task::out_type>;
  constexpr index width = static_at<typename Task::out_type::shape_type, inner>;
  if constexpr (has_contraction<tree>) {
    return stencil_schedule<Task>{};
  } else if constexpr (prefers<tree, inner>.across != '\0' &&
                       (width == dynamic || width > most_interleaved)) {
    return transpose_schedule<Task>{};
  } else {
    return map_schedule<Task>{};
  }
}

template <class Shape>
void check_extents(const Shape& shape) {
  for (int i = 0; i < Shape::rank; ++i) {
    if (shape.values[i] > most_extent) {
      fail("run", "axis ", Shape::names::letters[i], " has extent ", shape.values[i],
           ", but on the gpu the most for this statement is ", most_extent,
           "; view the axis as two");
    }
  }
}

/// The backend that derives from this adds `launch(executor, kernel, shape)`, and
/// `most_items(executor)`: the work items that one grid may have, which is below 2^31.
template <class Executor>
struct gpu_backend {
  template <class Task>
  using schedule = decltype(schedule_for<Task>());

  template <class Task>
  static void check(const Executor&, [[maybe_unused]] const Task& work) {
    if constexpr (sizeof(typename schedule<Task>::kernel::index_type) == 4) {
      check_extents(work.out.shape);
      for_each_node(work.tree, [](const auto& n) { check_extents(n.shape); });
    }
  }

  template <class Task>
  static int describe(const Executor& executor, const Task& work, plan::step& step) {
    schedule<Task>::describe(work, step);
    int launches = 0;
    schedule<Task>::for_each_launch(work, backend<Executor>::most_items(executor),
                                    [&](const auto&, launch_shape) { ++launches; });
    return launches;
  }

  template <class Task>
  static void execute(const Executor& executor, const Task& work) {
    schedule<Task>::for_each_launch(work, backend<Executor>::most_items(executor),
                                    [&](const auto& kernel, launch_shape shape) {
                                      backend<Executor>::launch(executor, kernel, shape);
                                    });
  }
};

}  // namespace heddle::detail
