// A sum of any length that the plan has evaluated in place; see plan/pair_sums.hpp. It is strict.
#pragma once

#include <heddle/core/long_sum.hpp>
#include <heddle/nodes/strict.hpp>

namespace heddle::detail {

/// `Sum` is a reduction over one axis. Unless it is `Compared`, a schedule may add it up otherwise.
template <class Sum, bool Compared>
struct looped_sum : Sum {
  using original = Sum;
  static constexpr kind what = kind::axis_window;
  static constexpr char axis_summed = last_letter<typename Sum::summed>;
  /// The loads of the first terms have no branch before them, so that they can leave an outer loop.
  static constexpr int unrolled = 3;

  template <class Node, class Point>
  HEDDLE_DETAIL_INLINE static auto value_at(const Node& n, const Point& p) {
    using index_type = typename Point::index_type;
    const auto count = static_cast<index_type>(at<axis_summed>(n.policy.extents));
    long_sum<lanes_type<total_type<Node>, lanes_along<Point, typename Node::names>>> sum;
    const void* const zeros = zero_element();
    HEDDLE_DETAIL_UNROLL
    for (index_type i = 0; i < unrolled; ++i) {
      const auto term = Sum::term(n, with(p, put<axis_summed>(i), restrict_to(p, i < count),
                                          put<style_key>(mergeable_loads{zeros})));
      if (i < count) sum.run = lanewise(strict_summing{}, sum.run, term);
    }
    if (count <= unrolled) return convert_lanes<typename Node::value_type>(sum.run);
    HEDDLE_DETAIL_UNROLL_BY(1)
    for (index_type i = unrolled; i < count; ++i) {
      sum.run = lanewise(strict_summing{}, sum.run, Sum::term(n, with(p, put<axis_summed>(i))));
      if (i % most_run_terms == 0) sum.end_run();
    }
    return convert_lanes<typename Node::value_type>(sum.value());
  }
};

}  // namespace heddle::detail
