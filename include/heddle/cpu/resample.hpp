// The reader of a banded node. It blends the input's rows into one, and takes the outputs from that
// with a table of taps, which is worked out once for all rows.
#pragma once

#include <heddle/cpu/rows.hpp>
#include <heddle/nodes/banded.hpp>

namespace heddle::detail::on_cpu {

template <class T>
struct band_tap {
  int input;
  T weight;
};

/// One axis of a banded node, without its type. The default stands for an axis that has no band.
template <class T>
struct erased_band {
  char letter = '\0';
  const void* band = nullptr;
  /// Puts an output's taps in the buffer, and returns how many. Their inputs never fall.
  int (*list)(const void* band, int output, host_buffer& taps) = nullptr;

  int taps_at(index output, host_buffer& taps) const {
    if (list != nullptr) return list(band, static_cast<int>(output), taps);
    *taps.with_room<band_tap<T>>(1) = {0, 1};
    return 1;
  }
};

template <class T, class Band>
int list_taps(const void* erased, int output, host_buffer& buffer) {
  const Band& band = *static_cast<const Band*>(erased);
  if constexpr (Band::fixed_taps != 0) {
    const auto own = band.taps_of(output);
    auto* const taps = buffer.with_room<band_tap<T>>(Band::fixed_taps);
    for (int k = 0; k < Band::fixed_taps; ++k) taps[k] = {own.inputs[k], own.weights[k]};
    return Band::fixed_taps;
  } else {
    const stretch cover = band.cover(output);
    const auto weight = band.weights(output);
    auto* const taps = buffer.with_room<band_tap<T>>(greater(cover.end - cover.first, 0));
    for (int i = cover.first; i < cover.end; ++i) taps[i - cover.first] = {i, weight(i)};
    return greater(cover.end - cover.first, 0);
  }
}

/// Neighbouring outputs whose inputs fit one line. The table has `taps` entries for each, output by
/// output. An output with too many taps for that is alone, in `partial` groups that are added up.
struct tap_group {
  int first, outputs;
  int first_input, inputs;
  int taps;
  index first_entry;
  bool partial;
};

/// The groups of a block's lines, and their entries. An entry's input is an offset into its
/// group's interleaved pixels. With a weight of 0 that is the pixel after the last, which is made
/// 0. A group ends with an input of -1.
template <class T>
class tap_table {
 public:
  tap_table(const block& b, const void* node, const erased_band<T>& band)
      : memo_(&b.context->memo_for(node, memo::topic::columns, b.at(b.along),
                                   (b.count * most_planes) + b.planes - 1)),
        band_(band),
        first_(b.at(b.along)),
        planes_(b.planes),
        most_inputs_(static_cast<int>(b.pitch()) - most_planes) {
    if (memo_->size >= 0) return;
    memo_->size = 0;
    for (int i = 0; i < b.count;) i += add_groups(i, b.count);
  }

  [[nodiscard]] index size() const { return memo_->size; }
  [[nodiscard]] const tap_group& group(index i) const { return memo_->parts[0].as<tap_group>()[i]; }
  [[nodiscard]] band_tap<T>* entries(const tap_group& g) const {
    return memo_->parts[1].as<band_tap<T>>() + g.first_entry;
  }

 private:
  /// A `float` sum of more taps would drift.
  static constexpr int most_taps = 128;
  /// Blending more inputs that no output reads costs more than a new group.
  static constexpr int most_gap = 32;

  [[nodiscard]] const band_tap<T>* listed() const { return memo_->parts[2].as<band_tap<T>>(); }
  int list(int output) { return band_.taps_at(first_ + output, memo_->parts[2]); }

