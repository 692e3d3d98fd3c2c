// Picks the schedule on the plain units for a task of one step, from its type.
#pragma once

#include <heddle/gpu/map/channels.hpp>
#include <heddle/gpu/scatter/integers.hpp>
#include <heddle/gpu/scatter/schedule.hpp>
#include <heddle/gpu/sizes.hpp>
#include <heddle/gpu/staged/backward/schedule.hpp>
#include <heddle/gpu/staged/lines/schedule.hpp>
#include <heddle/gpu/staged/product/pairs.hpp>
#include <heddle/gpu/staged/product/schedule.hpp>
#include <heddle/gpu/staged/reduce/filter_sweep.hpp>
#include <heddle/gpu/staged/reduce/sparse.hpp>
#include <heddle/gpu/staged/resample/folding.hpp>
#include <heddle/gpu/staged/resample/lines.hpp>
#include <heddle/gpu/staged/resample/narrow_schedule.hpp>
#include <heddle/gpu/staged/resample/sweep.hpp>
#include <heddle/gpu/staged/resample/tiled.hpp>
#include <heddle/gpu/staged/scan/schedule.hpp>
#include <heddle/gpu/staged/stencil/few_taps.hpp>
#include <heddle/gpu/staged/stencil/picking.hpp>
#include <heddle/gpu/staged/stencil/short_line.hpp>
#include <heddle/gpu/staged/stencil/sweep.hpp>
#include <heddle/gpu/staged/stencil/transposed_sweep.hpp>
#include <heddle/gpu/staged/strips/schedule.hpp>
#include <heddle/gpu/staged/window/schedule.hpp>

