// `resize`: resamples axes to other extents.
#pragma once

#include <heddle/nodes/expression.hpp>
#include <heddle/ops/resize/bands.hpp>
#include <heddle/ops/resize/nearest.hpp>

namespace heddle {
namespace detail {

/// The most pixels that a resized axis may have, before and after.
inline constexpr index most_resized = index{1} << 30;

/// floor(in * p / q).
template <char A, class In, class P, class Q>
auto scaled_extent(In in, P p, Q q) {
  if constexpr (fixed<In, P, Q>) {
    return in * p / q;
  } else {
    const wide_index out = wide_index{index(in)} * index(p) / index(q);
    if (out > most_resized) {
      fail("resize", "axis ", A, " has extent ", in, ", which scaled by ", p, "/", q,
           " is more than the limit of ", most_resized);
    }
    return static_cast<index>(out);
  }
}

/// Applies the bands, which are in the order of `out`'s axes: the last two of these axes in one
/// node, and each earlier one in its own.
template <class Real, class Node, class Out, class Bands, char First, char... Rest>
auto interpolated(const Node& x, const Out& out, const Bands& bands, axes<First, Rest...>) {
  const auto along = [&]<char... A>(axes<A...>) {
    return banded_node<Real, axes<A...>>(updated(x.shape, arrange<axes<A...>>(out)), x,
                                         nth<position<typename Out::names, A>>(bands)...);
  };
  if constexpr (sizeof...(Rest) < 2) {
    return along(axes<First, Rest...>{});
  } else {
    return interpolated<Real>(along(axis<First>{}), out, bands, axes<Rest...>{});
  }
}

/// An option with this tag stands for all the others: see resize/presets.hpp.
struct preset_tag;

template <class... Options>
inline constexpr bool gives_method =
    times_given<method_tag, Options...> + times_given<preset_tag, Options...> > 0;

/// Scales `x` by p / q to the extents `out`. `Given` says that the user chose p and q.
template <bool Given, class Node, char... A, index... Static, class P, class Q, class... Options>
auto resize_node(const Node& x, const dims<axes<A...>, Static...>& out, const P& p, const Q& q,
                 const Options&... options) {
  check_range<0>("resize", "size", out, most_resized);
  for_each_axis(axes<A...>{}, [&]<char X>(axis<X>) {
    if (at<X>(x.shape) == 0 && at<X>(out) != 0) {
      fail("resize", "axis ", X, " has extent 0, and cannot grow to ", at<X>(out));
    }
  });
  [[maybe_unused]] constexpr alignment mode =
      decltype(pick<alignment_tag>(half_pixel, options...))::mode;
  [[maybe_unused]] const auto method = pick<method_tag>(nearest, options...);
  if constexpr (times_given<preset_tag, Options...> > 0) {
    return pick<preset_tag>(0, options...).template node<Given>(x, out, p, q, options...);
  } else if constexpr (std::is_same_v<decltype(method), const nearest_method>) {
    static_assert(times_given<antialias_option, Options...> +
                          times_given<exclude_outside_option, Options...> ==
                      0,
                  "heddle::resize: antialias and exclude_outside do not apply to nearest");
    constexpr rounding round = decltype(pick<rounding_tag>(ties_up, options...))::mode;
    auto lines = tuple_of(nearest_line<mode, round, (Given && static_at<Q, A> != 1)>(
        at<A>(x.shape), at<A>(out), at<A>(p), at<A>(q))...);
    return index_map_node(nearest_map<axes<A...>, decltype(lines)>{lines}, updated(x.shape, out),
                          x);
  } else {
    static_assert(times_given<rounding_tag, Options...> == 0,
                  "heddle::resize: a rounding applies only to nearest");
    using real = real_type<typename Node::operand_type>;
    const auto bands = tuple_of(interpolation_for<real, A, mode, (Given && static_at<Q, A> != 1)>(
        at<A>(x.shape), at<A>(out), at<A>(p), at<A>(q), method, options...)...);
    return interpolated<real>(x, out, bands, common<typename Node::names, axes<A...>>{});
  }
}

}  // namespace detail

/// `x` resampled along `Axes` to `size(...)`, or by `scale(...)` to floor(in * scale). The options
/// are the method and a coordinate convention; for `nearest` also a rounding, and for the others
/// `antialias` and `exclude_outside`. A preset, such as `pillow::bicubic`, stands for them all.
template <detail::literal Axes = "hw", detail::shaped X, class... Options>
auto resize(X&& x, const Options&... options) {
  using namespace detail;
  using names = axes_from<Axes>;
  static_assert(
      takes_option<
          decltype(stray_among<size_tag, scale_tag, method_tag, alignment_tag, rounding_tag,
                               antialias_option, exclude_outside_option, preset_tag>(options...))>,
      "heddle::resize: remove an option; it takes only size, scale, a method or a preset, "
      "coordinates, a rounding, antialias and exclude_outside");
  static_assert(times_given<size_tag, Options...> + times_given<scale_tag, Options...> == 1,
                "heddle::resize: give either size(...) or scale(...)");
  static_assert(gives_method<Options...>,
                "heddle::resize: give a method: nearest, linear, cubic, lanczos, area or a preset");
  return compose<(finds<names, X>::all && gives_method<Options...>)>(
      [&](const auto& root) {
        const auto in = arrange<names>(root.shape);
        check_range<0>("resize", "extent", in, most_resized);
        if constexpr (times_given<scale_tag, Options...> > 0) {
          const auto factors = pick<scale_tag>(0, options...);
          const auto p = detail::bind<names>(factors.numerators);
          const auto q = detail::bind<names>(factors.denominators);
          check_range<1>("resize", "a scale whose numerator is", p, most_term);
          check_range<1>("resize", "a scale whose denominator is", q, most_term);
          const auto out = tabulate(names{}, [&]<char A>(axis<A>) {
            return scaled_extent<A>(at<A>(in), at<A>(p), at<A>(q));
          });
          return resize_node<true>(root, out, p, q, options...);
        } else {
          const auto out = detail::bind<names>(pick<size_tag>(heddle::size(0), options...));
          return resize_node<false>(root, out, out, in, options...);
        }
      },
      std::forward<X>(x));
}

}  // namespace heddle
