// What a backend tells the planner about the kernels that run its chains and its backward passes.
// Costs are instructions.
#pragma once

namespace heddle::detail {

struct chain_model {
  int threads;  // of a block
  int warp;
  int most_bytes;          // of shared memory
  int reduction_bytes;     // of those, for each reduction that a chain ends in
  int channels;            // that a block has of a channels-last image
  int least_folded_bytes;  // a window of narrower integers or channels is cheaper alone
  int most_running;        // the sums or the loads that a thread can have at once
  int most_backward_taps;
  int longest_backward_line;

  int item_cost;          // of finding an item, and of a barrier
  int access_cost;        // of a load or a store of device memory, with its address
  int tile_read_cost;     // of a load from shared memory
  double byte_cost;       // of the time that a byte of device memory takes
  double usual_overhead;  // what halos and idle threads add to a chain that has yet to get its tile

  // The choices, each in rising order.
  int lanes[5];
  int widths[7];
  int pixel_widths[7];  // for channels-last images
  int heights[5];
};

}  // namespace heddle::detail
