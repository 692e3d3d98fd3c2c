// Hands each tile of a long row the sum of all before it, in one launch and in a fixed order.
//
// Tiles are the leaves of a tree in which a node has 32 children. Each node's sum is published
// once, by its last tile. What lies before a tile is the sum of the earlier siblings of it and of
// each of its ancestors. So no tile waits for a chain of others, and the order does not depend on
// timing. Blocks draw their tiles' numbers from a counter, so whatever one waits for has been
// started.
#pragma once

#include <heddle/core/words.hpp>
#include <heddle/gpu/tile/all_reduce.hpp>
#include <heddle/gpu/tile/atomic.hpp>
#include <heddle/nodes/reduction.hpp>

namespace heddle::detail {

template <class Total>
struct tile_links {
  /// A word has 32 bits of a sum, and above them a 1 once it is there.
  static constexpr int words_each = sizeof(Total) / 4;

  std::uint64_t* words = nullptr;  // the counter, and then the rows' trees; all start as 0
  int tiles = 1;                   // of a row

  [[nodiscard]] HEDDLE_DETAIL_INLINE index row_nodes() const {
    index nodes = 0;
    for (int level = tiles; level > 0; level /= warp_size) nodes += level;
    return nodes;
  }

  [[nodiscard]] index word_count(index rows) const { return 1 + (rows * row_nodes() * words_each); }

  /// All threads of the block call this and `sum_before`, with 8 bytes of shared memory for each.
  template <class Block>
  HEDDLE_DETAIL_DEVICE int draw(const Block& block, unsigned char* memory) const {
    int& number = *reinterpret_cast<int*>(memory);
    if (block.thread() == 0) number = static_cast<int>(atomic_add(words, std::uint64_t{1}));
    block.barrier();
    return number;
  }

  template <class Block>
  HEDDLE_DETAIL_DEVICE Total sum_before(const Block& block, int row, int tile, Total own,
                                        unsigned char* memory) const {
    const auto thread = static_cast<int>(block.thread());
    volatile std::uint64_t* level = words + 1 + (row * row_nodes() * words_each);
    Total before = 0;
    bool publishes = thread == 0;
    HEDDLE_DETAIL_UNROLL_BY(1)
    for (int nodes = tiles;; tile /= warp_size, nodes /= warp_size) {
      if (publishes) publish(level + (index{tile} * words_each), own);
      if (tile == 0) break;
      const int earlier = tile % warp_size;
      pack<Total, 1> siblings{};
      if (thread < earlier)
        siblings.values[0] = await(level + (index{tile - earlier + thread} * words_each));
      siblings = warp_all_reduce(block, 1, warp_size, siblings, summing{});
      before = wrapping_sum(before, siblings.values[0]);
      own = wrapping_sum(siblings.values[0], own);
      publishes = publishes && earlier == warp_size - 1;
      level += index{nodes} * words_each;
    }
    Total& shared = *reinterpret_cast<Total*>(memory);
    if (thread == 0) shared = before;
    block.barrier();
    return shared;
  }

 private:
  static constexpr std::uint64_t is_there = std::uint64_t{1} << 32U;

  HEDDLE_DETAIL_DEVICE static void publish(volatile std::uint64_t* node, Total sum) {
    const std::uint64_t bits = same_bits<bits_of<Total>>(sum);
    HEDDLE_DETAIL_UNROLL
    for (unsigned i = 0; i < words_each; ++i) node[i] = is_there | ((bits >> (32 * i)) % is_there);
  }

  HEDDLE_DETAIL_DEVICE static Total await(const volatile std::uint64_t* node) {
    std::uint64_t bits = 0;
    HEDDLE_DETAIL_UNROLL
    for (unsigned i = 0; i < words_each; ++i) {
      std::uint64_t word = node[i];
      while (word < is_there) word = node[i];
      bits |= (word % is_there) << (32 * i);
    }
    return same_bits<Total>(static_cast<bits_of<Total>>(bits));
  }
};

}  // namespace heddle::detail
