// Picks the schedule for a task that has a value at every point.
#pragma once

#include <heddle/gpu/map/bundles.hpp>
#include <heddle/gpu/map/map.hpp>
#include <heddle/gpu/map/pixels.hpp>
#include <heddle/gpu/map/samples.hpp>
#include <heddle/gpu/map/transpose.hpp>

namespace heddle::detail {

template <class Task>
constexpr bool is_transposing() {
  constexpr char inner = inner_axis<typename Task::out_type>;
  constexpr index width = static_at<typename Task::out_type::shape_type, inner>;
  constexpr preference wishes = prefers<typename Task::tree_type, inner>;
  return wishes.across != '\0' && wishes.most_lanes == any_lanes && !deinterleaves<Task>() &&
         (width == dynamic || width > most_interleaved);
}

template <class Task>
auto pointwise_schedule_for() {
  if constexpr (suits_samples<Task>()) {
    return sample_schedule<Task>{};
  } else if constexpr (bundled_axis<Task>() != '\0') {
    return bundle_schedule<Task>{};
  } else if constexpr (suits_pixels<Task>()) {
    return pixel_schedule<Task>{};
  } else if constexpr (is_transposing<Task>()) {
    return transpose_schedule<Task>{};
  } else {
    return map_schedule<Task>{};
  }
}

template <class Task>
using pointwise_schedule = decltype(pointwise_schedule_for<Task>());

/// For the tasks that another schedule is made of.
template <class Task, class Launch>
void launch_pointwise(const Task& work, index most_items, const Launch& launch) {
  pointwise_schedule<Task>::for_each_launch(work, nullptr, most_items, launch);
}

template <class Task>
void describe_pointwise(const Task& work, plan::step& step) {
  pointwise_schedule<Task>::describe(work, step);
}

}  // namespace heddle::detail
