// The gradient of a small filter on each plane of a channels-last image.
//
// As in stencil/sweep.hpp a thread has one plane of a strip. It keeps a sum for each tap, and the
// last few rows of the upstream gradient. The warps of a block have the same planes of different
// strips, and add their sums up at the end.
#pragma once

#include <heddle/gpu/staged/reduce/filter.hpp>
#include <heddle/gpu/staged/stencil/strip_rows.hpp>

namespace heddle::detail {

template <class Anchor>
constexpr bool suits_filter_sweep() {
  if constexpr (Anchor::what == kind::reduction && has_filter<Anchor>) {
    using stencil_type = decltype(forward_stencil(std::declval<Anchor>()));
    constexpr index planes = static_at<typename Anchor::shape_type, stencil_type::plane>;
    return suits_sweep<stencil_type>() && (planes == dynamic || planes >= least_swept_planes) &&
           std::is_same_v<without<typename Anchor::names, tap_axes>, axis<stencil_type::plane>>;
  }
  return false;
}

template <class Stencil, class Upstream, class Partials>
struct filter_sweep_kernel {
  using strip = strip_rows<Stencil>;
  using sum = typename Stencil::sum_type;
  static constexpr char plane = Stencil::plane;
  static constexpr char row = Stencil::row;
  static constexpr char column = Stencil::column;
  using order = joined<typename Stencil::outer, axes<row, column>>;
  static constexpr int width = strip::width;
  static constexpr int depth = strip::depth;
  static constexpr int warp_bits = 2;
  static constexpr int most_threads = warp_size << warp_bits;
  static constexpr int least_blocks = 3;
  using sums = pack<sum, strip::row_taps * strip::column_taps>;

  Stencil s;
  Upstream upstream;
  Partials partials;
  numbered_box<order::rank> strips;
  grid<int, 2> blocks;  // the split, and the planes
  int height;

  template <char A>
  [[nodiscard]] HEDDLE_DETAIL_INLINE int extent() const {
    if (A == row) return height;
    return A == column ? width : 1;
  }

  template <class Block>
  HEDDLE_DETAIL_DEVICE void operator()(const Block& block) const {
    const auto thread = static_cast<int>(block.thread());
    const pack<int, 2> own = blocks.locate(static_cast<int>(block.index()));
    const int number = (own.values[0] << warp_bits) + (thread / warp_size);
    const int c = (own.values[1] * warp_size) + (thread % warp_size);
    const bool has_plane = c < s.template end<plane>();
    sums totals{};
    if (has_plane && number < strips.count)
      sweep(flat_with(tile_corner(*this, s, strips.decode(number), order{}), put<plane>(c)),
            totals);
    totals = all_reduce(block, team_layout{5, warp_bits}, totals, summing{}, block.shared());
    if (!has_plane || thread >= warp_size) return;
    HEDDLE_DETAIL_UNROLL
    for (int i = 0; i < lanes_of<sums>; ++i) {
      const auto p =
          make_point<int>(put<split_axis>(own.values[0]), put<plane>(c),
                          put<'r'>(i / strip::column_taps), put<'s'>(i % strip::column_taps));
      partials.pointer[shared_offset(partials.strides, p)] = totals.values[i];
    }
  }

 private:
  template <class Corner>
  HEDDLE_DETAIL_DEVICE void sweep(const Corner& corner, sums& totals) const {
    const int top = get<row>(corner);
    const int rows = lesser(height, s.template end<row>() - top);
    const int columns = s.template end<column>() - get<column>(corner);
    const auto image_rows = static_cast<int>(at_or<row>(nth<0>(s.anchor.children).shape, 1));
    const ramp<int, width> x{get<column>(corner)};
    const auto load_gradients = [&](int step) {
      return filled<width>(evaluate_or_zero(
          upstream, with(corner, put<row>(top + lesser(step, rows - 1)), put<column>(x)),
          within(x, s.template count<column>())));
    };
    const auto load_inputs = [&](int step) {
      const int y = s.template source<row>(top + step, 0);
      return strip::template load<true>(s, corner, lesser(y, image_rows));
    };
    pack<sum, width> dy[depth] = {};  // number j is of the row that began j steps before
    auto next_inputs = load_inputs(0);
    auto next_gradients = load_gradients(0);
    HEDDLE_DETAIL_UNROLL_BY(1)
    for (int step = 0; step < rows + depth - 1; ++step) {
      const auto in = strip::converted(next_inputs);
      HEDDLE_DETAIL_UNROLL
      for (int j = depth - 1; j > 0; --j) dy[j] = dy[j - 1];
      dy[0] = convert_lanes<sum>(next_gradients);
      next_inputs = load_inputs(step + 1);
      next_gradients = load_gradients(step + 1);
      if (columns >= width) {
        add_step(in, dy, step, rows, constant<width>{}, totals);
      } else {
        add_step(in, dy, step, rows, columns, totals);
      }
    }
  }

