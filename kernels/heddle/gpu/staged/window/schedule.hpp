// The window schedule, and the rule for when a task takes it.
#pragma once

#include <heddle/gpu/staged/window/joint.hpp>
#include <heddle/gpu/staged/window/kernel.hpp>
#include <heddle/gpu/staged/window/spread.hpp>
#include <heddle/plan/report.hpp>

namespace heddle::detail {

/// The taps are all kept or all folded, and the output is planes or pixels. Pixels of many channels
/// take only a plain fold, since the map kernel does short ones well.
template <class Task>
constexpr bool suits_window() {
  using roles = window_axes<Task>;
  using names = typename roles::names;
  if constexpr (has_filter<typename roles::anchor> ||
                (is_anchor(roles::anchor::what) && !roles::folds) || roles::windows == 0 ||
                !has_all<names, plane_axes> || !(roles::taps_fixed || roles::may_loop) ||
                names::rank != Task::out_type::shape_type::rank) {
    return false;
  } else {
    constexpr char inner = anchor_inner<Task>();
    constexpr index channels = static_at<typename roles::anchor::shape_type, inner>;
    constexpr bool deep = roles::depth != no_axis;
    constexpr bool folds_plainly = roles::folds && roles::phases == 1 && channels != 1;
    constexpr bool lies_well =
        inner == 'w' || (!deep && !has<joined<plane_axes, plane_taps>, inner> &&
                         (are_few_channels(channels) || folds_plainly));
    constexpr bool folds_taps = roles::folds
                                    ? has_all<typename roles::summed, plane_taps>
                                    : most_folded_taps<typename roles::body>() >= least_tiled_taps;
    constexpr bool keeps_all = deep && has_all<names, plane_taps>;
    if constexpr (lies_well && without<typename roles::summed, plane_taps>::rank <= 1 &&
                  (roles::keeps_taps ? keeps_all : folds_taps)) {
      return window_blocking<window_roles<Task>, inner>::fits;
    } else {
      return false;
    }
  }
}

template <class Task>
concept suits_as_spread =
    has_spread<Task> && suits_window<decltype(with_spread_folded(std::declval<Task>()))>();

template <class Task>
struct window_schedule {
  using kernel = window_kernel<Task, anchor_inner<Task>()>;
  using roles = typename kernel::roles;

  template <class Epilogue>
  static auto tiles_of(const Epilogue& end) {
    return tabulate(typename kernel::order{}, [&]<char A>(axis<A>) {
      return end.template tile_count<A>(kernel::template extent<A>());
    });
  }

  template <class Body, int... N>
  static bool have_room(const Body& body, std::integer_sequence<int, N...>) {
    return (
        window_tile<roles, typename kernel::blocking, N>::has_room(tap_search::found<N>(body)) &&
        ...);
  }

  /// A consumer may have narrowed the taps.
  static bool is_wanted(const Task& work) {
    const auto end = cell_epilogue_of(work);
    const auto shape = roles::body_of(work).shape;
    const bool all_taps =
        !roles::keeps_taps || (end.template count<'r'>() == at_or<'r'>(shape, 1) &&
                               end.template count<'s'>() == at_or<'s'>(shape, 1));
    return all_taps && have_room(roles::body_of(work), typename kernel::each_window{}) &&
           kernel::blocking::repays(end.template count<'h'>(), end.template count<'w'>(),
                                    volume(tiles_of(end)),
                                    static_cast<double>(at_or<roles::depth>(shape, 1)));
  }

  /// Of the first window that the task itself has.
  static auto taps_of(const Task& work) {
    if constexpr (roles::folds) {
      return tap_search::found<0>(nth<0>(anchor_of(work).children)).policy.window.taps;
    } else {
      return tap_search::found<0>(work.tree).policy.window.taps;
    }
  }

  static void describe(const Task& work, plan::step& step) {
    step.schedule = "window";
    step.tile = text(kernel::bundled, "x", kernel::blocking::tile_rows, "x", warp_size);
    step.unrolled = constant_size(taps_of(work));
  }

  template <class Launch>
  static void for_each_launch(const Task& work, void*, index most_items, const Launch& launch) {
    const auto body = roles::body_of(work);
    kernel k{cell_epilogue_of(work),
             tap_search::with_stand_ins(body),
             lay_out_tiles<roles, typename kernel::blocking>(body, typename kernel::each_window{}),
             {}};
    const auto bytes = static_cast<std::size_t>(kernel::blocking::buffers) * k.images.bytes;
    for_each_grid<int>(tiles_of(k.end), most_items, [&](const auto& tiles) {
      k.tiles = tiles;
      launch(k, launch_shape{static_cast<unsigned>(tiles.count), kernel::most_threads, bytes});
    });
  }
};

/// `f(schedule, task)` if the window schedule takes the task in any form. Returns whether it did.
template <class Task, class F>
bool try_window([[maybe_unused]] const Task& work, [[maybe_unused]] const F& f) {
  [[maybe_unused]] const auto attempt = [&]<class Form>(const Form& form) {
    if constexpr (suits_window<Form>()) {
      const bool wanted = window_schedule<Form>::is_wanted(form);
      if (wanted) f(window_schedule<Form>{}, form);
      return wanted;
    } else {
      return false;
    }
  };
  if constexpr (suits_as_spread<Task>) {
    return attempt(with_spread_folded(work));
  } else if constexpr (suits_window<Task>()) {
    return with_joint_folds(work, attempt);
  } else {
    return false;
  }
}

}  // namespace heddle::detail
