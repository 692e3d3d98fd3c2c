// The resample schedule, for a banded anchor: chooses the tile, and launches the kernel.
#pragma once

#include <heddle/gpu/staged/resample/kernel.hpp>
#include <heddle/gpu/staged/resample/tables.hpp>
#include <heddle/plan/report.hpp>

namespace heddle::detail {

/// An image that is a choice between two views, as the chosen one.
template <class Node>
auto decided(const Node& n) {
  if constexpr (requires { n.policy.decided(n, typename Node::names{}); }) {
    return n.policy.decided(n, typename Node::names{});
  } else {
    return n;
  }
}

template <class Task>
struct resample_schedule {
  using index_type = int;
  static constexpr bool has_tables = may_have_tables<anchor_type<Task>>;

  static auto resampling_of(const Task& work, void* scratch) {
    return make_resampling(with_anchor(
        work,
        tabulated(with_children(anchor_of(work), [](auto, const auto& x) { return decided(x); }),
                  scratch)));
  }

  using resampling_type = decltype(resampling_of(std::declval<Task>(), nullptr));

  static auto tables_of(const Task& work, void* scratch) {
    auto bands = resampling_of(work, scratch).anchor.policy.bands;
    return table_kernel<decltype(bands)>{bands};
  }

  static index scratch_bytes([[maybe_unused]] const Task& work, index) {
    if constexpr (has_tables)
      return tables_of(work, nullptr).entries() * index{sizeof(typename kernel::real)};
    return 0;
  }

  // Long windows have a kernel of their own, since their code would cost the others 6%.
  template <bool Long>
  using kernel_for = resample_kernel<resampling_type, Long>;
  using kernel = kernel_for<false>;

  /// About the most inputs that so many neighbouring outputs read.
  template <class Resampling>
  static int width_for(const Resampling& s, int columns) {
    const auto& band = s.template band<kernel::column>();
    const int first = greater(band.outputs() - columns, 0) / 2;
    const stretch inputs =
        s.template cover<kernel::column>(first, lesser(first + columns, band.outputs()));
    return lesser(inputs.end - inputs.first + 1,
                  band.inputs());  // another tile's may round the other way
  }

  /// As many output columns, up to a first guess, as read at most so many inputs.
  static int columns_within(const resampling_type& s, int inputs, int columns) {
    constexpr int least = kernel::blocking::least_columns;
    while (columns > least && width_for(s, columns) > inputs)
      columns = greater(columns * inputs / width_for(s, columns), least);
    return columns;
  }

  template <class Band>
  static bool is_long(const Band& band) {
    const stretch inputs = band.cover(band.outputs() / 2);
    return is_wide(band) || inputs.end - inputs.first > most_run_terms;
  }

  template <class F>
  static void with_kernel(const Task& work, void* scratch, const F& f) {
    const auto s = resampling_of(work, scratch);
    // Integers need no runs.
    if constexpr (floating<typename kernel::real>) {
      if (is_long(s.template band<kernel::row>()) || is_long(s.template band<kernel::column>()))
        return f(shaped<true>(s));
    }
    f(shaped<false>(s));
  }

  /// As many output columns as have their inputs in one part, and no more threads than those need.
  template <bool Long, class Resampling>
  static kernel_for<Long> shaped(const Resampling& s) {
    const int planes = kernel::planes_first ? even_share(s.template count<kernel::plane>(),
                                                         kernel::blocking::most_planes)
                                            : 1;
    const auto all = static_cast<int>(s.template count<kernel::column>());
    const bool whole = greater(width_for(s, all), all) <= kernel::most_threads / planes;
    const int usual = whole ? kernel::most_threads : kernel::usual_threads;
    const int most = (Long ? kernel::long_threads : usual) / planes;
    kernel_for<Long> k{
        s, {}, decltype(kernel::planes)(planes), even_share(all, columns_within(s, most, most)), 0};
    while (
        has_few_large_tiles(volume(tile_counts(k, s)), volume(nth<0>(s.anchor.children).shape)) &&
        halve_tile(k, most)) {
    }
    k.part_columns =
        threads_for(bounded(width_for(s, k.columns), k.columns, most) * planes) / planes;
    return k;
  }

  /// Rows past a quad and columns past one part go first, since fewer leave lanes idle.
  template <class Kernel>
  static bool halve_tile(Kernel& k, int part_columns) {
    const bool is_wide = k.columns > 1 && width_for(k.s, k.columns) > part_columns;
    if (k.used_rows > Kernel::quad || (k.used_rows > 1 && !is_wide)) {
      k.used_rows /= 2;
      return true;
    }
    if (is_wide) k.columns = ceil_div(k.columns, 2);
    return is_wide;
  }

  static int threads_for(int items) {
    return greater(next_multiple(items, warp_size), kernel::least_threads);
  }

  static void describe(const Task& work, plan::step& step) {
    step.schedule = "resample";
    with_kernel(work, nullptr, [&](const auto& k) {
      step.tile = text(k.template extent<kernel::plane>(), "x", k.used_rows, "x", k.columns);
    });
  }

  template <class Launch>
  static void launch_tables([[maybe_unused]] const Task& work, [[maybe_unused]] void* scratch,
                            [[maybe_unused]] const Launch& launch) {
    if constexpr (has_tables) {
      if (const auto tables = tables_of(work, scratch); tables.entries() != 0)
        launch(tables, thread_each(tables.entries(), tables.most_threads));
    }
  }

  template <class Launch>
  static void for_each_launch(const Task& work, void* scratch, index most_items,
                              const Launch& launch) {
    launch_tables(work, scratch, launch);
    with_kernel(work, scratch, [&](const auto& k) { launch_tiles(k, most_items, launch); });
  }

  template <class Kernel, class Launch>
  static void launch_tiles(Kernel k, index most_items, const Launch& launch) {
    const int threads = threads_for(k.part_columns * static_cast<int>(k.planes.value));
    for_each_grid<int>(tile_counts(k, k.s), most_items, [&](const auto& tiles) {
      k.tiles = tiles;
      launch(k, launch_shape{static_cast<unsigned>(tiles.count), static_cast<unsigned>(threads),
                             sizeof(typename Kernel::memory)});
    });
  }
};

}  // namespace heddle::detail
