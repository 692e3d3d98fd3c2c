// The kernels for running sums along the fastest axis. A team of threads has a row, and in each
// turn each member takes a few packs of it, sums them up alone, and learns what the others have.
#pragma once

#include <heddle/core/long_sum.hpp>
#include <heddle/geometry/scan.hpp>
#include <heddle/gpu/staged/scan/links.hpp>
#include <heddle/gpu/tile/scan.hpp>
#include <heddle/gpu/tuning/scan.hpp>

namespace heddle::detail {

/// The packs of one turn.
template <class Scanning, int Count = scan_packs(sizeof(typename Scanning::total))>
struct scanned_packs {
  using total = typename Scanning::total;
  using sums = pack<total, Count>;
  static constexpr int count = Count;
  static constexpr int shared_bytes = sizeof(sums) * scan_threads / warp_size;

  pack<total, scan_lanes> values[Count];

  /// Makes each pack its running sums. Returns the team's sums of whole packs.
  template <class Block>
  HEDDLE_DETAIL_DEVICE team_sums<sums> scan(const Block& block, int members) {
    sums own;
    HEDDLE_DETAIL_UNROLL
    for (int k = 0; k < Count; ++k) {
      total so_far = 0;
      HEDDLE_DETAIL_UNROLL
      for (int i = 0; i < scan_lanes; ++i) {
        total& value = values[k].values[Scanning::in_turn(i, scan_lanes)];
        value = so_far = i == 0 ? value : wrapping_sum(so_far, value);
      }
      own.values[k] = so_far;
    }
    return team_scan(block, members, own, block.shared());
  }
};

template <class Scanning, char A>
struct row_scan_kernel {
  using total = typename Scanning::total;
  using packs = scanned_packs<Scanning>;
  using others = joined<axis<no_axis>, without<typename Scanning::names, axis<A>>>;
  static constexpr int most_threads = scan_threads;
  static constexpr int least_blocks = 3;
  static constexpr int shared_bytes = packs::shared_bytes + 16;

  Scanning s;
  grid<int, others::rank> rows;
  int team_bits;
  int turns;
  unsigned lead_mask;       // a row starts so many dead lanes early that its packs are aligned
  tile_links<total> links;  // if it has several tiles, each turn is one

  template <class Block>
  HEDDLE_DETAIL_DEVICE void operator()(const Block& block) const {
    const int members = 1 << team_bits;
    const auto thread = static_cast<int>(block.thread());
    const bool is_linked = links.tiles > 1;
    unsigned number = (block.index() << (scan_thread_bits - team_bits)) + (thread >> team_bits);
    int turn = 0;
    if (is_linked) {
      prefetch_tile(block.index(), thread);
      const int tile = links.draw(block, block.shared() + packs::shared_bytes);
      number = tile / turns;
      turn = tile % turns;
    }
    const bool wanted = number < static_cast<unsigned>(rows.count);
    const auto row =
        flat_with(point_at(others{}, rows.locate(wanted ? static_cast<int>(number) : 0)),
                  put<style_key>(vector_loads{}));
    const int lead = lead_of(row);
    const auto point_of = [&](int k) {
      const int own = (((turn * packs::count) + k) << team_bits) + (thread & (members - 1));
      const int place = s.in_turn(own, (turns * packs::count) << team_bits);
      return flat_with(row, put<A>(ramp<int, scan_lanes>{(place * scan_lanes) - lead}));
    };
    const auto live_of = [&](int k) {
      return both(wanted, within(get<A>(point_of(k)), s.template extent<A>()));
    };

    long_sum<total> carried;
    HEDDLE_DETAIL_UNROLL_BY(1)
    for (const int end = is_linked ? turn + 1 : turns; turn < end; ++turn) {
      packs mine;
      HEDDLE_DETAIL_UNROLL
      for (int k = 0; k < packs::count; ++k) mine.values[k] = s.terms_at(point_of(k), live_of(k));
      auto sums = mine.scan(block, members);
      total all = 0;
      HEDDLE_DETAIL_UNROLL
      for (int k = 0; k < packs::count; ++k) {
        sums.before.values[k] = wrapping_sum(all, sums.before.values[k]);
        all = wrapping_sum(all, sums.all.values[k]);
      }
      const total earlier = is_linked ? links.sum_before(block, static_cast<int>(number), turn, all,
                                                         block.shared() + packs::shared_bytes + 8)
                                      : carried.value();
      HEDDLE_DETAIL_UNROLL
      for (int k = 0; k < packs::count; ++k)
        s.store(point_of(k), live_of(k),
                added(added(mine.values[k], sums.before.values[k]), earlier));
      carried.add(all);
      carried.end_run();
    }
  }

