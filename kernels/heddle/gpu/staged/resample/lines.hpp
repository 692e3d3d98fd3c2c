// A separable filter with a stride, which no chain can unroll, as a banded node. The resample
// kernel then keeps the pass down the columns on chip.
#pragma once

#include <heddle/geometry/anchor.hpp>
#include <heddle/nodes/banded.hpp>
#include <heddle/nodes/contraction.hpp>

namespace heddle::detail {

template <class Real, class Filter, class Stride, bool Transposed>
struct filter_band {
  using real = Real;
  static constexpr int fixed_taps = 0;

  Filter filter;
  Stride stride;
  int before;
  int input_count;
  int output_count;

  [[nodiscard]] HEDDLE_DETAIL_INLINE int inputs() const { return input_count; }
  [[nodiscard]] HEDDLE_DETAIL_INLINE int outputs() const { return output_count; }

  [[nodiscard]] HEDDLE_DETAIL_INLINE stretch cover(int output) const {
    const auto input_at = [&](int tap) {
      if (!Transposed) return bounded((output * step()) - before + tap, 0, input_count);
      return lesser(greater(output + before - taps() + tap + step(), 0) / step(), input_count);
    };
    return {input_at(0), input_at(taps())};
  }

  [[nodiscard]] HEDDLE_DETAIL_INLINE auto weights(int output) const {
    return [this, output](int input) {
      const int tap =
          Transposed ? output + before - (input * step()) : input + before - (output * step());
      return convert<Real>(
          evaluate_or_zero(filter, make_point<int>(put<last_letter<typename Filter::names>>(tap)),
                           within(tap, taps())));
    };
  }

 private:
  [[nodiscard]] HEDDLE_DETAIL_INLINE int step() const { return static_cast<int>(index(stride)); }
  [[nodiscard]] HEDDLE_DETAIL_INLINE int taps() const {
    return static_cast<int>(at<last_letter<typename Filter::names>>(filter.shape));
  }
};

template <class Task>
constexpr bool has_strided_lines() {
  using anchor = anchor_type<Task>;
  if constexpr (strided_line_axis<anchor> == 'w') return is_inner_filter<child_type<anchor, 0>>;
  return false;
}

template <char A, class Node>
auto band_of_line(const Node& n) {
  const auto& window = n.policy.how.window;
  return filter_band<typename Node::value_type, child_type<Node, 1>, decltype(at<A>(window.stride)),
                     Node::policy_type::transposed>{
      nth<1>(n.children), at<A>(window.stride), static_cast<int>(at<A>(window.before)),
      static_cast<int>(at<A>(nth<0>(n.children).shape)), static_cast<int>(at<A>(n.shape))};
}

template <class Task>
auto with_banded_lines(const Task& work) {
  const auto& along = anchor_of(work);
  const auto& down = nth<0>(along.children);
  return with_anchor(work, banded_node<typename anchor_type<Task>::operand_type, plane_axes>(
                               along.shape, nth<0>(down.children), band_of_line<'h'>(down),
                               band_of_line<'w'>(along)));
}

}  // namespace heddle::detail
