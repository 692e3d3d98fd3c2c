// The chain kernel. A block owns one tile of one plane, and makes the chain's passes over it, level
// by level, with a barrier between levels. plan/chain/tiling.hpp chose the tile.
#pragma once

#include <heddle/gpu/staged/chain/pass.hpp>
#include <heddle/gpu/tile/grid.hpp>

namespace heddle::detail {

/// Tiles are numbered along the axes `Order`. The epilogues loop over `Planes` coordinates of the
/// axis `Plane`, which no stage has. If they fold the axis `Looped`, a block takes a share of that.
template <class Chain, class Epilogues, class Order, char Plane, int Planes, char Looped,
          class Channels>
struct chain_kernel {
  using passes = typename Chain::passes;
  using origins = pack<plane_point, passes::count>;
  using each_pass = std::make_index_sequence<passes::count>;
  static constexpr int most_threads = chain_threads;
  static constexpr int least_blocks = 1024 / chain_threads;

  typename Chain::stage_types stages;
  typename Chain::source_types sources;
  Epilogues epilogues;
  pass_bounds bounds[passes::count];
  grid<int, Order::rank> tiles;
  Channels channels;
  int looped_count;
  int looped_share;

  template <class Block>
  HEDDLE_DETAIL_DEVICE void operator()(const Block& block) const {
    const auto tile = point_at(Order{}, tiles.locate(static_cast<int>(block.index())));
    const plane_point corner{get<'h'>(tile) * Chain::rows, get<'w'>(tile) * Chain::columns};
    run(block, tile, corner, std::make_index_sequence<Epilogues::count>{});
  }

  static constexpr int shared_bytes() { return spare<Epilogues::count>; }

 private:
  template <std::size_t... P>
  static constexpr int last_level(std::index_sequence<P...>) {
    return std::max({nth_type<P, passes>::level...});
  }
  static constexpr int levels = last_level(each_pass{}) + 1;

  template <std::size_t... P>
  [[nodiscard]] HEDDLE_DETAIL_DEVICE origins origins_of(plane_point corner,
                                                        std::index_sequence<P...>) const {
    return {{origin_of<P>(corner)...}};
  }

  template <int Pass>
  [[nodiscard]] HEDDLE_DETAIL_DEVICE plane_point origin_of(plane_point frame) const {
    using pass = nth_type<Pass, passes>;
    if constexpr (pass::mover >= 0) {
      constexpr int later = nth_type<pass::mover, typename Chain::stage_types>::pass;
      const auto& mover = nth<pass::mover>(stages).tree;
      const plane_point first = origin_of<later>(frame);
      frame = {first_read<'h', nth_type<later, passes>::rows>(mover, first.y),
               first_read<'w', nth_type<later, passes>::columns>(mover, first.x)};
    }
    return {wrapping_sum(frame.y, pass::top), wrapping_sum(frame.x, pass::left)};
  }

  template <char A, int Outputs, class Node>
  HEDDLE_DETAIL_DEVICE static int first_read(const Node& n, int first) {
    if constexpr (terms_in_place<typename Node::policy_type> != 0) {
      const auto& window = nth<0>(n.children).policy.window;
      return tap_line<std::remove_cvref_t<decltype(window)>, A, false>::first_input(window, first);
    } else {
      return first_input_of<A, Outputs>(n, first);
    }
  }

  /// Where an epilogue's own shared memory starts.
  template <std::size_t Number, std::size_t... E>
  static constexpr int spare_of(std::index_sequence<E...>) {
    return (Chain::bytes + ... + (E < Number ? nth_type<E, Epilogues>::shared_bytes : 0));
  }
  template <std::size_t Number>
  static constexpr int spare = spare_of<Number>(std::make_index_sequence<Epilogues::count>{});

  template <class Block, class Tile, std::size_t... E>
  HEDDLE_DETAIL_DEVICE void run(const Block& block, const Tile& tile, plane_point corner,
                                std::index_sequence<E...>) const {
    const origins firsts = origins_of(corner, each_pass{});
    tuple<typename nth_type<E, Epilogues>::total...> totals{
        {nth_type<E, Epilogues>::start(block, corner, block.shared() + spare<E>)}...};
    if constexpr (Looped == no_axis) {
      run_levels<0>(block, tile, firsts, totals, each_pass{});
    } else {
      const int first = get<Looped>(tile) * looped_share;
      HEDDLE_DETAIL_UNROLL_BY(1)
      for (int i = first; i < lesser(first + looped_share, looped_count); ++i) {
        block.barrier();
        run_levels<0>(block, flat_with(tile, put<Looped>(i)), firsts, totals, each_pass{});
      }
    }
    (nth<E>(epilogues).settle(block, tile, block.shared() + spare<E>, nth<E>(totals)), ...);
  }

  template <int Level, class Block, class Tile, class Totals, std::size_t... P>
  HEDDLE_DETAIL_DEVICE void run_levels(const Block& block, const Tile& tile, const origins& firsts,
                                       Totals& totals, std::index_sequence<P...> each) const {
    (run_pass<P, Level>(block, tile, firsts, totals), ...);
    if constexpr (Level + 1 < levels) {
      if constexpr (((nth_type<P, passes>::level == Level) || ...)) block.barrier();
      run_levels<Level + 1>(block, tile, firsts, totals, each);
    }
  }

  template <int Pass, int Level, class Block, class Tile, class Totals>
  HEDDLE_DETAIL_DEVICE void run_pass([[maybe_unused]] const Block& block,
                                     [[maybe_unused]] const Tile& tile,
                                     [[maybe_unused]] const origins& firsts,
                                     [[maybe_unused]] Totals& totals) const {
    if constexpr (nth_type<Pass, passes>::level == Level) {
      chain_pass_of<Chain, Epilogues, Plane, Planes, Pass> pass{
          stages, epilogues, {block.shared(), firsts, &sources}, bounds[Pass]};
      pass.run(tile, channels, static_cast<int>(block.thread()), totals);
    }
  }
};

}  // namespace heddle::detail
