// The stencil schedule, for tasks with a contraction: chooses the tile, and launches the kernel.
#pragma once

#include <heddle/gpu/staged/stencil/kernel.hpp>
#include <heddle/plan/report.hpp>

namespace heddle::detail {

template <class Blocking, class Stencil>
void describe_tile(const Stencil& s, plan::step& step) {
  const stencil_tile tile = stencil_tiler<Blocking>::choose(s);
  step.tile =
      text(tile.extent<Blocking, Stencil::plane>(), "x", tile.extent<Blocking, Stencil::row>(), "x",
           tile.extent<Blocking, Stencil::column>());
  step.unrolled = constant_size(s.window().taps);
}

/// Enough threads for the sums, and for the loads if there may be so many.
template <class Blocking, class Loader>
int threads_for(const thread_places<Blocking>& places, const Loader& loader) {
  return lesser(next_multiple(greater(places.box.count, loader.items()), warp_size),
                Blocking::most_threads);
}

template <class Task>
struct stencil_schedule {
  using stencil_type = decltype(make_stencil(std::declval<Task>()));
  using index_type = int;

  static void describe(const Task& work, plan::step& step) {
    step.schedule = "stencil";
    const auto s = make_stencil(work);
    with_kernel(s, [&]<class Kernel>(std::type_identity<Kernel>) {
      describe_tile<typename Kernel::blocking>(s, step);
    });
  }

  template <class Launch>
  static void for_each_launch(const Task& work, void*, index most_items, const Launch& launch) {
    const auto s = make_stencil(work);
    with_kernel(s, [&]<class Kernel>(std::type_identity<Kernel>) {
      launch_tiles<Kernel>(s, most_items, launch);
    });
  }

 private:
  template <class F>
  static void with_kernel([[maybe_unused]] const stencil_type& s, const F& f) {
    using usual = stencil_blocking<stencil_type>;
    if constexpr (usual::may_grow) {
      if (usual::repays_growing(s))
        return f(std::type_identity<stencil_kernel<stencil_type, stencil_height::grown>>{});
    }
    if constexpr (usual::may_shrink) {
      if (usual::repays_shrinking(s))
        return f(std::type_identity<stencil_kernel<stencil_type, stencil_height::shrunk>>{});
    }
    f(std::type_identity<stencil_kernel<stencil_type>>{});
  }

  template <class Kernel, class Launch>
  static void launch_tiles(const stencil_type& s, index most_items, const Launch& launch) {
    using blocking = typename Kernel::blocking;
    const stencil_tile t = stencil_tiler<blocking>::choose(s);
    const stencil_loader<stencil_type, blocking> loader(s, t);
    const thread_places<blocking> places(t);
    const int threads = threads_for(places, loader);
    const auto box = tabulate(typename Kernel::order{}, [&]<char A>(axis<A>) {
      return Kernel::template tile_count<A>(s, t);
    });
    for_each_grid<int>(box, most_items, [&](const auto& tiles) {
      launch(Kernel{s, t, tiles, places, loader, threads},
             launch_shape{static_cast<unsigned>(tiles.count), static_cast<unsigned>(threads),
                          t.size * sizeof(typename Kernel::sum)});
    });
  }
};

}  // namespace heddle::detail
