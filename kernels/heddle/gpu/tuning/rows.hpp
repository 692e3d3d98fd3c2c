// Chooses how the threads of the row kernel share the work. The numbers suit an H100. They are
// fixed, and not read from the device, so that sums have the same order everywhere.
#pragma once

#include <bit>
#include <heddle/core/words.hpp>
#include <heddle/gpu/tile/all_reduce.hpp>
#include <numeric>

namespace heddle::detail {

inline constexpr int most_row_threads = 512;

/// The packs that a thread adds up before it carries their sum into a total.
inline constexpr int most_row_run = 64;

/// Of `least_shared_limit`, for sources and accumulators. The rest is for the all-reduce.
inline constexpr int least_row_room = least_shared_limit * 13 / 16;

inline constexpr index most_accumulator_bytes = 32 << 10U;

/// A short line of constant length, such as the channels of one group, is better off in narrower
/// packs that are whole and aligned.
constexpr int lanes_for_line(index length, int usual, int element_bytes) {
  if (length == dynamic || length > index{4} * usual) return usual;
  const auto whole = static_cast<int>(std::gcd(length, usual));
  return whole > 1 && whole * element_bytes >= 4 ? whole : usual;
}

/// With more folds, as in the gradients of a norm, a row's totals outweigh its elements.
inline constexpr int most_light_folds = 4;

/// Each lane across rows has totals of its own, and eight lanes of many folds would spill.
constexpr int most_row_lanes(bool along_row, int folds) {
  return along_row || folds <= most_light_folds ? vector_bytes : 4;
}

/// How a row of constant length lies in its team's registers, if `packs` is not 0.
struct held_row {
  int team_bits = 0;
  int thread_bits = 0;
  int packs = 0;  // of each member

  [[nodiscard]] constexpr int least_blocks() const { return greater(512 >> thread_bits, 1); }
};

/// For a row of so many packs. Each takes `registers`, and `across_bytes` for its accumulators.
/// Rows that turn out misaligned go through shared memory, so two packs of `source_bytes` must fit
/// there.
constexpr held_row hold_row(index packs, int registers, int source_bytes, int across_bytes) {
  constexpr int most_registers = 96;
  constexpr int most_packs = 6;
  constexpr int least_bits = 7;
  for (int bits = packs > 8 ? 2 : 0; (1 << bits) <= most_row_threads && packs % (1 << bits) == 0;
       ++bits) {
    const index each = packs >> bits;
    const int thread_bits = greater(bits, least_bits);
    if (each <= most_packs && each * registers <= most_registers &&
        (each * across_bytes << thread_bits) <= most_accumulator_bytes &&
        (((each * across_bytes) + (index{2} * source_bytes)) << thread_bits) <= least_row_room)
      return {bits, thread_bits, static_cast<int>(each)};
  }
  return {};
}

struct row_problem {
  index rows = 0;   // in packs, if the lanes lie across them
  index packs = 0;  // in a row
  bool along_row = true;
  index columns = 1;      // if not: the packs of rows that lie side by side
  bool revisits = false;  // there are several passes
  int pass_bytes = 0;     // of one pack of each source that the busiest pass reads
  int source_bytes = 0;   // the same for all sources
  index segment = 0;      // the packs after which a team combines its totals in the last pass, or 0
  int across_bytes = 0;   // of the accumulators for one pack
  int folds = 0;          // each of which costs a team an all-reduce for each row
  bool has_half_packs = false;
  held_row held{};
};

struct row_config {
  team_layout teams;
  int thread_bits = 0;
  index splits = 1;       // the blocks that share a row while they fold it
  index last_splits = 1;  // and in the last pass
  int rounds = 1;
  bool is_scattered = false;  // a team reads less than a cache line at a time
  bool streams = false;       // a row is too long for any GPU's shared memory, or is read only once

