// What a chain's kernel does with finished values: it stores them, reduces a tile of them, or folds
// the tiles of one axis.
#pragma once

#include <heddle/geometry/reduce.hpp>
#include <heddle/gpu/staged/chain/tiles.hpp>
#include <heddle/gpu/tile/all_reduce.hpp>
#include <heddle/gpu/tuning/chain.hpp>
#include <heddle/plan/chain/task.hpp>

namespace heddle::detail {

template <class Out, class Values, int Pass>
struct stored_epilogue {
  using values_type = Values;
  using total = bool;  // it has none
  static constexpr int pass = Pass;
  static constexpr int shared_bytes = 0;
  Values values;
  Out out;

  HEDDLE_DETAIL_INLINE static total start(const auto&, plane_point, unsigned char*) {
    return false;
  }

  template <class Point, class Lanes>
  HEDDLE_DETAIL_INLINE void take(const Point& p, const Lanes& finished, total) const {
    destination_at(out, p).store(finished);
  }

  template <class Block, class Tile>
  HEDDLE_DETAIL_DEVICE void settle(const Block&, const Tile&, unsigned char*, total) const {}
};

/// `Partials` has an element for each tile.
template <class Partials, class Values, class Operation, int Pass>
struct reduced_epilogue {
  using values_type = Values;
  using total = typename Partials::value_type;
  static constexpr int pass = Pass;
  static constexpr int shared_bytes = reduction_bytes;
  Values values;
  Partials partials;

  HEDDLE_DETAIL_INLINE static total start(const auto&, plane_point, unsigned char*) {
    return Operation::template neutral<total>();
  }

  template <class Point, class Lanes>
  HEDDLE_DETAIL_INLINE static void take(const Point& p, const Lanes& finished, total& so_far) {
    const auto terms =
        keep(get<live_key>(p),
             lanewise([](auto x, bool) { return convert<total>(x); }, finished, get<live_key>(p)),
             Operation::template neutral<total>());
    HEDDLE_DETAIL_UNROLL
    for (const total& term : terms.values) so_far = Operation{}(so_far, term);
  }

  /// Combines the totals of a block's threads, in a fixed order.
  template <class Block, class Tile>
  HEDDLE_DETAIL_DEVICE void settle(const Block& block, const Tile& tile, unsigned char* shared,
                                   total mine) const {
    constexpr team_layout everyone{0, chain_thread_bits};
    mine = all_reduce(block, everyone, pack<total, 1>{mine}, Operation{}, shared).values[0];
    if (block.thread() == 0) partials.pointer[shared_offset(partials.strides, tile)] = mine;
  }
};

/// `Partials` has an element for each output of each share. Until then the totals of a tile lie in
/// shared memory, where each has one owner.
template <class Partials, class Values, class Operation, int Pass, int Rows, int Columns>
struct folded_epilogue {
  using values_type = Values;
  using value = typename Partials::value_type;
  static constexpr int pass = Pass;
  static constexpr int pitch = Columns | 1;
  static constexpr int shared_bytes = next_multiple(Rows * pitch * int{sizeof(value)}, 8);
  Values values;
  Partials partials;

  struct total {
    value* cells;
    plane_point corner;
  };

  template <class Block>
  HEDDLE_DETAIL_DEVICE static total start(const Block& block, plane_point corner,
                                          unsigned char* shared) {
    auto* const cells = reinterpret_cast<value*>(shared);
    HEDDLE_DETAIL_UNROLL_BY(1)
    for (auto i = static_cast<int>(block.thread()); i < Rows * pitch; i += chain_threads)
      cells[i] = Operation::template neutral<value>();
    return {cells, corner};
  }

  template <class Point, class Lanes>
  HEDDLE_DETAIL_INLINE static void take(const Point& p, const Lanes& finished, const total& own) {
    const auto live = get<live_key>(p);
    constexpr int step = is_ramp<slot_type<'w', Point>> ? 1 : pitch;
    const int first =
        ((lane(get<'h'>(p), 0) - own.corner.y) * pitch) + (lane(get<'w'>(p), 0) - own.corner.x);
    const auto add = [&](const auto& wanted) {
      HEDDLE_DETAIL_UNROLL
      for (int i = 0; i < lanes_of<decltype(get<live_key>(p))>; ++i) {
        if (!lane(wanted, i)) continue;
        value& cell = own.cells[first + (i * step)];
        cell = Operation{}(cell, convert<value>(lane(finished, i)));
      }
    };
    all(live) ? add(always{}) : add(live);
  }

  template <class Block, class Tile>
  HEDDLE_DETAIL_DEVICE void settle(const Block& block, const Tile& tile, unsigned char*,
                                   const total& own) const {
    block.barrier();
    HEDDLE_DETAIL_UNROLL_BY(1)
    for (unsigned i = block.thread(); i < Rows * Columns; i += chain_threads) {
      const auto y = static_cast<int>(i / Columns);
      const auto x = static_cast<int>(i % Columns);
      const auto p = flat_with(tile, put<'h'>(own.corner.y + y), put<'w'>(own.corner.x + x));
      if (get<'h'>(p) < at<'h'>(partials.shape) && get<'w'>(p) < at<'w'>(partials.shape))
        partials.pointer[shared_offset(partials.strides, p)] = own.cells[(y * pitch) + x];
    }
  }
};

/// The axis that an epilogue folds while it keeps h and w, or `no_axis`.
template <class Epilogue>
constexpr char looped_axis() {
  if constexpr (Epilogue::reduces) {
    using summed = typename anchor_type<typename Epilogue::task_type>::policy_type::summed;
    if (!has<summed, 'h'>) return last_letter<summed>;
  }
  return no_axis;
}

/// `partials` has room for the partial results, which have these extents.
template <class Chain, class Task, int Pass, class Extents>
auto kernel_epilogue(const chain_epilogue<Task, Pass>& work,
                     [[maybe_unused]] const Extents& extents, [[maybe_unused]] void* partials) {
  if constexpr (chain_epilogue<Task, Pass>::reduces) {
    using anchor = anchor_type<Task>;
    using operation = typename anchor::policy_type::operation;
    using terms = child_type<anchor, 0>;
    auto view = packed_view("run", static_cast<total_type<anchor>*>(partials), extents);
    using type = std::conditional_t<
        looped_axis<chain_epilogue<Task, Pass>>() == no_axis,
        reduced_epilogue<decltype(view), terms, operation, Pass>,
        folded_epilogue<decltype(view), terms, operation, Pass, Chain::rows, Chain::columns>>;
    return type{nth<0>(anchor_of(work).children), view};
  } else {
    return stored_epilogue<typename Task::out_type, typename Task::tree_type, Pass>{work.tree,
                                                                                    work.out};
  }
}

}  // namespace heddle::detail
