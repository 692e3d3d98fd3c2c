// The launches of a dense convolution on tensor cores: the filter's packing, the image's if it
// needs one, and the product.
#pragma once

#include <algorithm>
#include <heddle/gpu/gemm/conv_job.hpp>
#include <heddle/plan/centre.hpp>

namespace heddle::detail {

/// The phases that become columns of one product. Those of a dilated filter read other pixels.
constexpr index merged_phases(index phases, bool dilated, index channels) {
  return !dilated &&
                 phases * next_multiple<index>(channels, stored_channels) <= most_tile_columns / 2
             ? phases
             : 1;
}

template <class Task>
class conv_gemm {
  using centre = centre_type<Task>;
  using policy = typename centre::policy_type;
  using sliding = typename policy::touched;
  using pixels = without<typename centre::names, axis<'c'>>;
  using ending_type = decltype(ending_of(std::declval<Task>()));
  using format = format_of<centre, false>;
  using image_type = child_type<centre, 0>;
  using job = conv_job<format, image_type, policy, pixels, ending_type>;
  using panels_type = filter_panels<policy>;

 public:
  explicit conv_gemm(const Task& work)
      : centre_(&centre_of(work)),
        ending_(ending_of(work)),
        groups_(at<'g'>(centre_->policy.how.groups)),
        terms_(terms_of(*centre_)),
        image_(nth<0>(centre_->children), groups_, terms_.units, terms_.fold),
        panels_(plan_panels()) {}

  [[nodiscard]] int rows() const { return rows_; }
  [[nodiscard]] int columns() const { return panels_.columns; }

  [[nodiscard]] index scratch_bytes(index) const {
    return checked_sum("run", filter_bytes(), image_.scratch_bytes());
  }

  template <class Launch>
  void for_each_launch(unsigned char* scratch, const matrix_hardware& hardware, index most_items,
                       const Launch& launch) const {
    if (is_empty(ending_.out.shape)) return;
    panels_type panels = panels_;
    panels.packed = scratch;
    launch_items(
        filter_packer<format, child_type<centre, 1>, policy>{nth<1>(centre_->children), panels, {}},
        plain_box<6>{{groups_, panels.count[0], panels.count[1], panels.most_steps, panels.columns,
                      line_units}},
        most_items, launch);
    const auto image =
        image_.prepare(scratch == nullptr ? nullptr : scratch + filter_bytes(), most_items, launch);
    const auto [firsts, counts] = row_box();
    for_each_grid<int>(counts, lesser(most_items, most_extent), [&, &firsts = firsts](auto rows) {
      for (int i = 0; i < pixels::rank; ++i) rows.origin[i] += static_cast<int>(firsts.values[i]);
      launch_tiles(
          job{image, panels, ending_, panels.columns, rows_ < tile_rows, rows, {}},
          plain_box<4>{{groups_, ceil_div(rows.count, rows_), panels.count[0], panels.count[1]}},
          hardware, most_items, launch);
    });
  }

 private:
  static forward_terms<sliding> terms_of(const centre& n) {
    const index channels = at<'c'>(nth<1>(n.children).shape);
    forward_terms<sliding> terms(n.policy.how.window, n.shape, nth<0>(n.children).shape, channels,
                                 format::lanes);
    if constexpr (policy::transposed) {
      terms.all = backward_lines(n.policy);
      terms.units = channel_units(channels, format::lanes);
      terms.fold = {};
    }
    return terms;
  }

  /// The first row and their number, along each axis. A transposed row has a pixel in each phase.
  [[nodiscard]] auto row_box() const {
    const auto& window = centre_->policy.how.window;
    const auto row = [&]<char A>(axis<A>, index output) {
      return policy::transposed ? (output + at_or<A>(window.before, 0)) / at_or<A>(window.stride, 1)
                                : output;
    };
    const auto firsts =
        tabulate(pixels{}, [&]<char A>(axis<A> a) { return row(a, ending_.template first<A>()); });
    return std::pair{firsts, tabulate(pixels{}, [&]<char A>(axis<A> a) {
                       return row(a, ending_.template end<A, index>() - 1) + 1 - at<A>(firsts);
                     })};
  }

  [[nodiscard]] panels_type plan_panels() {
    const auto& window = centre_->policy.how.window;
    const auto phases = policy::transposed ? box_of(window.stride) : numbered_box<sliding::rank>{};
    const index channels = at<'c'>(centre_->shape) / groups_;
    const index merged =
        merged_phases(phases.count, std::ranges::max(window.dilation.values) > 1, channels);
    const auto padded = next_multiple<index>(channels, stored_channels);
    const int steps = ceil_div(terms_.all.taps() * terms_.units.count, line_units);
    const auto [rows, columns] =
        best_tile(element_count("run", row_box().second), groups_ * (phases.count / merged),
                  padded * merged, index{steps} * format::products);
    rows_ = rows;
    return {{centre_->policy, terms_.all, phases, merged > 1},
            terms_.units,
            static_cast<int>(channels),
            divisor<>(padded),
            steps,
            columns,
            {static_cast<int>(phases.count / merged),
             static_cast<int>(ceil_div<index>(padded * merged, columns))},
            nullptr};
  }

  /// The rows and columns for `count` products of these extents, by an estimate of the cycles. A
  /// step is bound by shared memory, which gives 128 bytes a cycle and takes an image's at 64.
  static std::pair<int, int> best_tile(index all_rows, index count, index all_columns,
                                       index steps) {
    const auto cycles = [&](const std::pair<int, int>& tile) {
      const auto [rows, columns] = tile;
      const index tiles =
          count * ceil_div<index>(all_rows, rows) * ceil_div<index>(all_columns, columns);
      const index step = (3 * rows) + (rows * columns / 64) + columns;
      const index each = (steps * step) + (rows * columns / 16) + 1000;
      return static_cast<double>(ceil_div(tiles, planned_multiprocessors)) *
             static_cast<double>(each);
    };
    constexpr std::pair<int, int> tiles[] = {
        {tile_rows, 128}, {tile_rows, 96}, {tile_rows, 64}, {tile_rows, 32}, {tile_rows / 2, 128}};
    return std::ranges::min(tiles, {}, cycles);
  }

  [[nodiscard]] index filter_bytes() const {
    return checked_product("run", groups_, panels_.offset(1, 0, 0, format::pieces));
  }

  const centre* centre_;
  ending_type ending_;
  index groups_;
  forward_terms<sliding> terms_;
  image_plan<format, image_type, pixels, sliding> image_;
  int rows_ = tile_rows;
  panels_type panels_;
};

}  // namespace heddle::detail