  /// Outputs that do not exist are skipped: a gradient of 0 would turn an infinity into NaN.
  template <class Step, class Count>
  HEDDLE_DETAIL_DEVICE static void add_step(const Step& in, const pack<sum, width> (&dy)[depth],
                                            int step, int rows, Count columns, sums& totals) {
    HEDDLE_DETAIL_UNROLL
    for (int r = 0; r < strip::row_taps; ++r) {
      const int j = r / strip::row_stride;
      if (!within(step - j, rows)) continue;
      filter_loop<strip::column_taps, width, 1, strip::column_stride>::by_taps(
          elements_from(&totals.values[index{r} * strip::column_taps]), elements_from(dy[j].values),
          elements_from(in.values[r % strip::row_stride].values),
          [&](int i) { return i < index(columns) ? tap_use::added : tap_use::past_the_end; });
    }
  }
};

template <class Task>
struct filter_sweep_schedule {
  using anchor = anchor_type<Task>;
  using stencil_type = decltype(forward_stencil(std::declval<anchor>()));
  using sum = typename anchor::value_type;
  using partial_names =
      joined<axis<split_axis>, common<tap_axes, typename anchor::names>, axis<stencil_type::plane>>;

  static auto partials_for(const Task& work, void* scratch, index splits) {
    return partials_in<sum, partial_names>(scratch, splits, anchor_of(work).shape);
  }

  using kernel = filter_sweep_kernel<stencil_type, child_type<anchor, 1>,
                                     decltype(partials_for(std::declval<Task>(), nullptr, 0))>;

  static constexpr bool certain = static_at<typename anchor::shape_type, kernel::plane> != dynamic;
  static bool is_wanted(const Task& work) {
    return at<kernel::plane>(anchor_of(work).shape) >= least_swept_planes;
  }

  /// Strips are as tall as their sums stay accurate, unless that leaves too few for the card.
  static kernel shaped(const Task& work, void* scratch) {
    const stencil_type s = forward_stencil(anchor_of(work));
    const index rows = s.template count<kernel::row>();
    kernel k{s,
             nth<1>(anchor_of(work).children),
             partials_for(work, scratch, 0),
             {},
             {},
             greater(even_share(rows, most_running_terms / kernel::width), 1)};
    if (is_empty(s.out.shape)) return k;
    const index threads =
        element_count("run", tile_counts(k, s)) * s.template count<kernel::plane>();
    k.height = strip_height(k.height, threads, kernel::depth);
    if (const index strips = element_count("run", tile_counts(k, s)); strips > most_extent) {
      fail("conv_filter_grad", "the image has ", strips, " strips, but on the gpu the most is ",
           most_extent);
    }
    k.strips = box_of(tile_counts(k, s));
    k.partials = partials_for(work, scratch, ceil_div(k.strips.count, 1 << kernel::warp_bits));
    return k;
  }

  static index scratch_bytes(const Task& work, index) {
    return byte_count<sum>("run", shaped(work, nullptr).partials.shape);
  }

  static void describe(const Task& work, plan::step& step) {
    const kernel k = shaped(work, nullptr);
    step.schedule = "reduce";
    step.tile = text(warp_size, "x", k.height, "x", kernel::width);
    step.unrolled = constant_size(k.s.window().taps);
  }

  template <class Launch>
  static void for_each_launch(const Task& work, void* scratch, index most_items,
                              const Launch& launch) {
    kernel k = shaped(work, scratch);
    const auto box = make_dims<axes<split_axis, no_plane>>(
        at<split_axis>(k.partials.shape),
        ceil_div<index>(k.s.template count<kernel::plane>(), warp_size));
    if (!is_empty(box)) {
      for_each_grid<int>(box, most_items, [&](const auto& blocks) {
        k.blocks = blocks;
        launch(k, launch_shape{static_cast<unsigned>(blocks.count), kernel::most_threads,
                               kernel::most_threads * sizeof(typename kernel::sums)});
      });
    }
    combine_partials<anchor>(epilogue_of(work), k.partials, most_items, launch);
  }
};

}  // namespace heddle::detail