  /// While a block waits for its number, it asks the cache for the terms of the tile that it or a
  /// neighbour will draw. Those of a tile further on would be gone again before their turn.
  HEDDLE_DETAIL_DEVICE void prefetch_tile(unsigned tile, int thread) const {
    constexpr int each = packs::count * scan_lanes;
    const int place =
        s.in_turn(static_cast<int>(tile % turns * scan_threads) + thread, turns * scan_threads);
    const ramp<int, 1> x{place * each};
    (void)s.terms_at(flat_with(point_at(others{}, rows.locate(static_cast<int>(tile / turns))),
                               put<A>(x), put<style_key>(prefetches{})),
                     within(x, s.template extent<A>()));
  }

  /// It goes by strides alone, so that the order of the sums does not depend on addresses.
  template <class Row>
  HEDDLE_DETAIL_DEVICE int lead_of(const Row& row) const {
    const auto start = s.end.output_point(flat_with(row, put<A>(0)), typename Scanning::names{});
    return static_cast<int>(static_cast<unsigned>(shared_offset(s.end.out.strides, start)) &
                            lead_mask);
  }
};

/// Sums along `Down` too. A team has a strip of rows, and takes a stretch of its columns at a time,
/// from top to bottom. `above` has for each strip the columns' sums up to its end.
template <class Scanning, char Down, char A, class Above>
struct image_scan_kernel {
  using total = typename Scanning::total;
  using packs = scanned_packs<Scanning, 4>;
  using others = joined<without<typename Scanning::names, axes<Down, A>>, axis<Down>>;
  static constexpr int most_threads = scan_threads;
  static constexpr int least_blocks = 3;
  /// Only a team that is a whole block has several turns. Two arrays take turns at the rows' sums.
  static constexpr int shared_bytes = packs::shared_bytes + (sizeof(total) * 2 * image_strip_rows);

  Scanning s;
  Above above;
  grid<int, others::rank> strips;
  int team_bits;
  int turns;

  template <class Block>
  HEDDLE_DETAIL_DEVICE void operator()(const Block& block) const {
    const int members = 1 << team_bits;
    const auto thread = static_cast<int>(block.thread());
    const unsigned number =
        (block.index() << (scan_thread_bits - team_bits)) + (thread >> team_bits);
    const bool wanted = number < static_cast<unsigned>(strips.count);
    const auto strip =
        flat_with(point_at(others{}, strips.locate(wanted ? static_cast<int>(number) : 0)),
                  put<style_key>(vector_loads{}));
    auto* const rows = reinterpret_cast<total*>(block.shared() + packs::shared_bytes);
    HEDDLE_DETAIL_UNROLL_BY(1)
    for (int turn = 0; turn < turns; ++turn) {
      const int own = (turn << team_bits) + (thread & (members - 1));
      const ramp<int, scan_lanes> x{s.in_turn(own, turns << team_bits) * scan_lanes};
      go_down(block, flat_with(strip, put<A>(x)), both(wanted, within(x, s.template extent<A>())),
              turn == 0 ? nullptr : rows + ((turn + 1) % 2 * index{image_strip_rows}),
              turn + 1 == turns ? nullptr : rows + (turn % 2 * index{image_strip_rows}));
      block.barrier();
    }
  }

  /// `left` has each row's sum before these columns, and `right` gets that after them.
  template <class Block, class Point>
  HEDDLE_DETAIL_DEVICE void go_down(const Block& block, const Point& strip, mask<scan_lanes> live,
                                    const total* left, total* right) const {
    const int height = s.template extent<Down>();
    const int top = get<Down>(strip) * image_strip_rows;
    auto columns = load(above.pointer, above.strides,
                        flat_with(strip, put<Down>(greater(get<Down>(strip) - 1, 0)),
                                  put<live_key>(both(top > 0, live))));
    HEDDLE_DETAIL_UNROLL_BY(1)
    for (int first = 0; first < lesser(height, image_strip_rows); first += packs::count) {
      const auto point_of = [&](int k) {
        return flat_with(strip, put<Down>(s.in_turn(top + first + k, height)));
      };
      const auto live_of = [&](int k) { return both(top + first + k < height, live); };
      packs mine;
      HEDDLE_DETAIL_UNROLL
      for (int k = 0; k < packs::count; ++k) mine.values[k] = s.terms_at(point_of(k), live_of(k));
      HEDDLE_DETAIL_UNROLL
      for (auto& row : mine.values) row = columns = added(columns, row);
      const auto sums = mine.scan(block, 1 << team_bits);
      HEDDLE_DETAIL_UNROLL
      for (int k = 0; k < packs::count; ++k) {
        const total earlier = left == nullptr ? 0 : left[first + k];
        if (right != nullptr && block.thread() == 0)
          right[first + k] = wrapping_sum(earlier, sums.all.values[k]);
        s.store(point_of(k), live_of(k),
                added(mine.values[k], wrapping_sum(earlier, sums.before.values[k])));
      }
    }
  }
};

}  // namespace heddle::detail