  [[nodiscard]] int threads() const { return 1 << thread_bits; }
  [[nodiscard]] int team_count() const { return threads() >> teams.team_bits; }
};

class row_tuner {
 public:
  explicit row_tuner(const row_problem& problem) : problem_(problem) {
    // One pack of all sources must fit twice, beside the accumulators.
    const int bytes = greater((2 * problem.source_bytes) + problem.across_bytes, 1);
    most_bits_ =
        lesser(bits_for(most_row_threads), greater(floor_bits(least_row_room / bytes), warp_bits));
  }

  [[nodiscard]] row_config choose() const {
    if (problem_.held.packs != 0) return held_rows();
    row_config config = problem_.along_row ? along_rows() : across_rows();
    const auto each = ceil_div<index>(problem_.packs, config.teams.members());
    const bool fits = each <= most_row_run &&
                      each * config.threads() * problem_.pass_bytes <= most_resident_bytes;
    config.streams = !fits || !problem_.revisits;
    const bool few = row_blocks(config) * config.threads() < wanted_threads / 2;
    if (few && (!fits || (config.streams && each > 2 * least_split_packs))) split(config);
    if (problem_.across_bytes != 0) fit_accumulators(config);
    config.is_scattered = problem_.along_row && config.teams.team_bits < 3;
    return config;
  }

  /// The packs that a thread loads at a time if it streams, which is a power of two.
  static int chunk_for(int threads, int bytes, int room) {
    const int wanted = bounded(chunk_bytes / greater(bytes, 1), 1, 8);
    return 1 << floor_bits(bounded(room / (2 * threads * greater(bytes, 1)), 1, wanted));
  }

  /// The rows that are in work at once, if their blocks are so large that few overlap; else 0. A
  /// block then asks the cache for the rows of the one that will take its place.
  static int rows_ahead(const row_config& config, index shared_bytes) {
    const index resident = (most_resident_bytes + (24 << 10U)) / greater<index>(shared_bytes, 1);
    return resident > most_prefetching_blocks
               ? 0
               : static_cast<int>(index{planned_multiprocessors} * greater<index>(resident, 1) *
                                  config.team_count());
  }

 private:
  static constexpr int warp_bits = 5;
  static constexpr index most_prefetching_blocks = 2;
  static constexpr index most_resident_bytes = 200 << 10U;
  /// Enough to fill the card twice.
  static constexpr index wanted_threads = index{planned_multiprocessors} * 4096;
  static constexpr int least_block_bits = 7;
  /// What a thread keeps of a row that lies along its lanes, or across them, and loads at a time of
  /// one that streams.
  static constexpr int bytes_along = 256;
  static constexpr int bytes_across = 256;
  static constexpr int chunk_bytes = 128;
  static constexpr int least_packs = 3;
  static constexpr int split_bits = 8;
  static constexpr index least_split_packs = 8;

  static int floor_bits(index count) {
    return static_cast<int>(std::bit_width(static_cast<std::uint64_t>(greater<index>(count, 1)))) -
           1;
  }

  [[nodiscard]] index row_blocks(const row_config& config) const {
    return ceil_div<index>(problem_.rows, config.team_count());
  }

  /// The base-2 logarithm of the packs in a cache line.
  [[nodiscard]] int line_bits() const { return problem_.has_half_packs ? 4 : 3; }

  /// More members would have nothing to do in a segment.
  [[nodiscard]] int within_segment(int team_bits) const {
    return problem_.segment == 0 ? team_bits : lesser(team_bits, bits_for(problem_.segment));
  }

  /// Small teams spread the work for the row over more elements, and large ones need less shared
  /// memory for each thread. Where rows are few, teams grow to use more of the card.
  [[nodiscard]] int team_bits_for(int thread_bytes) const {
    const int bytes = problem_.pass_bytes + problem_.across_bytes;
    const index packs = bounded(thread_bytes / greater(bytes, 1), least_packs, 32);
    const int for_few = lesser(bits_for(problem_.packs),
                               floor_bits(wanted_threads / 8 / greater<index>(problem_.rows, 1)));
    return within_segment(greater(bits_for(ceil_div(problem_.packs, packs)), for_few));
  }

