// The transpose schedule, for tasks with an input whose fastest axis, `across`, is not the
// output's, `inner`.
//
// A block owns a tile of those two axes, whose shape is chosen at run time so that a short axis
// wastes little of it. First neighbouring threads take neighbours along `across`, and each
// evaluates a pack along `inner`: every load is coalesced at any alignment, and the pack goes to
// shared memory whole. Then neighbouring threads take neighbours along `inner`, apply the consumer,
// and store.
#pragma once

#include <heddle/core/access.hpp>
#include <heddle/gpu/grid.hpp>
#include <heddle/plan/explain.hpp>
#include <heddle/plan/layout.hpp>
#include <heddle/plan/stage.hpp>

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
    const bool separable =
        Node::what == kind::elementwise && !requires { requires Node::policy_type::shares; };
    return separable && prefers<Node, Inner>.along && count == 1 ? found : -1;
  }
};

/// A tile's sides are powers of two.
struct transpose_tile {
  int across_bits;
  int pack_bits;  // of the packs along `inner`

  /// The packs from one `across` to the next in shared memory: odd, so that banks do not conflict.
  [[nodiscard]] HEDDLE_DETAIL_INLINE int pitch() const { return (1 << pack_bits) | 1; }
};

template <class Out, class Staged, class Consumer, char Across>
struct transpose_kernel {
  using index_type = int;
  using staged_type = typename Staged::value_type;
  static constexpr char inner = inner_axis<Out>;
  static constexpr char across = Across;
  using order =
      joined<without<typename Out::shape_type::names, axes<across, inner>>, axes<across, inner>>;

  static constexpr int lanes = lesser<int>(vector_bytes / sizeof(staged_type), 8);
  using unit = words<staged_type, lanes>;
  static constexpr int most_threads = 256;
  static constexpr int least_blocks = TUNE(TR_BLOCKS, 1);
  static constexpr int items = TUNE(TR_ITEMS, 4);  // packs a thread
  static constexpr int tile_bits = std::bit_width(unsigned{most_threads * items}) - 1;

  Out out;
  Staged staged;
  Consumer consumer;
  grid<int, order::rank> tiles;
  transpose_tile tile;
  int across_extent;
  int inner_extent;
  bool aligned;  // whether the output's rows take whole packs

  template <class Block>
  HEDDLE_DETAIL_DEVICE void operator()(const Block& block) const {
    auto digits = tiles.decode(static_cast<int>(block.index()));
    digits.values[order::rank - 2] <<= tile.across_bits;
    digits.values[order::rank - 1] *= lanes << tile.pack_bits;
    const auto corner = point_at(order{}, digits);
    auto* shared = reinterpret_cast<staged_type*>(block.shared());
    const auto thread = static_cast<int>(block.thread());
    load_tile(corner, shared, thread);
    block.barrier();
    if (aligned) {
      store_packs(corner, shared, thread);
    } else {
      store_scalars(corner, shared, thread);
    }
  }

  /// `corner` moved by a along `across` and by i along `inner`.
  template <class Corner, class A, class I>
  HEDDLE_DETAIL_DEVICE auto moved(const Corner& corner, const A& a, const I& i) const {
    const auto y = shifted(a, get<across>(corner));
    const auto x = shifted(i, get<inner>(corner));
    return with(corner, put<across>(y), put<inner>(x),
                put<live_key>(both(within(y, across_extent), within(x, inner_extent))));
  }

