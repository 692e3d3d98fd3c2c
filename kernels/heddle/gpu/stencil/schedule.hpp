// The stencil schedule, for tasks with a contraction: chooses the tile, and launches the kernel.
#pragma once

#include <heddle/gpu/stencil/kernel.hpp>
#include <heddle/plan/explain.hpp>

namespace heddle::detail {

template <class Task>
struct stencil_schedule {
  using stencil_type = decltype(make_stencil(std::declval<Task>()));
  using kernel = stencil_kernel<stencil_type>;
  using blocking = typename kernel::blocking;

  static int tile_extent(const stencil_tile& tile, char letter) {
    if (letter == kernel::plane) return tile.planes * blocking::planes;
    if (letter == kernel::row) return tile.groups * blocking::rows;
    return letter == kernel::column ? tile.columns : 1;
  }

  static void describe(const Task& work, plan::step& step) {
    const auto s = make_stencil(work);
    const stencil_tile tile = stencil_tiler<stencil_type>::choose(s);
    step.schedule = "stencil";
    step.tile = text(tile_extent(tile, kernel::plane), "x", tile_extent(tile, kernel::row), "x",
                     tile_extent(tile, kernel::column));
    step.unrolled = constant_size(s.centre.policy.window.taps);
  }

  template <class Launch>
  static void for_each_launch(const Task& work, index most_items, const Launch& launch) {
    const auto s = make_stencil(work);
    const stencil_tile t = stencil_tiler<stencil_type>::choose(s);
    const stencil_loader<stencil_type> loader(t);
    const auto places = blocking::stores_planes_first ? box_of(t.groups, t.columns, t.planes)
                                                      : box_of(t.groups, t.planes, t.columns);
    const int threads = lesser(next_multiple(greater(places.count, loader.items()), warp_size),
                               blocking::most_threads);
    const auto box = tabulate(typename kernel::order{}, [&]<char A>(axis<A>) {
      return ceil_div<index>(s.template count<A>(), tile_extent(t, A));
    });
    for_each_grid<int>(box, most_items, [&](const auto& tiles) {
      launch(kernel{s, t, tiles, places, loader, threads},
             launch_shape{static_cast<unsigned>(tiles.count), static_cast<unsigned>(threads),
                          t.size * sizeof(typename kernel::sum)});
    });
  }
};

}  // namespace heddle::detail
