// What `narrow`, `flip` and `select` share.
#pragma once

#include <heddle/nodes/elementwise.hpp>
#include <heddle/nodes/slice_map.hpp>

namespace heddle::detail {

/// A slice put back in its place, with 0 around it. Its operand has the dropped axes too, with
/// extent 1.
template <class Start, class Step>
struct unslice_map {
  using sets = typename Start::names;
  using uses = sets;

  template <char A>
  static constexpr axis_reach reach =
      static_at<Step, A> == 1 ? axis_reach{.before = static_at<Start, A>} : unbounded_reach;

  slice_map<Start, Step> slice;
  zero outside;

  template <char A, class Point>
  HEDDLE_DETAIL_INLINE auto source(axis<A>, const Point& p, [[maybe_unused]] index extent) const {
    using index_type = typename Point::index_type;
    const auto x = shifted(get<A>(p), -at<A>(slice.start));
    if constexpr (const auto by = at_or<A>(slice.step, one{}); static_value<decltype(by)> == 1) {
      return x;
    } else {
      // The step of a single element may be too large for a coordinate.
      const auto step =
          static_cast<index_type>(static_value<decltype(by)> == -1 || extent > 1 ? index(by) : 1);
      return lanewise([&](index_type i) { return i % step == 0 ? i / step : -1; }, x);
    }
  }

  bool operator==(const unslice_map& other) const { return slice == other.slice; }
};

template <class Start, class Step, class Dy, class X>
auto adjoint(const slice_map<Start, Step>& map, auto, const Dy& dy, const auto&, const X& x) {
  const auto shape = arrange<typename X::names>(dy.shape, uniform_dims<typename X::names>(one{}));
  return index_map_node(unslice_map<Start, Step>{map, {}}, x.shape, reshaped(shape, dy));
}

template <class Start, class Step, class X>
auto adjoint(const unslice_map<Start, Step>& map, auto, const auto& dy, const auto&, const X& x) {
  using dropped = without<typename Start::names, typename Step::names>;
  return index_map_node(map.slice, arrange<without<typename X::names, dropped>>(x.shape), dy);
}

/// A view if `x` is a view or a tensor, and else an expression. The slice must lie inside `x`.
template <shaped X, class Shape, class Start, class Step>
auto sliced(const char* operation, X&& x, const Shape& shape, const Start& start,
            const Step& step) {
  if constexpr (stored<X>) {
    return slice_map{start, step}.viewed(operation, as_view(std::forward<X>(x)), shape);
  } else {
    return compose(
        [&](const auto& root) {
          return index_map_node(slice_map<Start, Step>{start, step}, shape, root);
        },
        x);
  }
}

}  // namespace heddle::detail
