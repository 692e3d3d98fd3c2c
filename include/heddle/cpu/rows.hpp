// What filters, pools and resizes share: the rows of their input, each of which is worked out once
// as the blocks go down a strip, and weighted sums of those.
#pragma once

#include <heddle/cpu/reader.hpp>
#include <heddle/nodes/reduction.hpp>

namespace heddle::detail::on_cpu {

/// The extent for lines that stay inside their image.
inline constexpr index unbounded_extent = INT64_MAX;

/// The values of a block whose lines may leave the `extent` of their axis, with `fill` out there.
template <class T>
lines<T> read_bordered(block_source<T> image, const block& b, index extent, T fill, T* out) {
  if (extent == unbounded_extent) return image.read(b, out);
  const moved_coordinate column(b, b.along);
  const auto first = static_cast<int>(bounded<index>(-column.original(), 0, b.count));
  const auto end = static_cast<int>(bounded<index>(extent - column.original(), first, b.count));
  if (first == 0 && end == b.count) return image.read(b, out);
  column.set(column.original() + first);
  fill_lines(b.with_count(first), fill, out);
  if (first < end) image.read_into(b.with_count(end - first), out + first);
  fill_lines(b.with_count(b.count - end), fill, out + end);
  return {out, b.pitch()};
}

/// The most rows that a node keeps.
inline constexpr int most_kept_rows = 64;

/// The rows of an image that differ from a block only along the axis `down`.
template <class T>
class row_ring {
 public:
  /// It has room for at least `rows`, and keeps those of the node's last ring if they still serve.
  row_ring(const void* node, block_source<T> image, const block& b, char down, int rows)
      : image_(image), block_(b), down_(down) {
    memo& m = b.context->memo_for(node, memo::topic::rows);
    const auto rank = static_cast<index>(std::strlen(image.letters));
    auto* const key = m.parts[0].with_room<index>(rank + 1);
    bool same = m.size >= rows;
    const auto note = [&](index i, index part) {
      same = same && key[i] == part;
      key[i] = part;
    };
    for (index i = 0; i < rank; ++i) note(i, image.letters[i] == down ? 0 : b.at(image.letters[i]));
    note(rank, (b.count * most_planes) + b.planes - 1);
    size_ = m.size = greater<index>(m.size, rows);
    entries_ = m.parts[1].with_room<entry>(size_);
    room_ = m.parts[2].with_room<T>(size_ * b.planes * b.pitch());
    for (index i = 0; i < size_ && !same; ++i) entries_[i] = {};
  }

  /// The row at `y`, with `fill` outside `columns`. It lasts while no more `turn`s are asked for,
  /// in order, than the ring has room for.
  lines<T> row(index y, index turn, index columns, T fill) {
    const index place = turn % size_;
    entry& own = entries_[place];
    if (own.values.data == nullptr || own.y != y) {
      const moved_coordinate moved(block_, down_);
      moved.set(y);
      own = {y, read_bordered(image_, block_, columns, fill,
                              room_ + (place * block_.planes * block_.pitch()))};
    }
    return own.values;
  }

 private:
  struct entry {
    index y;
    lines<T> values;
  };

  block_source<T> image_;
  block block_;
  char down_;
  index size_;
  entry* entries_;
  T* room_;
};

template <class T>
struct weighted_line {
  lines<T> values;
  T weights[most_planes];
};

/// The sums of `Width` neighbours stay in registers for all terms. Those end with a null line: if
/// g++ could count them, it would merge the two loops into scalar code.
template <int Width, class T>
void sum_stretch(const weighted_line<T>* term, int plane, index x, T* __restrict out) {
  T sums[Width] = {};
  for (; term->values.data != nullptr; ++term) {
    const T weight = term->weights[plane];
    const T* const in = term->values.data + (plane * term->values.pitch) + x;
    for (int i = 0; i < Width; ++i) sums[i] += weight * in[i];
  }
  for (int i = 0; i < Width; ++i) out[x + i] = sums[i];
}

/// In stretches of `Width`, or of a quarter of that if the lines are shorter.
template <int Width, class T>
[[gnu::noinline]] void sum_weighted(block b, const weighted_line<T>* terms, T* out) {
  if constexpr (Width > 1) {
    if (b.count < Width) return sum_weighted<Width / 4>(b, terms, out);
  }
  for (int k = 0; k < b.planes; ++k, out += b.pitch()) {
    // The last stretch overlaps the one before it, so that none reads past the lines.
    for (int x = 0; x < b.count; x += Width)
      sum_stretch<Width>(terms, k, lesser(x, b.count - Width), out);
  }
}

/// A weighted sum of any number of lines, in runs whose sums are added in `double`.
template <class T>
class line_sum {
 public:
  line_sum(const block& b, T* out)
      : block_(b), out_(out), spare_(b), totals_(spare_.take<double>()) {}

  /// The lines must last until the end of their run. A plane's weight is `apart` from the last's.
  void add(lines<T> values, const T* weights, index apart) {
    if (count_ == most_terms) end_run();
    weighted_line<T>& term = terms_[count_++];
    term.values = values;
    for (int k = 0; k < block_.planes; ++k) term.weights[k] = weights[k * apart];
  }

  void end_run() {
    if (count_ == 0) return;
    if (runs_ == 1) {
      fill_lines(block_, 0.0, totals_);
      carry();
    }
    terms_[std::exchange(count_, 0)].values = {};
    sum_weighted<widest>(block_, terms_, out_);
    if (++runs_ > 1) carry();
  }

  void finish() {
    end_run();
    if (runs_ == 0) fill_lines(block_, T{0}, out_);
    if (runs_ > 1)
      copy_lines(block_, convert_lines(block_, lines<double>{totals_, block_.pitch()}, out_), out_);
  }

 private:
  static constexpr int most_terms = 128;
  /// So many floats fill the vector registers of SSE, and half of those of AVX2.
  static constexpr int widest = 64;

  void carry() { fold_lines<summing>(block_, lines<T>{out_, block_.pitch()}, totals_); }

  block block_;
  T* out_;
  temporaries spare_;
  double* totals_;
  int count_ = 0;
  index runs_ = 0;
  weighted_line<T> terms_[most_terms + 1];
};

}  // namespace heddle::detail::on_cpu