  template <class Corner>
  HEDDLE_DETAIL_DEVICE void load_tile(const Corner& corner, staged_type* shared, int thread) const {
    constexpr int batch = loads_per_element<Staged>() <= 2 ? items : 1;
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
        units[k] = unit::from(evaluate(staged, moved(corner, a, ramp<int, lanes>{i * lanes})));
      }
      HEDDLE_DETAIL_UNROLL
      for (int k = 0; k < batch; ++k) units[k].store(shared + places[k]);
    }
  }

  template <class Point>
  HEDDLE_DETAIL_DEVICE void finish(const Point& p, const pack<staged_type, lanes>& value) const {
    const auto q = with(p, put<staged_key>(value), put<vector_key>(std::true_type{}));
    destination_at(out, q).store(evaluate(consumer, q));
  }

  template <class Corner>
  HEDDLE_DETAIL_DEVICE void store_packs(const Corner& corner, const staged_type* shared,
                                        int thread) const {
    HEDDLE_DETAIL_UNROLL
    for (int k = 0; k < items; ++k) {
      const int item = thread + (k * most_threads);
      const int i = item & ((1 << tile.pack_bits) - 1);
      const int a = item >> tile.pack_bits;
      finish(moved(corner, a, ramp<int, lanes>{i * lanes}),
             unit::load(shared + (((a * tile.pitch()) + i) * lanes)).unpack());
    }
  }

  /// Here a thread's lanes lie along `across`, so that each scalar store of a warp is contiguous.
  template <class Corner>
  HEDDLE_DETAIL_DEVICE void store_scalars(const Corner& corner, const staged_type* shared,
                                          int thread) const {
    constexpr int lane_bits = std::bit_width(unsigned{lanes}) - 1;
    const int inner_bits = tile.pack_bits + lane_bits;
    HEDDLE_DETAIL_UNROLL_BY(1)
    for (int item = thread; item < items * most_threads; item += most_threads) {
      const int i = item & ((1 << inner_bits) - 1);
      const int a = (item >> inner_bits) * lanes;
      pack<staged_type, lanes> value;
      HEDDLE_DETAIL_UNROLL
      for (int j = 0; j < lanes; ++j)
        value.values[j] = shared[((a + j) * tile.pitch() * lanes) + i];
      finish(moved(corner, ramp<int, lanes>{a}, i), value);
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
  static constexpr int lanes = kernel::lanes;

  static int bits_for(index count) {
    return static_cast<int>(std::bit_width(static_cast<std::uint64_t>(count - 1)));
  }

  static auto folded_domain(const Task& work) {
    auto domain = domain_of<typename kernel::order>(work.out);
    fold_into<inner, across>(work, domain, most_extent);
    fold_into<across, inner>(work, domain, most_extent);
    return domain;
  }

  template <class Domain>
  static bool takes_packs(const Task& work, const Domain& domain) {
    return rows_aligned<inner>(work.out, domain, lanes);
  }

  /// About square, unless one axis is shorter than that; then the other gets the rest.
  template <class Domain>
  static transpose_tile tile_for(const Task& work, const Domain& domain) {
    const int square = (kernel::tile_bits + bits_for(lanes) + TUNE(TR_SKEW, 0)) / 2;
    const int needed_packs = bits_for(ceil_div(at<inner>(domain), lanes));
    int across_bits = greater(square, kernel::tile_bits - needed_packs);
    across_bits = lesser(across_bits, bits_for(at<across>(domain)));
    if (!takes_packs(work, domain)) across_bits = greater(across_bits, bits_for(lanes));
    return {across_bits, kernel::tile_bits - across_bits};
  }

  static void describe(const Task& work, plan::step& step) {
    const transpose_tile tile = tile_for(work, folded_domain(work));
    step.schedule = "transpose";
    step.tile = text(1 << tile.across_bits, "x", lanes << tile.pack_bits);
  }

  template <class Launch>
  static void for_each_launch(const Task& work, index most_items, const Launch& launch) {
    const auto domain = folded_domain(work);
    const transpose_tile tile = tile_for(work, domain);
    auto box = domain;
    box.values[box.rank - 2] = ceil_div(at<across>(domain), index{1} << tile.across_bits);
    box.values[box.rank - 1] = ceil_div(at<inner>(domain), index{lanes} << tile.pack_bits);
    const std::size_t shared_bytes = (sizeof(typename kernel::unit) * tile.pitch())
                                     << tile.across_bits;
    for_each_grid<int>(box, most_items, [&](const auto& tiles) {
      launch(kernel{work.out, staged_part<path>(work.tree), consumer_part<path>(work.tree), tiles,
                    tile, static_cast<int>(at<across>(domain)), static_cast<int>(at<inner>(domain)),
                    takes_packs(work, domain)},
             launch_shape{static_cast<unsigned>(tiles.count), kernel::most_threads, shared_bytes});
    });
  }
};

}  // namespace heddle::detail
