// The stencil schedule, for tasks with a contraction: chooses the tile, and launches the kernel.
#pragma once

#include <heddle/gpu/staged/reduce/schedule.hpp>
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

  static index scratch_bytes([[maybe_unused]] const Task& work, index) {
    if constexpr (stencil_blocking<stencil_type>::may_split) {
      const auto k = shaped<stencil_kernel<stencil_type>>(make_stencil(work), nullptr);
      if (at<split_axis>(k.split.partials.shape) > 1)
        return byte_count<typename stencil_type::sum_type>("run", k.split.partials.shape);
    }
    return 0;
  }

  template <class Launch>
  static void for_each_launch(const Task& work, void* scratch, index most_items,
                              const Launch& launch) {
    const auto s = make_stencil(work);
    with_kernel(s, [&]<class Kernel>(std::type_identity<Kernel>) {
      launch_tiles(work, shaped<Kernel>(s, scratch), most_items, launch);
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

  template <class Kernel>
  static auto tiles_of(const Kernel& k) {
    return tabulate(typename Kernel::order{},
                    [&]<char A>(axis<A>) { return Kernel::template tile_count<A>(k.s, k.tile); });
  }

  template <class Kernel>
  static Kernel shaped(const stencil_type& s, [[maybe_unused]] void* scratch) {
    using blocking = typename Kernel::blocking;
    const stencil_tile t = stencil_tiler<blocking>::choose(s);
    const stencil_loader<stencil_type, blocking> loader(s, t);
    const thread_places<blocking> places(t);
    Kernel k{s, t, {}, places, loader, threads_for(places, loader)};
    if constexpr (blocking::may_split) {
      const index each = stencil_tiler<blocking>::channels_in_split(
          s, t, volume(tiles_of(k)) * ceil_div(places.box.count, warp_size));
      const auto splits = greater<index>(ceil_div<index>(s.channels(), each), 1);
      const auto shape = tabulate(typename Kernel::partial_names{}, [&]<char A>(axis<A>) {
        return A == split_axis ? splits : index(s.template count<A>());
      });
      k.split = {packed_view("run", static_cast<typename Kernel::sum*>(scratch), shape),
                 static_cast<int>(each)};
    }
    return k;
  }

  template <class Kernel, class Launch>
  static void launch_tiles([[maybe_unused]] const Task& work, Kernel k, index most_items,
                           const Launch& launch) {
    auto box = tiles_of(k);
    if constexpr (Kernel::blocking::may_split)
      box.values[0] = at<split_axis>(k.split.partials.shape);
    for_each_grid<int>(box, most_items, [&](const auto& tiles) {
      k.tiles = tiles;
      launch(k, launch_shape{static_cast<unsigned>(tiles.count), static_cast<unsigned>(k.threads),
                             k.tile.size * sizeof(typename Kernel::sum)});
    });
    if constexpr (Kernel::blocking::may_split) {
      if (box.values[0] > 1) sum_partials(epilogue_of(work), k.split.partials, most_items, launch);
    }
  }
};

}  // namespace heddle::detail