namespace heddle::detail {

template <class Task>
auto schedule_for() {
  using anchor = anchor_type<Task>;
  if constexpr (anchor::what == kind::contraction) {
    using stencil_type = decltype(make_stencil(std::declval<Task>()));
    if constexpr (suits_sweep<stencil_type>()) {
      return sweep_schedule<Task>{};
    } else if constexpr (suits_transposed_sweep<stencil_type>()) {
      return transposed_sweep_schedule<Task>{};
    } else if constexpr (suits_picking<stencil_type>()) {
      return picking_schedule<Task>{};
    } else {
      return stencil_schedule<Task>{};
    }
  } else if constexpr (anchor::what == kind::reduction && has_filter<anchor>) {
    return filter_grad_schedule<Task>{};
  } else if constexpr (anchor::what == kind::reduction) {
    return std::conditional_t<suits_sparse_sum<anchor>(), sparse_sum_schedule<Task>,
                              reduce_schedule<Task>>{};
  } else if constexpr (anchor::what == kind::scatter) {
    return std::conditional_t<scatters_integers<Task>, integer_scatter_schedule<Task>,
                              scatter_schedule<Task>>{};
  } else if constexpr (anchor::what == kind::scan) {
    return scan_schedule<Task>{};
  } else if constexpr (anchor::what == kind::ordering) {
    return ordering_schedule<Task>{};
  } else if constexpr (anchor::what == kind::banded) {
    return resample_schedule<Task>{};
  } else if constexpr (suits_resample_sweep<Task>()) {
    return resample_sweep_schedule<Task>{};
  } else {
    return pointwise_schedule<Task>{};
  }
}

/// `f(schedule, task)` if the schedule takes the task, and else `otherwise(given)`.
template <class Schedule, class Task, class F, class Given, class Otherwise>
void try_schedule(const Task& work, const F& f, [[maybe_unused]] const Given& given,
                  [[maybe_unused]] const Otherwise& otherwise) {
  if (Schedule::is_wanted(work)) return f(Schedule{}, work);
  if constexpr (!Schedule::certain) otherwise(given);
}

template <class Task, class F>
void with_plain_schedule(const Task& work, const F& f) {
  using rule = line_rule<Task>;
  if constexpr (rule::possible) {
    if (rule::wanted(work)) return f(line_schedule<Task>{}, work);
  }
  if constexpr (!rule::certain) {
    if (try_window(work, f)) return;
  }
  if constexpr (!rule::certain && !has_anchor<typename Task::tree_type>) {
    if constexpr (!suits_resample_sweep<Task>() && gains_from_known_channels<Task>()) {
      if (try_channels<3>(work, f) || try_channels<4>(work, f)) return;
    }
  }
  if constexpr (suits_bundle_sum<Task>()) {
    try_schedule<bundle_sum_schedule<Task>>(work, f, work, [&](const auto& same) {
      f(schedule_for<std::remove_cvref_t<decltype(same)>>(), same);
    });
  } else if constexpr (has_short_line<Task>()) {
    const auto in_place = with_filter_as<short_line>(work);
    f(map_schedule<std::remove_const_t<decltype(in_place)>>{}, in_place);
  } else if constexpr (!rule::certain) {
    f(schedule_for<Task>(), work);
  }
}

/// The window kernel loads a pixel once for all taps, which matters more where no other axis is
/// summed.
template <class Task>
constexpr bool suits_product() {
  if constexpr (is_product_task<Task>)
    return !suits_window<Task>() || window_axes<Task>::depth != no_axis;
  return false;
}

template <class Task, class F>
void with_sized_schedule(const Task& work, const F& f) {
  [[maybe_unused]] const auto plainly = [&](const auto& same) { with_plain_schedule(same, f); };
  if constexpr (has_few_taps<Task>()) {
    const auto in_place = with_filter_as<few_taps>(work);
    f(pointwise_schedule<std::remove_const_t<decltype(in_place)>>{}, in_place);
  } else if constexpr (has_strided_lines<Task>()) {
    f(resample_schedule<decltype(with_banded_lines(work))>{}, with_banded_lines(work));
  } else if constexpr (suits_product<Task>()) {
    try_schedule<product_schedule<Task>>(work, f, work, plainly);
  } else if constexpr (sums_pairs<Task>() && !suits_window<Task>()) {
    if (!has_one_pair(work)) return plainly(work);
    try_schedule<product_schedule<decltype(with_pair_term(work))>>(with_pair_term(work), f, work,
                                                                   plainly);
  } else if constexpr (is_short_line_gradient<anchor_type<Task>>()) {
    f(backward_schedule<joint_task<tuple<Task>>>{}, joint_task<tuple<Task>>{tuple_of(work)});
  } else if constexpr (suits_filter_sweep<anchor_type<Task>>()) {
    try_schedule<filter_sweep_schedule<Task>>(work, f, work, plainly);
  } else if constexpr (suits_strips<Task>()) {
    try_schedule<strip_schedule<Task>>(work, f, work, plainly);
  } else if constexpr (suits_strips_unrolled<Task>()) {
    try_schedule<strip_schedule<decltype(with_unrolled_fold(work))>>(with_unrolled_fold(work), f,
                                                                     work, plainly);
  } else if constexpr (suits_folding_sweep<Task>()) {
    try_schedule<folding_sweep_schedule<Task>>(work, f, work, plainly);
  } else if constexpr (suits_narrow_resample<Task>()) {
    try_schedule<narrow_resample_schedule<Task>>(work, f, work, plainly);
  } else if constexpr (!has_anchor<typename Task::tree_type> && suits_tiled_sweep<Task>()) {
    try_schedule<tiled_sweep_schedule<Task>>(work, f, work, plainly);
  } else {
    with_plain_schedule(work, f);
  }
}

/// `f(schedule, task)`, with the filter's size made a constant where it has a kernel of its own.
template <class Task, class F>
void with_schedule(const Task& work, const F& f) {
  const auto scheduled = [&]<class Chosen>(const Chosen& chosen) {
    with_sized_schedule(chosen, f);
  };
  if constexpr (has_filter<anchor_type<Task>>) {
    using how = typename anchor_type<Task>::policy_type::filtering_type;
    if constexpr (!all_fixed<decltype(how::window_type::taps)>) {
      if (try_filter_sizes(work, typename how::sizes{}, scheduled)) return;
    }
  }
  scheduled(work);
}

}  // namespace heddle::detail
