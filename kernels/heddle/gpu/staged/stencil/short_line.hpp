// A short filter along rows of narrow elements. The stencil would move those one by one, so it is
// evaluated in place: a thread's own pack is one load, and the few elements around it come from the
// cache.
#pragma once

#include <heddle/gpu/tile/filter_loop.hpp>
#include <heddle/gpu/tuning/stencil_blocking.hpp>

namespace heddle::detail {

template <class Contraction>
struct short_line : Contraction {
  using line = typename Contraction::template line<'w'>;
  using summed = axes<>;
  static constexpr kind what = kind::axis_window;
  static constexpr int before = static_cast<int>(line::reach.before);
  static constexpr int after = line::count - 1 - before;

  static one taps(auto) { return {}; }

  template <class Node, class Point>
  HEDDLE_DETAIL_INLINE static auto value_at(const Node& n, const Point& p) {
    using sum = typename Node::value_type;
    constexpr int lanes = lanes_of<slot_type<'w', Point>>;
    const auto q = with(p, put<live_key>(any(get<live_key>(p))));
    const auto one_by_one = with(q, put<style_key>(scalar_loads{}));
    // The pack comes last, since its load is waited for at once.
    const auto first = inputs<greater(before, 1)>(n, one_by_one, -before);
    const auto last = inputs<greater(after, 1)>(n, one_by_one, lanes);
    const auto weights = filled<line::count>(
        evaluate(nth<1>(n.children),
                 with(one_by_one, put<'s'>(ramp<typename Point::index_type, line::count>{0}))));
    const auto own = inputs<lanes>(n, q, 0);
    pack<sum, lanes> totals{};
    filter_loop<lanes, line::count>::by_taps(
        elements_from(totals.values),
        [&](int j) {
          return convert<sum>(weights.values[Contraction::transposed ? line::count - 1 - j : j]);
        },
        [&](int i) {
          if (i < before) return convert<sum>(first.values[i]);
          return convert<sum>(i < before + lanes ? own.values[i - before]
                                                 : last.values[i - before - lanes]);
        });
    return totals;
  }

 private:
  /// From so far past the point's first lane on.
  template <int Count, class Node, class Point>
  HEDDLE_DETAIL_INLINE static auto inputs(const Node& n, const Point& p, int offset) {
    const auto& image = nth<0>(n.children);
    const ramp<typename Point::index_type, Count> x{get<'w'>(p).base + offset};
    return filled<Count>(
        evaluate_or_zero(image, with(p, put<'w'>(x)), within(x, at<'w'>(image.shape))));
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
    return std::is_same_v<typename policy::touched, axis<'w'>> && line::known &&
           line::stride == 1 && line::gap == 1 && line::count <= most_short_taps &&
           line::reach.before >= 0 && line::reach.before < line::count &&
           anchor_inner<Task>() == 'w' && wishes.along && wishes.across == '\0' &&
           wishes.loads <= 2 && (wishes.widest < 4 || sizeof(typename out::value_type) < 4);
  }
  return false;
}

}  // namespace heddle::detail
