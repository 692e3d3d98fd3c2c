// The lines schedule, and the rule for when a window takes it.
#pragma once

#include <heddle/gpu/staged/lines/kernel.hpp>
#include <heddle/plan/report.hpp>

namespace heddle::detail {

template <class Task>
struct line_schedule {
  using lines = decltype(line_task_of(std::declval<Task>()));
  using kernel = line_kernel<lines>;
  using index_type = int;
  static constexpr char row = kernel::row;
  static constexpr char plane = kernel::plane;

  static kernel shaped(const Task& work) {
    const lines s = line_task_of(work);
    const index width = s.end.template count<'w'>();
    const index height = s.end.template count<row>();
    const auto config_for = [&](index outputs) {
      return choose_lines({outputs, s.end.template count<plane>(), s.along.taps, s.along.step(),
                           sizeof(typename lines::total), kernel::roles::slides_down});
    };
    line_config config = config_for(width);
    bool stretches = false;
    if constexpr (!kernel::roles::slides_down) {
      const line_config other = config_for(ceil_div<index>(width, line_rows));
      // In either case a tile costs about as much as its inputs.
      stretches = s.down.step() == 1 && s.down.before == 0 && s.along.step() == 1 &&
                  height * ceil_div<index>(width, index{other.outputs} * line_rows) * other.inputs <
                      ceil_div<index>(height, line_rows) * ceil_div<index>(width, config.outputs) *
                          config.inputs;
      if (stretches) config = other;
    }
    return {s,
            {},
            config,
            decltype(kernel::planes)(config.planes),
            ((line_rows - 1) / s.down.step()) + 1,
            stretches ? config.outputs : 0,
            {s.producer, s.outside}};
  }

  static void describe(const Task& work, plan::step& step) {
    const kernel k = shaped(work);
    step.schedule = "lines";
    step.tile = text(k.template extent<plane>(), "x", k.template extent<row>(), "x",
                     k.template extent<'w'>());
  }

  template <class Launch>
  static void for_each_launch(const Task& work, void*, index most_items, const Launch& launch) {
    kernel k = shaped(work);
    for_each_grid<int>(tile_counts(k, k.s.end), most_items, [&](const auto& tiles) {
      k.tiles = tiles;
      launch(k, launch_shape{static_cast<unsigned>(tiles.count), kernel::most_threads,
                             kernel::shared_bytes,
                             kernel::shared_bytes > most_shared_bytes ? least_shared_limit : 0});
    });
  }
};

/// What a task's type says of the choice, and `wanted(task)` for the rest.
template <class Task, class Anchor = anchor_type<Task>>
struct line_rule {
  static constexpr bool possible = false;
  static constexpr bool certain = false;
};

/// The stencil is better at a lone filter of many interleaved channels.
template <class Task, class Anchor>
  requires(long_line_axis<typename Anchor::policy_type> == 'w')
struct line_rule<Task, Anchor> {
  using roles = line_axes<decltype(line_task_of(std::declval<Task>()))>;
  static constexpr index channels = static_at<typename Anchor::shape_type, roles::plane>;
  static constexpr bool possible =
      is_inner_filter<child_type<Anchor, 0>> || roles::fastest::rank == 0 ||
      (roles::plane != no_plane && channels != dynamic && channels <= most_channels);
  static constexpr bool certain = possible;
  static bool wanted(const Task&) { return true; }
};

template <class Task, class Anchor>
  requires(Anchor::what == kind::reduction) && folds_rectangle<Anchor>
struct line_rule<Task, Anchor> {
  using window_type = decltype(child_type<Anchor, 0>::policy_type::window);
  static constexpr bool is_plain = static_stride<decltype(window_type::stride)>(-1) == 1 &&
                                   static_stride<decltype(window_type::dilation)>(-1) == 1;
  static constexpr bool possible = true;
  static constexpr bool certain =
      is_plain && all_fixed<decltype(window_type::taps)> &&
      static_stride<decltype(window_type::taps)>(-1) <= most_narrow_taps;

  static bool wanted(const Task& work) {
    if (certain) return true;
    const auto& window = nth<0>(anchor_of(work).children).policy.window;
    const double taps = volume(window.taps);
    if (std::ranges::max(window.dilation.values) > 1 ||
        (sizeof(typename child_type<Anchor, 0>::value_type) == 1 && taps > most_narrow_taps))
      return false;
    const auto k = line_schedule<Task>::shaped(work);
    const auto runs =
        static_cast<double>(ceil_div<index>(k.s.along.taps, k.config.run) * k.s.deep.taps);
    const double loads = static_cast<double>(k.config.inputs) *
                         (line_rows + (static_cast<double>(k.s.down.taps) / 4));
    return repays_lines(taps, volume(work.out.shape),
                        volume(tile_counts(k, k.s.end)) * runs * loads);
  }
};

}  // namespace heddle::detail
