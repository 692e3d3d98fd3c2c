// The transpose schedule, for tasks with an input whose fastest axis, `across`, is not the
// output's, `inner`.
//
// A block owns a tile of those two axes, whose shape is chosen at run time so that a short axis
// wastes little of it. First neighbouring threads take neighbours along `across`, and each
// evaluates a pack along `inner`: every load is coalesced at any alignment, and the pack goes to
// shared memory whole. Then neighbouring threads take neighbours along `inner`, apply the consumer,
// and store.
//
// If the output's rows start anywhere, the tile is skewed: it loads one pack more than it stores,
// and each row stores the aligned packs among those.
//
// Planes that would leave most of a tile empty get none. A thread then takes one pack straight to
// its place, and a block's few planes stay in the first-level cache.
#pragma once

#include <heddle/core/access.hpp>
#include <heddle/geometry/stage.hpp>
#include <heddle/gpu/tuning/map.hpp>
#include <heddle/nodes/elementwise.hpp>
#include <heddle/plan/report.hpp>

namespace heddle::detail {

/// Leaves to the consumer those operands that already lie along `Inner`.
template <char Inner>
struct transposed_path {
  template <class Node>
  static constexpr int child() {
    int found = -1;
    int count = 0;
    for_each_ordinal<Node::arity>([&]<int I>(ordinal<I>) {
      if (prefers<child_type<Node, I>, Inner>.across != '\0') {
        found = I;
        ++count;
      }
    });
    const bool separable = Node::what == kind::elementwise && !is_sharing<Node>;
    return separable && prefers<Node, Inner>.along && count == 1 ? found : -1;
  }
};

template <class Out, class Staged, class Consumer, char Across>
struct transpose_kernel {
  using staged_type = typename Staged::value_type;
  static constexpr char inner = inner_axis<Out>;
  static constexpr char across = Across;
  using order =
      joined<without<typename Out::shape_type::names, axes<across, inner>>, axes<across, inner>>;

  static constexpr int lanes = lesser<int>(vector_bytes / sizeof(staged_type), 8);
  using unit = words<staged_type, lanes>;
  static constexpr int most_threads = transpose_threads;
  static constexpr int least_blocks = 1;
  static constexpr int items = transpose_items;
  static constexpr int batch = prefers<Staged, inner>.loads <= 2 ? items : 1;  // loaded at once

  Out out;
  Staged staged;
  Consumer consumer;
  grid<int, order::rank> tiles;
  transpose_tile tile;
  int across_extent;
  int inner_extent;

  template <class Block>
  HEDDLE_DETAIL_DEVICE void operator()(const Block& block) const {
    if (tile.is_single()) return move_pack((block.index() * most_threads) + block.thread());
    auto digits = tiles.locate(static_cast<int>(block.index()));
    digits.values[order::rank - 2] <<= tile.across_bits;
    int& first = digits.values[order::rank - 1];
    first = ((first * tile.stored_packs()) - tile.skew) * lanes;
    const auto corner = point_at(order{}, digits);
    auto* shared = reinterpret_cast<staged_type*>(block.shared());
    const auto thread = static_cast<int>(block.thread());
    load_tile(corner, shared, thread);
    block.barrier();
    store_tile(corner, shared, thread);
  }

  HEDDLE_DETAIL_DEVICE void move_pack(unsigned number) const {
    if (number >= static_cast<unsigned>(tiles.count)) return;
    auto digits = tiles.locate(static_cast<int>(number));
    digits.values[order::rank - 1] *= lanes;
    const auto corner = point_at(order{}, digits);
    const auto p = moved(corner, 0, 0);
    store_pack(p, filled<lanes>(evaluate(staged, p)));
  }

  template <class Point, class Values>
  HEDDLE_DETAIL_DEVICE void store_pack(const Point& p, const Values& values) const {
    const auto q = with(p, put<staged_key>(values), put<style_key>(vector_loads{}));
    destination_at(out, q).store(evaluate(consumer, q));
  }

  /// `corner` moved by a along `across` and by i along `inner`.
  template <class Corner>
  HEDDLE_DETAIL_DEVICE auto moved(const Corner& corner, int a, int i) const {
    const int y = get<across>(corner) + a;
    const ramp<int, lanes> x{get<inner>(corner) + i};
    return with(corner, put<across>(y), put<inner>(x),
                put<live_key>(both(within(y, across_extent), within(x, inner_extent))));
  }

