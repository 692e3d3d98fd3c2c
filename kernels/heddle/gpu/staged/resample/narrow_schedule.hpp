// Chooses the tile of resample/narrow.hpp, and launches that kernel.
#pragma once

#include <heddle/gpu/staged/resample/narrow.hpp>
#include <heddle/gpu/staged/resample/schedule.hpp>

namespace heddle::detail {

template <class Task>
constexpr bool suits_narrow_resample() {
  using anchor = anchor_type<Task>;
  if constexpr (anchor::what == kind::banded && may_have_tables<anchor>) {
    using resampling = typename resample_schedule<Task>::resampling_type;
    using image = typename resampling::producer_type;
    using input = typename image::value_type;
    return in_memory<image> && (is_narrow_pixel<input> || half_type<input>) &&
           sizeof(typename anchor::value_type) == 4 && resampling::row == 'h' &&
           resampling::column == 'w' &&
           (prefers<image, 'w'>.along ||
            (prefers<image, 'c'>.along &&
             static_at<typename image::shape_type, 'c'> <= most_channels));
  } else {
    return false;
  }
}

template <class Task>
struct narrow_resample_schedule : resample_schedule<Task> {
  using general = resample_schedule<Task>;
  using resampling = typename general::resampling_type;
  using kernel = narrow_resample_kernel<resampling>;
  static constexpr bool certain = false;

  /// Not if a window is too large for a tile.
  static bool is_wanted(const Task& work) {
    const resampling s = general::resampling_of(work, nullptr);
    if (!(shrinks_much<'h'>(s) || shrinks_much<'w'>(s)) || is_empty(work.out.shape) ||
        is_empty(nth<0>(s.anchor.children).shape) ||
        at_or<kernel::plane>(s.anchor.shape, 1) > most_channels ||
        general::is_long(s.template band<'h'>()) || general::is_long(s.template band<'w'>()))
      return false;
    std::size_t bytes = 0;
    shaped(s, bytes);
    return bytes <= narrow_resample_room;
  }

  static void describe(const Task& work, plan::step& step) {
    std::size_t bytes = 0;
    const kernel k = shaped(general::resampling_of(work, nullptr), bytes);
    step.schedule = "resample";
    step.tile = text(k.planes.value, "x", kernel::rows, "x", k.columns.value);
  }

  template <class Launch>
  static void for_each_launch(const Task& work, void* scratch, index most_items,
                              const Launch& launch) {
    general::launch_tables(work, scratch, launch);
    std::size_t bytes = 0;
    kernel k = shaped(general::resampling_of(work, scratch), bytes);
    for_each_grid<int>(tile_counts(k, k.s), most_items, [&](const auto& tiles) {
      k.tiles = tiles;
      launch(k, launch_shape{static_cast<unsigned>(tiles.count), kernel::most_threads, bytes,
                             least_shared_limit});
    });
  }

 private:
  template <char A>
  static bool shrinks_much(const resampling& s) {
    return narrow_resample_pays(at<A>(nth<0>(s.anchor.children).shape), at<A>(s.anchor.shape));
  }

  /// The most inputs of any tile of so many outputs.
  template <char A>
  static int most_inputs(const resampling& s, int outputs) {
    int most = 1;
    const index end = s.template end<A>();
    for (index first = s.template first<A>(); first < end; first += outputs) {
      const stretch inputs = s.template cover<A>(static_cast<int>(first),
                                                 static_cast<int>(lesser(first + outputs, end)));
      most = greater(most, inputs.end - inputs.first);
    }
    return most;
  }

  static kernel shaped(const resampling& s, std::size_t& bytes) {
    kernel k{
        s, {nth<0>(s.anchor.children), {}}, {}, {}, divisor<>(s.template count<kernel::plane>()),
        {}};
    const int rows = kernel::blends_rows ? most_inputs<'h'>(s, kernel::rows) : kernel::rows;
    const int pixel_bytes = k.inputs.step() * int{sizeof(typename kernel::input)};
    for (int row_bytes = narrow_resample_bytes;; row_bytes /= 2) {
      const int width = (row_bytes - 3) / pixel_bytes;
      const int columns = general::columns_within(s, width, lesser(width, kernel::most_columns));
      k.columns = divisor<>(even_share(s.template count<'w'>(), columns));
      bytes = lay_out(k, rows, most_inputs<'w'>(s, static_cast<int>(k.columns.value)));
      if (bytes <= narrow_resample_room || row_bytes == least_narrow_resample_bytes) return k;
    }
  }

  /// For boxes of inputs up to this size. Returns the bytes of shared memory.
  static std::size_t lay_out(kernel& k, int rows, int columns) {
    if (index{rows} * columns > index{narrow_resample_room}) return SIZE_MAX;
    constexpr int turn = narrow_resample_words / 2 * warp_size * kernel::word_lanes;
    constexpr int pair_bytes =
        kernel::blends_rows ? kernel::pairs * sizeof(typename kernel::pair) : 0;
    auto& memory = k.memory;
    // The last turn of the last row reads on past the tile.
    memory.sums = k.inputs.place(sizeof(typename kernel::windows), rows, columns, kernel::loaders) +
                  (turn * int{sizeof(typename kernel::input)});
    memory.sum_pitch = next_multiple((columns * k.inputs.step()) + kernel::word_lanes - 1, turn);
    memory.row_weights = memory.sums + (memory.sum_pitch * pair_bytes);
    memory.row_pitch = rows;
    memory.column_weights = memory.row_weights + (rows * pair_bytes);
    memory.column_pitch = most_taps(k.s.template band<'w'>()) | 1;
    return memory.column_weights +
           (std::size_t{k.columns.value} * memory.column_pitch * sizeof(typename kernel::real));
  }

  template <class Band>
  static int most_taps([[maybe_unused]] const Band& band) {
    if constexpr (requires { band.band; }) return band.band.most_taps();
    return 1;
  }
};

}  // namespace heddle::detail
