// A short filter along rows of narrow elements. The stencil would move those one by one, so it is
// evaluated in place: a thread's own pack is one load, and the few elements around it come from the
// cache.
#pragma once

#include <heddle/gpu/tile/filter_loop.hpp>
#include <heddle/gpu/tile/margins.hpp>
#include <heddle/gpu/tuning/stencil_blocking.hpp>

namespace heddle::detail {

/// Whether a `tap_line` is short, and each output has its own input among its taps.
template <class Line>
inline constexpr bool is_short_line =
    Line::known && Line::stride == 1 && Line::gap == 1 && Line::count <= most_short_taps &&
    Line::reach.before >= 0 && Line::reach.before < Line::count;

template <class Contraction>
struct short_line : Contraction {
  using line = typename Contraction::template line<'w'>;
  using summed = axes<>;
  static constexpr kind what = kind::axis_window;

  static one taps(auto) { return {}; }

  template <class Node, class Point>
  HEDDLE_DETAIL_INLINE static auto value_at(const Node& n, const Point& p) {
    using sum = typename Node::value_type;
    constexpr int lanes = lanes_of<slot_type<'w', Point>>;
    constexpr int count = line::count;
    const auto weights = filled<count>(
        evaluate(nth<1>(n.children),
                 with(p, put<'s'>(ramp<typename Point::index_type, count>{0}),
                      put<live_key>(any(get<live_key>(p))), put<style_key>(scalar_loads{}))));
    constexpr auto before = static_cast<int>(line::reach.before);
    const auto inputs =
        row_with_margins<sum, before, count - 1 - before, 'w', true>(nth<0>(n.children), p);
    pack<sum, lanes> totals{};
    filter_loop<lanes, count>::by_taps(
        elements_from(totals.values),
        [&](int j) {
          return convert<sum>(weights.values[Contraction::transposed ? count - 1 - j : j]);
        },
        elements_from(inputs.values));
    return totals;
  }
};

template <class Task>
constexpr bool has_short_line() {
  using anchor = anchor_type<Task>;
  using policy = typename anchor::policy_type;
  if constexpr (anchor::what == kind::contraction && !is_dense<policy>) {
    using line = typename policy::template line<'w'>;
    using out = typename Task::out_type;
    constexpr preference wishes = prefers<child_type<anchor, 0>, 'w'>;
    return std::is_same_v<typename policy::touched, axis<'w'>> && is_short_line<line> &&
           anchor_inner<Task>() == 'w' && wishes.along && wishes.across == '\0' &&
           wishes.loads <= 4 && (wishes.widest < 4 || sizeof(typename out::value_type) < 4);
  }
  return false;
}

}  // namespace heddle::detail