  [[nodiscard]] row_config held_rows() const {
    row_config config{{0, problem_.held.team_bits}, problem_.held.thread_bits};
    if (problem_.across_bytes != 0)
      config.rounds = rounds_for(config, problem_.held.least_blocks());
    return config;
  }

  /// Eight members read a cache line at a time. A short row that is only read is better off with
  /// one, which reads through the first-level cache.
  [[nodiscard]] row_config along_rows() const {
    row_config config;
    const bool alone = !problem_.revisits && problem_.packs <= 8;
    const int least = alone ? 0 : within_segment(lesser(floor_bits(problem_.packs / 2), 3));
    config.teams.team_bits =
        bounded(team_bits_for(problem_.folds > most_light_folds ? 2 * bytes_along : bytes_along),
                least, most_bits_);
    config.thread_bits = bounded(least_block_bits, config.teams.team_bits, most_bits_);
    return config;
  }

  /// A block has a cache line of columns, or at least a sector.
  [[nodiscard]] row_config across_rows() const {
    row_config config;
    team_layout& teams = config.teams;
    teams.team_bits = team_bits_for(bytes_across);
    teams.column_bits =
        lesser(greater(warp_bits - teams.team_bits, line_bits()), bits_for(problem_.columns));
    const index column = problem_.packs * problem_.pass_bytes;
    while (teams.column_bits > line_bits() - 2 && problem_.revisits &&
           2 * column <= most_resident_bytes &&
           column << teams.column_bits > most_resident_bytes / 3) {
      --teams.column_bits;
    }
    teams.team_bits = lesser(teams.team_bits, most_bits_ - teams.column_bits);
    config.thread_bits = bounded(least_block_bits, teams.column_bits + teams.team_bits, most_bits_);
    return config;
  }

  /// Every block of a later launch combines the partial results again, so a member gets few.
  void split(row_config& config) const {
    constexpr index most_parts_each = 4;
    config.teams.column_bits =
        problem_.along_row ? 0 : lesser(line_bits(), bits_for(problem_.columns));
    // Few columns have so many splits that larger blocks, with fewer partial results, gain.
    const bool is_narrow = !problem_.along_row && (problem_.rows >> config.teams.column_bits) <= 8;
    config.teams.team_bits =
        within_segment(lesser(split_bits + int{is_narrow}, most_bits_) - config.teams.column_bits);
    config.thread_bits =
        bounded(config.teams.column_bits + config.teams.team_bits, warp_bits, most_bits_);
    const index members = config.teams.members();
    // One wave of blocks, unless the rows would share that unevenly.
    const index wave = index{planned_multiprocessors} * 512 / config.threads();
    const index wanted = (row_blocks(config) * 8 <= wave ? wave : 4 * wave) / row_blocks(config);
    config.splits = bounded<index>(lesser(wanted, problem_.packs / (members * least_split_packs)),
                                   1, most_parts_each * members);
    config.last_splits = config.splits;
  }

  /// A block takes many rows, so that its partial results are few beside them.
  void fit_accumulators(row_config& config) const {
    const index per_pack = index{config.threads()} * problem_.across_bytes;
    const auto room =
        lesser<index>(most_accumulator_bytes,
                      least_row_room - (index{2} * config.threads() * problem_.source_bytes));
    const auto each = ceil_div<index>(problem_.packs, config.teams.members());
    config.last_splits = greater(config.splits, ceil_div(each, greater<index>(room / per_pack, 1)));
    const index bytes = ceil_div(each, config.last_splits) * config.threads() *
                        (problem_.pass_bytes + problem_.across_bytes);
    const auto resident =
        bounded<index>(most_resident_bytes / greater<index>(bytes, 1), 1, 1024 / config.threads());
    config.rounds = rounds_for(config, resident);
  }

  /// So that the blocks make whole waves.
  [[nodiscard]] int rounds_for(const row_config& config, index resident) const {
    const index all = ceil_div(row_blocks(config) * config.last_splits,
                               index{planned_multiprocessors} * resident);
    return greater(even_share(all, most_row_run), 1);
  }

  row_problem problem_;
  int most_bits_;
};

}  // namespace heddle::detail
