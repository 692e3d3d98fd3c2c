// `narrow` and `narrow_as`: a window of some axes.
#pragma once

#include <heddle/ops/slice.hpp>

namespace heddle {
namespace detail {

struct start_tag;
struct step_tag;

template <class X, class Start, class Size, class Step>
auto narrowed(const char* operation, X&& x, const Start& start, const Size& size,
              const Step& step) {
  const auto shape = shape_of(x);
  check_range<0>(operation, "start", start);
  check_range<0>(operation, "size", size);
  for_each_axis(typename Size::names{}, [&]<char A>(axis<A>) {
    const auto extent = at<A>(shape);
    const auto first = at<A>(start);
    const auto count = at<A>(size);
    const auto by = at<A>(step);
    const auto last = checked_sum(operation, first, checked_product(operation, count - one{}, by));
    static_assert(!(surely_less<zero, decltype(count)> &&
                    surely_less<decltype(extent - one{}), decltype(last)>),
                  "heddle::narrow: the window does not fit the axis");
    if (by == 0) fail(operation, "axis ", A, " has step 0");
    if (by == 1 && last >= extent) {
      fail(operation, "axis ", A, " has extent ", extent, ", but start ", first, " + size ", count,
           " needs ", checked_sum(operation, last, 1));
    }
    if (count == 0 ? first > extent : greater<index>(first, last) >= extent || last < 0) {
      fail(operation, "axis ", A, " has extent ", extent, ", but start ", first, ", size ", count,
           " and step ", by, " read from ", first, " to ", last);
    }
  });
  return sliced(operation, std::forward<X>(x), updated(shape, size), start, step);
}

}  // namespace detail

/// Where a window begins on each axis.
template <detail::integer... Values>
constexpr auto start(Values... values) {
  return detail::make_list<detail::start_tag>(values...);
}

/// The distance between the elements of a window. It may be negative.
template <detail::integer... Values>
constexpr auto step(Values... values) {
  return detail::make_list<detail::step_tag>(values...);
}

/// result[i] = x[start + i * step] for i < size, on each of the axes.
template <detail::literal Axes, detail::shaped X, class... Options>
auto narrow(X&& x, const Options&... options) {
  using namespace detail;
  using names = axes_from<Axes>;
  static_assert(takes_option<decltype(stray_among<start_tag, size_tag, step_tag>(options...))>,
                "heddle::narrow: remove an option; it takes only start, size and step");
  static_assert(times_given<size_tag, Options...> > 0, "heddle::narrow: give size(...)");
  if constexpr (finds<names, X>::all) {
    return narrowed("narrow", std::forward<X>(x),
                    detail::bind<names>(pick<start_tag>(start(zero{}), options...)),
                    detail::bind<names>(pick<size_tag>(heddle::size(0), options...)),
                    detail::bind<names>(pick<step_tag>(step(one{}), options...)));
  } else {
    return mistaken_expression<X>();
  }
}

/// The window at the origin with the extents that `like` has on these axes. `like` is never read.
template <detail::literal Axes, detail::shaped X, detail::shaped Like>
auto narrow_as(X&& x, const Like& like) {
  using namespace detail;
  using names = axes_from<Axes>;
  if constexpr (finds<names, X>::all && finds<names, Like>::all) {
    return narrowed("narrow_as", std::forward<X>(x), uniform_dims<names>(zero{}),
                    arrange<names>(shape_of(like)), uniform_dims<names>(one{}));
  } else {
    return mistaken_expression<X, Like>();
  }
}

}  // namespace heddle
