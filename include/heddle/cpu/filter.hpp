// The reader of a contraction that filters each plane on its own.
#pragma once

#include <heddle/cpu/window.hpp>
#include <heddle/nodes/contraction.hpp>

namespace heddle::detail::on_cpu {

template <class Policy>
concept filters_planes = requires { requires !Policy::transposed; } && !is_dense<Policy>;

/// A filter's values for a block: by plane, then by row, then along the lines.
template <class T>
struct block_weights {
  const T* values;
  index row_taps;
  index apart;
};

template <class T>
class filter_sums {
 public:
  filter_sums(const block_weights<T>& weights, const block& b, T* out)
      : weights_(weights), sum_(b, out) {}

  void add(lines<T> row, index number, const window_run& run) {
    const T* const own = weights_.values + (number * weights_.row_taps) + run.first_tap;
    for (index s = 0; s < run.taps; ++s)
      sum_.add({row.data + (s * run.gap), row.pitch}, own + s, weights_.apart);
  }

  void end_rows(const window_run&) { sum_.end_run(); }
  void finish() { sum_.finish(); }

 private:
  block_weights<T> weights_;
  line_sum<T> sum_;
};

/// A filter without its type: its axes, and its value at a block's first element.
template <class T>
struct erased_filter {
  const void* node;
  const char* letters;
  T (*value)(const void* node, const block& b);

  /// They are kept for as long as the blocks have the same filter.
  [[nodiscard]] block_weights<T> weights(const block& b, const block_window& window) const {
    const window_axis* const order[] = {&window.outer[0], &window.outer[1], &window.down,
                                        &window.along};
    const index taps = order[0]->taps * order[1]->taps * order[2]->taps * order[3]->taps;
    const int planes = b.over(letters).planes;
    const moved_coordinate t(b, 't');
    const moved_coordinate r(b, 'r');
    const moved_coordinate s(b, 's');
    memo& m = b.context->memo_for(node, memo::topic::weights);
    auto* const key = m.parts[0].with_room<index>(static_cast<index>(std::strlen(letters)));
    bool same = m.size == planes;
    for (int i = 0; letters[i] != '\0'; ++i) {
      const index own = find_letter(tap_axes::letters, letters[i]) >= 0 ? 0 : b.at(letters[i]);
      same = same && key[i] == own;
      key[i] = own;
    }
    m.size = planes;
    T* const values = m.parts[1].with_room<T>(planes * taps);
    const moved_coordinate plane(b, b.across);
    for (index i = 0; i < planes * taps && !same; ++i) {
      index rest = i;
      for (int a = 3; a >= 0; rest /= order[a--]->taps) {
        if (order[a]->letter != '\0') b.at(order[a]->tap_letter()) = rest % order[a]->taps;
      }
      if (planes > 1) plane.set(plane.original() + rest);
      values[i] = value(node, b);
    }
    return {values, window.along.taps, planes == 1 ? 0 : taps};
  }
};

template <class T>
lines<T> read_filtered(block_source<T> self, block_source<T> image, const erased_filter<T>& filter,
                       const block_window& window, const block& b, T* out) {
  if (window.crosses_planes) return self.read_plane_by_plane(b, out);
  if (b.over(filter.letters).count > 1) {
    // Each element of a line has a filter of its own.
    const moved_coordinate column(b, b.along);
    for (int i = 0; i < b.count; ++i) {
      column.set(column.original() + i);
      self.read_into(b.with_count(1), out + i);
    }
    return {out, b.pitch()};
  }
  const block_weights<T> weights = filter.weights(b, window);
  return window_walk<filter_sums<T>, block_weights<T>, T, T>{self.node, image, 0, window, weights}
      .read(b, out);
}

template <filters_planes Policy, class Value, class Shape, class Image, class Filter, class Scope>
struct block_reader<node<Policy, Value, Shape, Image, Filter>, Scope> {
  using value = strong<Value>;
  using node_type = node<Policy, Value, Shape, Image, Filter>;
  static constexpr bool needs_usual_axis = has<typename Filter::names, 'c'>;

  static value weight(const void* filter, const block& b) {
    return convert<value>(
        evaluate(*static_cast<const Filter*>(filter), first_point(typename Filter::names{}, b)));
  }

  static lines<value> read(const void* self, const block& b, value* out) {
    const auto& n = *static_cast<const node_type*>(self);
    const Image& image = nth<0>(n.children);
    const converted_source<value, typename Image::value_type> input{
        source_of<typename Scope::elsewhere>(image)};
    return read_filtered(source_of<Scope>(n), input.source(),
                         {&nth<1>(n.children), Filter::names::letters, weight},
                         {b, n.policy.how.window, image.shape, typename Policy::touched{}}, b, out);
  }
};

}  // namespace heddle::detail::on_cpu
