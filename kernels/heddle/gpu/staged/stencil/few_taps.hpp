// A filter whose values are constants, and nearly all 0, such as a Laplacian of a volume. Where the
// stencil would take several passes over tiles, the other taps are read in place instead.
#pragma once

#include <heddle/gpu/tuning/stencil_blocking.hpp>
#include <heddle/graph/traits.hpp>

namespace heddle::detail {

template <class Filter>
inline constexpr int nonzero_taps = INT32_MAX;
template <class Strides, index... Values>
inline constexpr int nonzero_taps<constant_table<Strides, Values...>> =
    (0 + ... + int{Values != 0});

template <class Contraction>
struct few_taps : Contraction {
  using window_type = typename Contraction::filtering_type::window_type;
  using summed = typename window_type::names;
  static constexpr kind what = kind::axis_window;

  template <char A>
  static constexpr auto taps(axis<A>) {
    return constant<static_at<decltype(window_type::taps), A>>{};
  }

  template <class Node, class Point>
  HEDDLE_DETAIL_INLINE static auto value_at(const Node& n, const Point& p) {
    return sum_taps(n, with(p, put<style_key>(scalar_loads{})), summed{});
  }

  template <class Node, class Point, char... A>
  HEDDLE_DETAIL_INLINE static auto sum_taps(const Node& n, const Point& p, axes<A...>) {
    using sum = typename Node::value_type;
    using filter = child_type<Node, 1>;
    const auto& image = nth<0>(n.children);
    auto total = filled<lanes_along<Point, typename Node::names>>(-sum{0});
    for_each_term<typename filter::shape_type>(p, typename filter::names{}, [&](const auto& tap) {
      const int weight = evaluate(nth<1>(n.children), tap);
      if (weight == 0) return;
      const auto q = with(p, put<A>(n.policy.input(axis<A>{}, get<A>(p), get<tap_of<A>>(tap)))...);
      total = lanewise(
          [&](sum so_far, auto x) { return so_far + (convert<sum>(weight) * convert<sum>(x)); },
          total, evaluate_or_zero(image, q, both(within(get<A>(q), at<A>(image.shape))...)));
    });
    return total;
  }

  template <char A, class Output, class Tap>
  [[nodiscard]] HEDDLE_DETAIL_INLINE auto input(axis<A> a, const Output& output, Tap tap) const {
    const auto& window = this->how.window;
    if constexpr (Contraction::transposed) {
      return shifted(shifted(output, at<A>(window.before)), -scaled(tap, at<A>(window.dilation)));
    } else {
      return window.input(a, output, tap);
    }
  }
};

template <class Task>
constexpr bool has_few_taps() {
  using anchor = anchor_type<Task>;
  if constexpr (anchor::what == kind::contraction && !is_dense<typename anchor::policy_type>) {
    using filter = child_type<anchor, 1>;
    if constexpr (nonzero_taps<typename filter::policy_type> <= most_taps_in_place &&
                  floating<typename anchor::value_type>) {
      using blocking = stencil_blocking<decltype(make_stencil(std::declval<Task>()))>;
      using window = typename anchor::policy_type::filtering_type::window_type;
      return !blocking::one_pass && blocking::light_producer &&
             std::is_same_v<typename filter::names, taps_for<typename window::names>> &&
             static_stride<decltype(window::stride)>(-1) == 1 &&
             static_stride<typename filter::shape_type>(-1) <= most_chained_taps;
    }
  }
  return false;
}

}  // namespace heddle::detail