  /// Returns how many outputs they serve.
  int add_groups(int first, int end) {
    if (const int count = list(first); count > most_taps) {
      for (int k = 0; k < count; k += most_inputs_) {
        const int taps = lesser(most_inputs_, count - k);
        set_entries(add({first, 1, listed()[k].input, taps, taps, 0, true}), 0, listed() + k, taps);
      }
      return 1;
    }
    tap_group g{first, 0, 0, 0, 1, 0, false};
    for (; first + g.outputs < end; ++g.outputs) {
      const int count = list(first + g.outputs);
      if (g.outputs == most_inputs_) break;
      if (count == 0) continue;
      if (count > most_taps) break;
      if (g.inputs == 0) g.first_input = listed()[0].input;
      const int inputs = listed()[count - 1].input + 1 - g.first_input;
      if (inputs > most_inputs_ || listed()[0].input - g.first_input > g.inputs + most_gap) break;
      g.inputs = greater(g.inputs, inputs);
      g.taps = greater(g.taps, count);
    }
    g = add(g);
    for (int i = 0; i < g.outputs; ++i) {
      const int count = list(first + i);
      set_entries(g, i, listed(), count);
    }
    return g.outputs;
  }

  tap_group add(tap_group g) {
    g.first_entry = entry_count_;
    entry_count_ += (index{g.outputs} * g.taps) + 1;
    memo_->parts[1].with_room<band_tap<T>>(entry_count_)[entry_count_ - 1] = {-1, 0};
    memo_->parts[0].with_room<tap_group>(memo_->size + 1)[memo_->size] = g;
    ++memo_->size;
    return g;
  }

  void set_entries(const tap_group& g, index output, const band_tap<T>* taps, int count) {
    band_tap<T>* const own = entries(g) + (output * g.taps);
    for (int k = 0; k < g.taps; ++k) {
      const bool counts = k < count && taps[k].weight != 0;
      own[k] = counts ? band_tap<T>{(taps[k].input - g.first_input) * planes_, taps[k].weight}
                      : band_tap<T>{g.inputs * planes_, 0};
    }
  }

  memo* memo_;
  erased_band<T> band_;
  index first_;
  int planes_;
  int most_inputs_;
  index entry_count_ = 0;
};

/// Sums the taps of each output, for pixels of so many channels. Several channels are one vector of
/// `most_planes`, whose spare lanes are read from the next pixel and stored where it will be.
/// `Taps` is a constant for the usual counts.
template <int Width, class T, class Taps>
[[gnu::noinline]] void blend_pixels(const T* pixels, int channels, const band_tap<T>* entry,
                                    Taps taps, T* __restrict out) {
  // If g++ could count the outputs, it would give each a lane, and load its pixels one by one.
  for (; entry->input >= 0; entry += index(taps), out += channels) {
    T sums[Width] = {};
    for (index t = 0; t < index(taps); ++t) {
      const T* const pixel = pixels + entry[t].input;
      for (int k = 0; k < Width; ++k) sums[k] += entry[t].weight * pixel[k];
    }
    for (int k = 0; k < Width; ++k) out[k] = sums[k];
  }
}

template <int Width, class T>
void blend_group(const T* pixels, int channels, const band_tap<T>* entries, index taps, T* out) {
  if (taps == 2) return blend_pixels<Width>(pixels, channels, entries, constant<2>{}, out);
  if (taps == 4) return blend_pixels<Width>(pixels, channels, entries, constant<4>{}, out);
  blend_pixels<Width>(pixels, channels, entries, taps, out);
}

/// A group's outputs, from lines that have room for one more element than its inputs.
template <class T>
void blend_along(const block& b, T* inputs, const tap_group& g, const band_tap<T>* entries,
                 T* out) {
  if (b.planes == 1) {
    inputs[g.inputs] = 0;
    return blend_group<1>(inputs, 1, entries, g.taps, out);
  }
  temporaries spare(b);
  T* const pixels = spare.take<T>();
  T* const blended = spare.take<T>();
  interleave(inputs, b.pitch(), b.planes, g.inputs, pixels);
  for (int k = 0; k < most_planes; ++k) pixels[(index{g.inputs} * b.planes) + k] = 0;
  blend_group<most_planes>(pixels, b.planes, entries, g.taps, blended);
  deinterleave(blended, b.planes, g.outputs, out, b.pitch());
}

/// The bands of a node in the roles that they have for a block.
template <class T>
struct block_bands {
  const void* node;
  block_source<T> image;
  erased_band<T> outer{};
  erased_band<T> down{};
  erased_band<T> along{};