  template <class Corner>
  HEDDLE_DETAIL_DEVICE void load_tile(const Corner& corner, staged_type* shared, int thread) const {
    HEDDLE_DETAIL_UNROLL_BY(1)
    for (int first = 0; first < items; first += batch) {
      unit units[batch];
      int places[batch];
      HEDDLE_DETAIL_UNROLL
      for (int k = 0; k < batch; ++k) {
        const int item = thread + ((first + k) * most_threads);
        const int a = item & ((1 << tile.across_bits) - 1);
        const int i = item >> tile.across_bits;
        places[k] = ((a * tile.pitch()) + i) * lanes;
        units[k] = unit::from(evaluate(staged, moved(corner, a, i * lanes)));
      }
      HEDDLE_DETAIL_UNROLL
      for (int k = 0; k < batch; ++k)
        units[k].template store<memory_space::shared>(shared + places[k]);
    }
  }

  template <class Corner>
  HEDDLE_DETAIL_DEVICE void store_tile(const Corner& corner, const staged_type* shared,
                                       int thread) const {
    HEDDLE_DETAIL_UNROLL
    for (int k = 0; k < items; ++k) {
      const int item = thread + (k * most_threads);
      const int a = item >> tile.pack_bits;
      int x = (item & ((1 << tile.pack_bits) - 1)) * lanes;
      const staged_type* row = shared + (a * tile.pitch() * lanes);
      unit value;
      if (tile.skew == 0) {
        value = unit::load(row + x);
      } else {
        if (x == 0) continue;
        x -= misalignment<inner>(out, moved(corner, a, 0), lanes - 1);
        value = unit::load_unaligned(row, x);
      }
      store_pack(moved(corner, a, x), value.unpack());
    }
  }
};

template <class Task>
struct transpose_schedule {
  using out_type = typename Task::out_type;
  using tree_type = typename Task::tree_type;
  static constexpr char inner = inner_axis<out_type>;
  static constexpr char across = prefers<tree_type, inner>.across;
  using path = transposed_path<inner>;
  using kernel =
      transpose_kernel<out_type,
                       std::remove_cvref_t<decltype(staged_part<path>(std::declval<tree_type>()))>,
                       decltype(consumer_part<path>(std::declval<tree_type>())), across>;
  using index_type = int;
  static constexpr int lanes = kernel::lanes;

  static auto folded_domain(const Task& work) {
    auto domain = domain_of<typename kernel::order>(work.out);
    fold_into<inner, across>(domain, most_extent, memory_node(work.out), work.tree);
    fold_into<across, inner>(domain, most_extent, memory_node(work.out), work.tree);
    return domain;
  }

  template <class Domain>
  static transpose_tile tile_for(const Task& work, const Domain& domain) {
    const bool may_align = at<inner>(work.out.strides) == 1;
    return choose_transpose(at<across>(domain), at<inner>(domain), lanes,
                            !may_align || rows_aligned<inner>(work.out, domain, lanes));
  }

  static void describe(const Task& work, plan::step& step) {
    const transpose_tile tile = tile_for(work, folded_domain(work));
    step.schedule = "transpose";
    step.tile = text(1 << tile.across_bits, "x", lanes * tile.stored_packs());
  }

  template <class Launch>
  static void for_each_launch(const Task& work, void*, index most_items, const Launch& launch) {
    const auto domain = folded_domain(work);
    const transpose_tile tile = tile_for(work, domain);
    auto box = domain;
    box.values[box.rank - 2] = ceil_div(at<across>(domain), index{1} << tile.across_bits);
    box.values[box.rank - 1] =
        ceil_div(at<inner>(domain) + (tile.skew * (lanes - 1)), lanes * tile.stored_packs());
    const std::size_t shared_bytes = (sizeof(typename kernel::unit) * tile.pitch())
                                     << tile.across_bits;
    for_each_grid<int>(box, most_items, [&](const auto& tiles) {
      launch(
          kernel{work.out, staged_part<path>(work.tree), consumer_part<path>(work.tree), tiles,
                 tile, static_cast<int>(at<across>(domain)), static_cast<int>(at<inner>(domain))},
          tile.is_single() ? thread_each(tiles.count, kernel::most_threads)
                           : launch_shape{static_cast<unsigned>(tiles.count), kernel::most_threads,
                                          shared_bytes});
    });
  }
};

}  // namespace heddle::detail
