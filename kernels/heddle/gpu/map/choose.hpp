// Picks the schedule for a task that has a value at every point.
#pragma once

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
  return wishes.across != '\0' && wishes.most_lanes == any_lanes && !parts_channels<Task>() &&
         (width == dynamic || width > most_interleaved);
}

template <class Task>
auto pointwise_schedule_for() {
  if constexpr (suits_samples<Task>()) {
    return sample_schedule<Task>{};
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

}  // namespace heddle::detail
