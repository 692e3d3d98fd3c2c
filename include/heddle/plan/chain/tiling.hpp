// The tile of a chain: what each pass must cover for it, where the stages lie in shared memory, and
// how many instructions an output then takes.
#pragma once

#include <heddle/plan/chain/outline.hpp>

namespace heddle::detail {

/// Coordinates count from the origin of the pass's frame.
struct pass_region {
  int first[2] = {INT32_MAX, INT32_MAX};
  int end[2] = {INT32_MIN, INT32_MIN};
  int room[2] = {INT32_MIN, INT32_MIN};  // the end of what is read or written, in whole items
  int lanes = 0;

  [[nodiscard]] constexpr int extent(int side) const { return end[side] - first[side]; }
  [[nodiscard]] constexpr int height() const { return room[0] - first[0]; }
  /// Odd, so that neither a row nor a column of threads has a bank conflict.
  [[nodiscard]] constexpr int pitch() const { return (room[1] - first[1]) | 1; }

  constexpr void cover(int side, int from, int to, int touched) {
    first[side] = lesser(first[side], from);
    end[side] = greater(end[side], to);
    room[side] = greater(room[side], touched);
  }
};

struct chain_tiling {
  int tile[2] = {};
  pass_region regions[most_passes] = {};
  int offsets[most_stages] = {};  // in bytes; -1 for a stage that needs no tile
  int bytes = 0;                  // of all the stages
  double cost = -1;               // for each output; negative if the tile does not fit

  constexpr chain_tiling() = default;
  constexpr chain_tiling(const chain_outline& chain, int rows, int columns) : tile{rows, columns} {
    const chain_model& model = chain.model();
    bool done[most_passes] = {};
    double total = 0;
    for (int left = chain.passes.count; left > 0; --left) {
      int pass = -1;  // the latest, whose readers are thus done
      for (int i = 0; i < chain.passes.count; ++i) {
        if (!done[i] && (pass < 0 || chain.passes[i].level > chain.passes[pass].level)) pass = i;
      }
      done[pass] = true;
      for (int side = 0; side < 2 && chain.passes[pass].ends; ++side)
        regions[pass].cover(side, 0, tile[side], tile[side]);
      if (regions[pass].first[0] == INT32_MAX) continue;  // only a part that was cut off reads it
      if (index{regions[pass].extent(0)} * regions[pass].extent(1) > model.most_bytes) return;
      total += choose_lanes(chain, chain.passes[pass], regions[pass]);
      if (regions[pass].lanes == 0) return;
      cover_inputs(chain, pass);
    }
    allot(chain);
    const int totals =
        (chain.reductions * model.reduction_bytes) + (chain.total_bytes * rows * (columns | 1));
    if (bytes + totals <= model.most_bytes) cost = total / (rows * columns * chain.channels);
  }

 private:
  /// A thread's inputs must fit the lanes of one `mask`.
  static constexpr int most_inputs = 63;

  /// Returns the instructions of all threads. One that waits for the others counts a third.
  static constexpr double choose_lanes(const chain_outline& chain, const pass_outline& pass,
                                       pass_region& region) {
    const chain_model& model = chain.model();
    const int side = pass.level % 2;
    double least = 0;
    for (const int lanes : model.lanes) {
      const int inputs = pass.along.inputs(lanes);
      if (lanes % pass.phases != 0 || inputs > most_inputs) continue;
      if (side == 1 && lanes % 3 == 0 && pass.phases % 3 != 0)
        continue;  // its banks would conflict
      if (region.lanes != 0 && lanes * pass.running > model.most_running) break;
      const int items =
          ceil_div(region.extent(side), lanes) * region.extent(1 - side) * chain.channels;
      const double threads =
          ((2.0 * next_multiple(items, model.warp)) + next_multiple(items, model.threads)) / 3;
      const double cost =
          threads * (model.item_cost + (lanes * pass.cost) + (inputs * pass.input_cost));
      if (region.lanes != 0 && cost >= least) continue;
      region.lanes = lanes;
      least = cost;
    }
    return least;
  }

  constexpr void cover_inputs(const chain_outline& chain, int pass) {
    pass_region& own = regions[pass];
    for (int side = 0; side < 2; ++side) {
      const int whole =
          next_multiple(own.extent(side), side == chain.passes[pass].level % 2 ? own.lanes : 1);
      own.room[side] = greater(own.room[side], own.first[side] + whole);
      for (const link_outline& link : chain.links) {
        if (link.reader != pass) continue;
        const axis_reach reach = link.reach[side];
        const bool shifts = link.reach[0].only_shifts() && link.reach[1].only_shifts();
        const int first = shifts ? own.first[side] - static_cast<int>(reach.before) : 0;
        regions[chain.stages[link.stage].pass].cover(
            side, first, first + reach.inputs(own.extent(side)), first + reach.inputs(whole));
      }
    }
  }

  /// A tile's place is used again by stages of a later level than its last reader's.
  constexpr void allot(const chain_outline& chain) {
    int ends[most_stages] = {};
    for (int i = 0; i < chain.stages.count; ++i) {
      const stage_outline& stage = chain.stages[i];
      const pass_region& region = regions[stage.pass];
      offsets[i] = -1;
      if (stage.last_level < 0 || region.lanes == 0) continue;
      offsets[i] = 0;
      const int size =
          next_multiple(region.height() * region.pitch() * chain.channels * stage.bytes, 8);
      for (int j = 0; j < i; ++j) {
        const stage_outline& other = chain.stages[j];
        const bool together = offsets[j] >= 0 &&
                              other.last_level >= chain.passes[stage.pass].level &&
                              stage.last_level >= chain.passes[other.pass].level;
        if (together && offsets[j] < offsets[i] + size && offsets[i] < ends[j]) {
          offsets[i] = ends[j];
          j = -1;
        }
      }
      ends[i] = offsets[i] + size;
      bytes = greater(bytes, ends[i]);
    }
  }
};

/// The tile that takes the fewest instructions.
constexpr chain_tiling best_tiling(const chain_outline& chain) {
  chain_tiling best;
  if (chain.overflows()) return best;
  for (const int columns :
       chain.channels == 1 ? chain.model().widths : chain.model().pixel_widths) {
    for (const int rows : chain.model().heights) {
      const chain_tiling tried(chain, rows, columns);
      if (tried.cost < 0) break;
      if (best.cost < 0 || tried.cost < best.cost) best = tried;
    }
  }
  return best;
}

/// Roughly how many calls and turns of loops `best_tiling` takes.
constexpr int tiling_work(const chain_outline& chain) {
  const int stages = chain.stages.count;
  const auto tries =
      static_cast<int>(std::size(chain.model().widths) * std::size(chain.model().heights));
  return tries * ((chain.passes.count * (300 + (2 * chain.links.count))) +
                  (60 * chain.links.count) + (3 * stages * stages));
}

}  // namespace heddle::detail
