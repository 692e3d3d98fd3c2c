// The product schedule, for a matrix product that tensor cores do not take.
#pragma once

#include <heddle/gpu/staged/product/kernel.hpp>
#include <heddle/plan/report.hpp>

namespace heddle::detail {

template <class Task>
struct product_schedule {
  using kernel = product_kernel<Task>;
  using blocking = typename kernel::blocking;
  static constexpr bool certain = false;

  static product_problem problem_of(const Task& work) {
    return product_problem_of(work, kernel::lanes, kernel::lanes);
  }

  static bool is_wanted(const Task& work) { return blocking::repays(problem_of(work)); }

  static typename kernel::space_type space_of(const Task& work, void* scratch) {
    return {work, blocking::share(problem_of(work)), scratch};
  }

  static index scratch_bytes(const Task& work, index) {
    return space_of(work, nullptr).scratch_bytes();
  }

  static void describe(const Task&, plan::step& step) {
    step.schedule = "product";
    step.tile = text(kernel::row_packs * kernel::lanes, "x", kernel::column_packs * kernel::lanes);
  }

  template <class Launch>
  static void for_each_launch(const Task& work, void* scratch, index most_items,
                              const Launch& launch) {
    const auto space = space_of(work, scratch);
    for_each_grid<int>(space.tile_box(kernel::row_packs, kernel::column_packs), most_items,
                       [&](const auto& tiles) {
                         launch(kernel{space, tiles},
                                launch_shape{static_cast<unsigned>(tiles.count),
                                             kernel::most_threads, kernel::shared_bytes});
                       });
    space.combine(most_items, launch);
  }
};

}  // namespace heddle::detail
