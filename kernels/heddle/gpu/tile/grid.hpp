// How a kernel's work items are numbered, and what a schedule hands to a launch.
#pragma once

#include <bit>
#include <cstddef>
#include <heddle/core/box.hpp>
#include <heddle/core/point.hpp>

namespace heddle::detail {

inline constexpr int warp_size = 32;
inline constexpr int cache_line_bytes = 128;

/// The work is shared out as for an H100, on every device.
inline constexpr int planned_multiprocessors = 132;

/// The shared memory that a block gets on every architecture without asking for more.
inline constexpr std::size_t most_shared_bytes = std::size_t{48} << 10U;

/// The shared memory that a block can ask for on every supported GPU.
inline constexpr int least_shared_limit = 64 << 10U;

/// The longest axis of a kernel with 32-bit coordinates. It leaves room for padding and halos.
inline constexpr index most_extent = index{1} << 30;

struct launch_shape {
  unsigned blocks;
  unsigned threads;
  std::size_t shared_bytes;
  int shared_limit = 0;  // the device's, if this kernel may ever go past `most_shared_bytes`
};

/// Blocks of so many threads, without shared memory, and enough for a thread for each item.
inline launch_shape thread_each(index items, int threads) {
  return {static_cast<unsigned>(ceil_div<index>(items, threads)), static_cast<unsigned>(threads),
          0};
}

/// The part of a schedule's work that one launch does.
template <class Index, int Rank>
struct grid : numbered_box<Rank> {
  Index origin[Rank] = {};

  [[nodiscard]] HEDDLE_DETAIL_INLINE pack<Index, Rank> locate(int item) const {
    const pack<int, Rank> digits = this->decode(item);
    pack<Index, Rank> result;
    HEDDLE_DETAIL_UNROLL
    for (int i = 0; i < Rank; ++i) result.values[i] = origin[i] + digits.values[i];
    return result;
  }
};

/// `f(grid)` for boxes of at most `most` points that together make `box`: as a rule, just one.
template <class Index, class Box, class F>
void for_each_grid(const Box& box, index most, const F& f) {
  constexpr int rank = Box::rank;
  // The axes after `split` are whole in every grid, and those before it have extent 1.
  grid<Index, rank> part;
  int split = rank - 1;
  index whole = 1;
  for (; split > 0 && box.values[split] <= most / whole; --split) {
    part.extents[split] = divisor<>(box.values[split]);
    whole *= box.values[split];
  }
  const index stretch = most / whole;
  index here[rank] = {};
  while (here[0] < box.values[0]) {
    const index length = lesser(stretch, box.values[split] - here[split]);
    for (int i = 0; i < rank; ++i) part.origin[i] = static_cast<Index>(here[i]);
    part.extents[split] = divisor<>(length);
    part.count = static_cast<int>(whole * length);
    f(part);
    here[split] += length;
    for (int i = split; i > 0 && here[i] == box.values[i]; --i) {
      here[i] = 0;
      ++here[i - 1];
    }
  }
}

/// The same for the terms of a sum. If there are none, `f` gets one grid without points, since the
/// outputs must still be written.
template <class Box, class F>
void for_each_term_grid(const Box& terms, index most, const F& f) {
  if (!is_empty(terms)) return for_each_grid<int>(terms, most, f);
  grid<int, Box::rank> none;
  none.count = 0;
  f(none);
}

/// For a kernel that has an `order` and each tile's `extent<A>()`: how many tiles the outputs have
/// along each axis, and where one of them starts.
template <class Kernel, class Outputs>
auto tile_counts(const Kernel& k, const Outputs& outputs) {
  return tabulate(typename Kernel::order{}, [&]<char A>(axis<A>) {
    return outputs.template tile_count<A>(k.template extent<A>());
  });
}

template <class Kernel, class Outputs, class Digits, char... A>
HEDDLE_DETAIL_DEVICE auto tile_corner(const Kernel& k, const Outputs& outputs, const Digits& digits,
                                      axes<A...>) {
  return make_point<int>(put<A>(outputs.template tile_start<A>(
      digits.values[position<axes<A...>, A>], k.template extent<A>()))...);
}

/// The bits of the least power of two that is at least `count`.
constexpr int bits_for(index count) {
  return static_cast<int>(std::bit_width(static_cast<std::uint64_t>(greater<index>(count, 1) - 1)));
}

/// `count` in equal parts of at most `most`, each a multiple of `unit` unless there is only one.
inline int even_share(index count, int most, int unit = 1) {
  if (count <= most) return static_cast<int>(count);
  return lesser(next_multiple(static_cast<int>(ceil_div(count, ceil_div(count, most))), unit),
                most);
}

/// Whether every row of a view, along `Inner`, starts on a boundary of `lanes` elements.
template <char Inner, class View, class Domain>
bool rows_aligned(const View& v, const Domain& domain, int lanes) {
  bool aligned = reinterpret_cast<std::uintptr_t>(v.pointer) % (sizeof(*v.pointer) * lanes) == 0;
  for_each_axis(without<typename View::shape_type::names, axis<Inner>>{}, [&]<char A>(axis<A>) {
    aligned = aligned && (at_or<A>(domain, 1) == 1 || at<A>(v.strides) % lanes == 0);
  });
  return aligned;
}

}  // namespace heddle::detail