  void add(const block& b, const erased_band<T>& next) {
    if (next.letter == b.along) {
      along = next;
    } else {
      outer = std::exchange(down, next);
    }
  }

  lines<T> read(const block& b, T* out) const {
    if (along.letter == '\0') {
      blend_rows(b, out);
      return {out, b.pitch()};
    }
    const tap_table<T> table(b, node, along);
    const moved_coordinate column(b, b.along);
    temporaries spare(b);
    T* const blended = spare.take<T>();
    double totals[most_planes] = {};
    for (index i = 0; i < table.size(); ++i) {
      const tap_group& g = table.group(i);
      const band_tap<T>* const entries = table.entries(g);
      column.set(g.first_input);
      if (g.inputs != 0) blend_rows(b.with_count(g.inputs), blended);
      if (!g.partial) blend_along(b, blended, g, entries, out + g.first);
      for (int k = 0; k < b.planes && g.partial; ++k) {
        if (i == 0 || table.group(i - 1).first != g.first) totals[k] = 0;
        for (int t = 0; t < g.taps; ++t) {
          const auto weight = static_cast<double>(entries[t].weight);
          if (weight != 0) totals[k] += weight * blended[(k * b.pitch()) + t];
        }
        out[(k * b.pitch()) + g.first] = convert<T>(totals[k]);
      }
    }
    return {out, b.pitch()};
  }

 private:
  /// A row whose weight is 0 is not read.
  void blend_rows(const block& b, T* out) const {
    memo& lists = b.context->memo_for(node, memo::topic::weights);
    const int slabs = outer.taps_at(b.at(outer.letter), lists.parts[0]);
    const int rows = down.taps_at(b.at(down.letter), lists.parts[1]);
    const int kept = bounded(rows, 1, most_kept_rows);
    const moved_coordinate slab_place(b, outer.letter);
    line_sum<T> sum(b, out);
    for (int j = 0; j < slabs; ++j) {
      const band_tap<T> slab = lists.parts[0].as<band_tap<T>>()[j];
      if (slab.weight == 0) continue;
      slab_place.set(slab.input);
      row_ring<T> ring(node, image, b, down.letter, kept);
      for (int i = 0; i < rows; ++i) {
        const band_tap<T> row = lists.parts[1].as<band_tap<T>>()[i];
        const T weight = slab.weight * row.weight;
        if (row.weight != 0)
          sum.add(ring.row(row.input, row.input, unbounded_extent, 0), &weight, 0);
        if ((i + 1) % kept == 0 || i + 1 == rows) sum.end_run();
      }
    }
    sum.finish();
  }
};

template <char... A, class Bands, bool InPlace, class Value, class Shape, class Image, class Scope>
struct block_reader<node<banded<axes<A...>, Bands, InPlace>, Value, Shape, Image>, Scope> {
  using value = strong<Value>;
  using policy = banded<axes<A...>, Bands, InPlace>;

  static lines<value> read(const void* self, const block& b, value* out) {
    const auto& n = *static_cast<const node<policy, Value, Shape, Image>*>(self);
    if (((b.across == A) || ...)) return source_of<Scope>(n).read_plane_by_plane(b, out);
    const converted_source<value, typename Image::value_type> input{
        source_of<typename Scope::elsewhere>(nth<0>(n.children))};
    block_bands<value> bands{self, input.source()};
    (bands.add(b, {A, &n.policy.template band<A>(),
                   list_taps<value, typename policy::template band_type<A>>}),
     ...);
    return bands.read(b, out);
  }
};

}  // namespace heddle::detail::on_cpu
