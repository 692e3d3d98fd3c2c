// `roll`: moves elements along axes, around their ends.
#pragma once

#include <heddle/nodes/expression.hpp>
#include <heddle/nodes/index_map.hpp>

namespace heddle {
namespace detail {

struct shift_tag;

/// Each shift is from 0 to its axis's extent.
template <class Shifts>
struct roll_map {
  using sets = typename Shifts::names;
  using uses = sets;

  Shifts shifts;

  template <char A, class Point>
  HEDDLE_DETAIL_INLINE auto source(axis<A>, const Point& p, index extent) const {
    using index_type = typename Point::index_type;
    return lanewise(
        [&](index_type i) { return i < 0 ? wrapping_sum(i, static_cast<index_type>(extent)) : i; },
        shifted(get<A>(p), -at<A>(shifts)));
  }

  bool operator==(const roll_map&) const = default;
};

template <class Shifts, class Node>
auto roll_node(const Shifts& given, const Node& x) {
  auto shifts = tabulate(typename Shifts::names{}, [&]<char A>(axis<A>) {
    const auto extent = greater<index>(at<A>(x.shape), 1);
    const index by = at<A>(given) % extent;
    return by < 0 ? by + extent : by;
  });
  return index_map_node(roll_map<decltype(shifts)>{shifts}, x.shape, x);
}

template <class Shifts, int I, class Dy, class... Others>
auto adjoint(const roll_map<Shifts>& map, ordinal<I>, const Dy& dy, const Others&...) {
  return roll_node(
      tabulate(typename Shifts::names{}, [&]<char A>(axis<A>) { return -at<A>(map.shifts); }), dy);
}

}  // namespace detail

/// How far `roll` moves each axis. It may be negative, or more than the extent.
template <detail::integer... Values>
constexpr auto shift(Values... values) {
  return detail::make_list<detail::shift_tag>(values...);
}

/// result[(i + shift) mod extent] = x[i] on each of the axes.
template <detail::literal Axes, detail::shaped X, detail::tagged<detail::shift_tag> Shift>
auto roll(X&& x, const Shift& by) {
  using namespace detail;
  using names = axes_from<Axes>;
  const auto shifts = detail::bind<names>(by);
  return compose<finds<names, X>::all>([&](const auto& root) { return roll_node(shifts, root); },
                                       std::forward<X>(x));
}

}  // namespace heddle
