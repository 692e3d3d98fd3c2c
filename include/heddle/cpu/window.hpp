// Goes through the taps of a sliding window for a block. Taps along the lines are shifts of one
// row of the input, and the others choose the row.
#pragma once

#include <heddle/core/window.hpp>
#include <heddle/cpu/rows.hpp>

namespace heddle::detail::on_cpu {

/// A window along one axis of an image. The default stands for an axis without one.
struct window_axis {
  char letter = '\0';
  index taps = 1;
  index stride = 1;
  index dilation = 1;
  index before = 0;
  index extent = unbounded_extent;

  [[nodiscard]] index input(index output, index tap) const {
    return (output * stride) + (tap * dilation) - before;
  }
  [[nodiscard]] bool has_input(index x) const { return letter == '\0' || within(x, extent); }
  [[nodiscard]] char tap_letter() const {
    return tap_axes::letters[find_letter(spatial_axes::letters, letter)];
  }

  /// The most taps whose inputs fit half a line.
  [[nodiscard]] index taps_in(const block& b) const { return 1 + (b.pitch() / 2 / dilation); }

  /// The most outputs whose inputs fit a line, under taps that reach so far past their first.
  [[nodiscard]] index outputs_in(const block& b, index reach) const {
    // With a larger stride, vectors no longer pay for the places between the outputs.
    constexpr index most_stride = 32;
    return stride > most_stride ? 1 : ((b.pitch() - 1 - reach) / stride) + 1;
  }
};

/// The axes of a window in the roles that they have for a block.
struct block_window {
  window_axis outer[2];
  window_axis down;
  window_axis along;
  bool crosses_planes = false;

  template <class Window, class Shape, char... A>
  block_window(const block& b, const Window& w, const Shape& image, axes<A...>) {
    (add(b, {A, at<A>(w.taps), at<A>(w.stride), at<A>(w.dilation), at<A>(w.before), at<A>(image)}),
     ...);
  }

  [[nodiscard]] int kept_rows() const {
    return static_cast<int>(lesser<index>(down.taps, most_kept_rows));
  }

 private:
  void add(const block& b, const window_axis& next) {
    crosses_planes = crosses_planes || next.letter == b.across;
    if (next.letter == b.along) {
      along = next;
    } else {
      outer[0] = outer[1];
      outer[1] = down;
      down = next;
    }
  }
};

/// Some outputs of a line under a run of taps, whose inputs fit one line. They are worked out as if
/// the stride were 1, at so many `places`.
struct window_run {
  index first_tap;
  int taps;
  int gap;  // between the inputs of neighbouring taps
  int places;
};

/// `Sums` is what is made of the taps, for a block of a run's places:
///
///   Sums(how, block, out)      starts with no terms
///   add(row, number, run)      takes a run of taps along the row with this number, in the order of
///                              `block_window`. The row lasts until the next call of `end_rows`
///   end_rows(run), finish()    the latter leaves the result in `out`
template <class Sums, class How, class T, class Out>
class window_walk {
 public:
  const void* node;
  block_source<T> image;
  T fill;
  const block_window& window;
  const How& how;

  lines<Out> read(const block& b, Out* out) const {
    const window_axis& along = window.along;
    const auto taps = static_cast<int>(lesser(along.taps, along.taps_in(b)));
    const index most = along.outputs_in(b, (taps - 1) * along.dilation);
    const index first = b.at(b.along);
    temporaries spare(b);
    Out* const dense = along.stride == 1 ? nullptr : spare.take<Out>();
    for (index done = 0; done < b.count; done += most) {
      const index outputs = lesser(most, b.count - done);
      const auto places = static_cast<int>(((outputs - 1) * along.stride) + 1);
      Sums sums(how, b.with_count(places), dense == nullptr ? out + done : dense);
      for (index tap = 0; tap < along.taps; tap += taps) {
        const window_run run{tap, static_cast<int>(lesser<index>(taps, along.taps - tap)),
                             static_cast<int>(along.dilation), places};
        const moved_coordinate column(b, b.along);
        column.set(along.input(first + done, tap));
        add_rows(b.with_count(places + ((run.taps - 1) * run.gap)), run, sums);
      }
      sums.finish();
      if (dense != nullptr)
        take_lines(b.with_count(static_cast<int>(outputs)), {dense, b.pitch()}, along.stride,
                   out + done);
    }
    return {out, b.pitch()};
  }

 private:
  void add_rows(const block& inputs, const window_run& run, Sums& sums) const {
    const auto& [far, near] = window.outer;
    const window_axis& down = window.down;
    const index y = inputs.at(down.letter);
    const int kept = window.kept_rows();
    temporaries spare(inputs);
    T* outside = nullptr;
    const moved_coordinate far_place(inputs, far.letter);
    const moved_coordinate near_place(inputs, near.letter);
    for (index slab = 0; slab < far.taps * near.taps; ++slab) {
      const index z[] = {far.input(far_place.original(), slab / near.taps),
                         near.input(near_place.original(), slab % near.taps)};
      if (far.letter != '\0') far_place.set(z[0]);
      if (near.letter != '\0') near_place.set(z[1]);
      const bool is_inside = far.has_input(z[0]) && near.has_input(z[1]);
      row_ring<T> ring(node, image, inputs, down.letter, kept);
      for (index tap = 0; tap < down.taps; ++tap) {
        const index row = down.letter == '\0' ? 0 : down.input(y, tap);
        lines<T> values{outside, 0};
        if (is_inside && down.has_input(row)) {
          values = ring.row(row, row / down.dilation, window.along.extent, fill);
        } else if (outside == nullptr) {
          values.data = outside = spare.take<T>();
          fill_lines({inputs.context, inputs.along, '\0', inputs.count, 1}, fill, outside);
        }
        sums.add(values, (slab * down.taps) + tap, run);
        if ((tap + 1) % kept == 0 || tap + 1 == down.taps) sums.end_rows(run);
      }
    }
  }
};

}  // namespace heddle::detail::on_cpu
