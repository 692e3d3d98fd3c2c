// How entries are sorted, and how integers are scattered. The numbers suit an H100.
#pragma once

#include <heddle/geometry/layout.hpp>
#include <heddle/gpu/tile/grid.hpp>

namespace heddle::detail {

/// To compare all pairs of a row takes less than the radix sort's passes if it is short, and less
/// than that sort's launches if all pairs are few.
constexpr bool ranks_by_counting(index rows, index length) {
  return length <= 256 || rows * length * length <= index{1} << 27;
}

/// CUB takes a pass for each so many bits.
inline constexpr int radix_bits = 8;

/// For each output to pass over the entries of 15 other keys takes less than one of those passes.
inline int loose_key_bits(int count, int key_bits) {
  const int left = key_bits % radix_bits;
  return ranks_by_counting(1, count) || left > 4 || left == key_bits ? 0 : left;
}

/// Enough threads share each few entries to fill the card, while each has some to compare them
/// with.
inline int ranking_team_bits(index items, index length) {
  constexpr index wanted_threads = 1 << 17;
  return lesser(lesser(bits_for(wanted_threads / items), bits_for(length / 16)), 7);
}

/// A thread makes or compares so many entries, whose loads wait together.
inline constexpr int entries_each = 4;

/// Whether these sums of entries have taps in a plane, and few channels. With many, the bundle
/// kernel spreads the work of an entry over more than fit the cell kernel's registers.
template <class Sums, class ChannelShape>
constexpr bool suits_cells() {
  constexpr index channels = static_stride<ChannelShape>(-1);
  return Sums::policy_type::tapped::rank == 2 && channels != dynamic && channels <= most_channels &&
         sizeof(typename Sums::value_type) == 4;
}

/// The rows of cells in a block, each of which is a warp's.
constexpr int cell_rows(int taps) { return 4 * taps; }

inline constexpr int binning_threads = 512;
inline constexpr int binning_words = 12288 - 64;  // of shared memory
inline constexpr int binning_blocks = planned_multiprocessors * 4;

/// A block has the bins of one slice in shared memory, and there are `copies` of each, so that the
/// threads of a warp meet in no bank.
struct binning_config {
  int slices;
  int bins;  // of a slice
  int copy_bits;
  index splits;  // of a list's terms among blocks

  /// One more bin counts what is dropped, which is quicker than a branch.
  [[nodiscard]] HEDDLE_DETAIL_INLINE int cells() const { return (bins + 1) << copy_bits; }

  /// Each slice reads all terms again, and each block clears and adds up all its bins.
  [[nodiscard]] bool pays(double terms) const {
    return slices <= 16 && terms >= 4.0 * greater(bins, 256);
  }
};

/// A bin has so many words.
inline binning_config choose_binning(index bins, int words, double lists, double terms) {
  binning_config c{};
  c.slices = static_cast<int>(greater<index>(ceil_div<index>(bins * words, binning_words), 1));
  c.bins = static_cast<int>(ceil_div<index>(bins, c.slices));
  const double most = greater(terms / (32.0 * binning_threads), 1.0);
  c.splits = convert<index>(std::floor(bounded(binning_blocks / (lists * c.slices), 1.0, most)));
  // A block's counts have 32 bits.
  c.splits = greater(c.splits, convert<index>(std::ceil(terms / 0x1p30)));
  const auto room = lesser<double>(binning_words, terms / static_cast<double>(c.splits) / 2);
  while (c.copy_bits < 5 && (c.bins * words) << (c.copy_bits + 1) <= room) ++c.copy_bits;
  return c;
}

}  // namespace heddle::detail
