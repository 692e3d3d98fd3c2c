// Chooses how the threads of the reduce kernels share the work. The numbers suit an H100. They are
// fixed, and not read from the device, so that sums have the same order everywhere.
#pragma once

#include <algorithm>
#include <bit>
#include <heddle/core/long_sum.hpp>
#include <heddle/geometry/reduce.hpp>
#include <heddle/gpu/tile/all_reduce.hpp>
#include <heddle/gpu/tuning/map.hpp>

namespace heddle::detail {

inline constexpr int reduce_threads = 256;

/// Enough to fill a large GPU twice over. With a quarter of them, splitting does not pay.
inline constexpr index wanted_reduce_blocks = 2048;

/// A thread loads `batch` packs of terms at a time.
struct reduce_blocking {
  int lanes;
  int batch;

  constexpr explicit reduce_blocking(const preference& wishes)
      : lanes(lesser(vector_bytes / greater(wishes.widest, 2), wishes.most_lanes)),
        batch(bounded(loads_in_flight / (lesser(lanes, 4) * greater(wishes.loads, 1)), 1, 4)) {}

 private:
  static constexpr int loads_in_flight = 16;
};

/// Whether some view lacks all of these axes.
template <class Node, class Axes>
inline constexpr bool has_view_without = false;
template <class Policy, class Value, class Shape, class... Children, class Axes>
inline constexpr bool has_view_without<node<Policy, Value, Shape, Children...>, Axes> =
    (in_memory<node<Policy, Value, Shape, Children...>> && Shape::rank > 0 &&
     !has_any<typename Shape::names, Axes>) ||
    (has_view_without<Children, Axes> || ...);

/// The one of these axes along which the pixels of a tree's views lie side by side, each with its
/// `Channel`s; or `no_axis`.
template <class Node, char Channel, class Axes>
consteval char find_pixel_axis() {
  char found = no_axis;
  for_each_axis(Axes{}, [&]<char A>(axis<A>) {
    constexpr index extent = static_at<typename Node::shape_type, A>;
    constexpr preference wishes = prefers<Node, A>;
    if (wishes.across == Channel && wishes.pixels_across == '\0' &&
        (extent == dynamic || extent >= warp_size))
      found = A;
  });
  return found;
}

/// Terms are *interleaved* if the outputs are the few channels of pixels, which do not fill
/// vectors. A thread then takes several pixels at a time, and has a total for each channel.
///
/// Terms are *paired* if they join each output's own values with each of another operand's, and
/// take a short reduction for that, as the distances between two clouds of points do. A thread then
/// has several outputs, with all their planes, and keeps their values in registers.
template <class Epilogue, class Anchor>
struct reduce_layout {
  using terms = child_type<Anchor, 0>;
  using names = typename Anchor::names;
  using usual = reduce_axes<Anchor>;
  /// A consumer may have narrowed them.
  static constexpr char found = few_planes<typename Anchor::shape_type, names>;
  static constexpr bool has_all_planes =
      static_value<decltype(std::declval<Epilogue>().template count<found>())> ==
      static_at<typename Anchor::shape_type, found>;
  static constexpr char few = has_all_planes ? found : no_plane;
  static constexpr char along = last_letter<joined<axis<no_axis>, without<names, axis<few>>>>;
  static constexpr bool paired = !has_filter<Anchor> && along != no_axis &&
                                 prefers<terms, along>.blends &&
                                 (usual::inner == few || !prefers<terms, usual::inner>.along) &&
                                 has_view_without<terms, typename usual::summed>;
  static constexpr char pixels = find_pixel_axis<terms, few, typename usual::summed>();
  static constexpr bool interleaved =
      !has_filter<Anchor> && !paired && usual::inner == few && pixels != no_axis &&
      static_at<typename Anchor::shape_type, few> * prefers<terms, few>.widest % vector_bytes != 0;
  static constexpr char plane = paired || interleaved ? few : no_plane;
  static constexpr int planes =
      plane == no_plane ? 1 : static_cast<int>(static_at<typename Anchor::shape_type, plane>);
  static constexpr char unpaired = interleaved ? pixels : usual::inner;
  using roles = reduce_axes<Anchor, paired ? along : unpaired>;
};

/// Terms or outputs are counted in packs.
struct reduce_problem {
  index terms;
  index outputs;
  bool sums_lanes;
  bool may_split;
  int planes = 1;  // of a pack of outputs
};

struct reduce_config {
  int team_bits = 0;
  index splits = 1;  // the blocks that share an output
};

inline reduce_config choose_reduce(const reduce_problem& problem) {
  // The packs of terms that repay a thread, and a thread of another block.
  constexpr index least_terms = 8;
  constexpr index least_split_terms = 16;
  // More in one thread would leave too few blocks to balance.
  constexpr index most_terms = 1024;
  // With more, the total of a thread's runs would drift.
  constexpr index most_accurate_terms = index{most_run_terms} * 64;
  const auto power_for = [](index count) {
    return static_cast<index>(std::bit_ceil(static_cast<std::uint64_t>(count)));
  };

  auto team = lesser<index>(ceil_div(problem.terms, least_terms), reduce_threads);
  if (!problem.sums_lanes) {
    // Members only make up for a lack of outputs. A warp should span a row of those, or where there
    // are no splits to make up for it too, a sector.
    const index row = power_for(lesser<index>(problem.outputs, problem.may_split ? warp_size : 2));
    team = std::min({team, reduce_threads / row,
                     ceil_div(wanted_reduce_blocks * reduce_threads / 2, problem.outputs)});
  }
  team = power_for(team);
  reduce_config config{std::countr_zero(static_cast<unsigned>(team))};
  if (!problem.may_split) return config;

  const index blocks = ceil_div(problem.outputs * team, reduce_threads);
  const index each = ceil_div(problem.terms, team);
  if (blocks < wanted_reduce_blocks / 4)
    config.splits = bounded<index>(each / least_split_terms, 1, wanted_reduce_blocks / blocks);
  // This bounds the workspace for partial results.
  const index most_blocks = 8 * wanted_reduce_blocks / problem.planes;
  const index for_balance = lesser(ceil_div(each, most_terms), most_blocks / blocks);
  config.splits = std::max({config.splits, for_balance, ceil_div(each, most_accurate_terms)});
  return config;
}

inline constexpr int sparse_sum_threads = 128;
inline constexpr int least_sparse_sum_blocks = 4;
inline constexpr int sparse_sum_lanes = 4;

/// Enough to fill the card, but their totals take at most 12 MB.
inline index sparse_sum_splits(double terms, double outputs, index planes) {
  constexpr double wanted_threads = planned_multiprocessors * 2048;
  constexpr double most_totals = 3 << 19U;
  constexpr double least_terms = 64;
  const double each = greater(outputs, 1.0);
  const double wanted = wanted_threads * sparse_sum_lanes * static_cast<double>(planes) / each;
  return static_cast<index>(
      greater(std::min({wanted, most_totals / each, terms / least_terms, 1024.0}), 1.0));
}

/// The teams that add up so many of a block's sums, all at once if they can.
inline team_layout teams_for_sums(int sums, int threads) {
  const auto members = static_cast<unsigned>(bounded(threads / sums, 1, warp_size));
  return {0, std::countr_zero(std::bit_floor(members))};
}

/// The tiles that a block of a filter's gradient takes, if so many blocks go through each. Many
/// blocks leave little of the GPU idle at the end, and each needs a few tiles to repay its sums.
inline index tiles_in_split(index tiles, index blocks, index most) {
  return bounded<index>(ceil_div(tiles, ceil_div(wanted_reduce_blocks, blocks)), 2, most);
}

}  // namespace heddle::detail
