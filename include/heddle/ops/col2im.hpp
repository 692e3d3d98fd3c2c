// `col2im`: the adjoint of `im2col`, as a gather. Each pixel visits only the taps that can reach
// it.
#pragma once

#include <heddle/core/divisor.hpp>
#include <heddle/core/window.hpp>
#include <heddle/nodes/axis_window.hpp>
#include <heddle/nodes/expression.hpp>
#include <numeric>

namespace heddle {
namespace detail {

/// The most that a stride or a dilation may be, so that the product of two fits 32 bits.
inline constexpr index most_phases = index{1} << 15;

/// The taps that reach a pixel: tap j is `tap + j * tap_step` of the window `column - j *
/// column_step`.
template <char A, class Tap, class Column, class TapStep, class ColumnStep>
struct tap_progression {
  Tap tap;
  Column column;
  TapStep tap_step;
  ColumnStep column_step;

  template <class Point, class Shape, class F>
  HEDDLE_DETAIL_INLINE void visit(int j, const Point& p, const Shape& columns, const F& f) const {
    const auto t = shifted(tap, j * index(tap_step));
    const auto q = shifted(column, -j * index(column_step));
    f(with(p, put<tap_of<A>>(t), put<A>(q)),
      both(within(t, at<tap_of<A>>(columns)), within(q, at<A>(columns))));
  }
};

/// Solves column * stride + tap * dilation = pixel along one axis. With g the greatest common
/// divisor of stride and dilation, the pixel must be a multiple of g, and the taps are stride / g
/// apart.
template <index Stride, index Dilation>
struct phases {
  static constexpr bool known = Stride != dynamic && Dilation != dynamic;
  static constexpr index static_common = known ? std::gcd(Stride, Dilation) : dynamic;
  static constexpr index static_period = known ? Stride / static_common : dynamic;

  divisor<Stride> stride;
  divisor<static_common> common;
  divisor<static_period> period;
  std::int32_t column_step = 1;
  std::int32_t inverse = 0;  // of column_step, modulo period

  phases(index by, index dilation)
      : stride(by),
        common(std::gcd(by, dilation)),
        period(by / common.value),
        column_step(static_cast<std::int32_t>(dilation / common.value)) {
    while ((index{inverse} * column_step) % period.value != 1 % period.value) ++inverse;
  }

  bool operator==(const phases&) const = default;
};

template <class Window, class Phases, class Counts>
struct col2im_window {
  using summed = typename Window::names;
  using touched = joined<taps_for<summed>, summed>;

  Window window;
  Phases all_phases;
  Counts counts;

  template <char A>
  HEDDLE_DETAIL_INLINE auto taps(axis<A>) const {
    return at<A>(counts);
  }

  template <char A>
  static constexpr int period =
      static_cast<int>(static_at<decltype(Window::dilation), A> == 1
                           ? greater<index>(static_at<decltype(Window::stride), A>, 1)
                           : 1);

  template <int Lanes, char A, class Index>
  HEDDLE_DETAIL_INLINE auto phase_span(axis<A>, Index first) const {
    // If any of the outputs is live, this makes the first one's pixel positive.
    const Index raised = shifted(first, at<A>(window.before) + (Lanes * period<A>));
    const auto [column, phase] = nth<position<summed, A>>(all_phases).stride.divide(raised);
    return progression<A>(phase, ramp<Index, Lanes>{column - Lanes}, at<A>(window.stride), one{});
  }

  template <char A, class Point>
  HEDDLE_DETAIL_INLINE auto span(axis<A>, const Point& p) const {
    using index_type = typename Point::index_type;
    const auto pixel = shifted(get<A>(p), at<A>(window.before));
    const auto stride = at<A>(window.stride);
    const auto dilation = at<A>(window.dilation);
    const auto& solver = nth<position<summed, A>>(all_phases);
    if constexpr (static_value<decltype(stride)> == 1) {
      return progression<A>(index_type{0}, pixel, stride, dilation);
    } else {
      const auto parts = lanewise(
          [&](index_type y) { return solver.stride.divide(greater<index_type>(y, 0)); }, pixel);
      const auto column = lanewise([](auto part) { return part.quotient; }, parts);
      const auto phase = lanewise([](auto part) { return part.remainder; }, parts);
      if constexpr (static_value<decltype(dilation)> == 1) {
        return progression<A>(phase, column, stride, dilation);
      } else {
        // A pixel that no tap reaches gets a first tap so far below 0 that all are out of range.
        const auto tap = lanewise(
            [&](index_type rest) {
              const auto [multiple, off] = solver.common.divide(rest);
              return off == 0 ? solver.period.divide(multiple * solver.inverse).remainder
                              : index_type{INT32_MIN / 2};
            },
            phase);
        const auto back = lanewise(
            [&](index_type t) {
              const auto reach = greater<index_type>(t, 0) * static_cast<index_type>(dilation);
              return -solver.stride.divide(reach).quotient;
            },
            tap);
        return progression<A>(tap, shifted(column, back), solver.period.value, solver.column_step);
      }
    }
  }

  template <char A, class... Parts>
  HEDDLE_DETAIL_INLINE static tap_progression<A, Parts...> progression(Parts... parts) {
    return {parts...};
  }

  bool operator==(const col2im_window&) const = default;
};

template <class Window, char... A>
auto invert_window(const Window& window, axes<A...> names) {
  const auto solvers = tuple_of(
      phases<static_at<decltype(window.stride), A>, static_at<decltype(window.dilation), A>>(
          at<A>(window.stride), at<A>(window.dilation))...);
  const auto counts = tabulate(names, [&]<char X>(axis<X>) {
    const auto& solver = nth<position<axes<A...>, X>>(solvers);
    constexpr index period = std::remove_cvref_t<decltype(solver)>::static_period;
    if constexpr (period != dynamic) {
      return (at<X>(window.taps) + constant<period - 1>{}) / constant<period>{};
    } else {
      return ceil_div<index>(at<X>(window.taps), solver.period.value);
    }
  });
  using meaning = col2im_window<Window, std::remove_const_t<decltype(solvers)>,
                                std::remove_const_t<decltype(counts)>>;
  return axis_window<meaning>{{window, solvers, counts}};
}

}  // namespace detail

/// image[y, x] = the sum of columns[r, s, i, j] over i * stride + r * dilation - padding = y, and
/// likewise for x. `size(...)` is the image's, and the options are those of `im2col`.
template <detail::shaped X, class... Options>
auto col2im(X&& columns, const Options&... options) {
  using namespace detail;
  allow_options<size_tag, window_tag, stride_tag, dilation_tag, padding_tag>(options...);
  static_assert(times_given<size_tag, Options...> > 0,
                "heddle::col2im: give the image's size(...)");
  return compose(
      [&]<class Root>(const Root& root) {
        using spatial = spaces_for<typename Root::names>;
        static_assert(spatial::rank > 0 && has_all<typename Root::names, spatial>,
                      "heddle::col2im: the columns need taps t, r or s, each beside its d, h or w");
        const auto image = detail::bind<spatial>(pick<size_tag>(heddle::size(0), options...));
        check_range<0>("col2im", "size", image);
        const auto counts =
            tabulate(spatial{}, [&]<char A>(axis<A>) { return at<tap_of<A>>(root.shape); });
        if constexpr (times_given<window_tag, Options...> > 0) {
          meet<spatial>("col2im", counts, detail::bind<spatial>(pick<window_tag>(0, options...)));
        }
        const auto placed = place_window("col2im", image, counts, options...);
        check_range<1>("col2im", "stride", placed.window.stride, most_phases);
        check_range<1>("col2im", "dilation", placed.window.dilation, most_phases);
        for_each_axis(spatial{}, [&]<char A>(axis<A>) {
          static_assert(
              !surely_unequal<decltype(at<A>(placed.outputs)), decltype(at<A>(root.shape))>,
              "heddle::col2im: the columns do not have as many windows as the image");
          if (at<A>(placed.outputs) != at<A>(root.shape)) {
            fail("col2im", "axis ", A, " has ", at<A>(root.shape), " columns, but an image of ",
                 at<A>(image), " has ", at<A>(placed.outputs), " windows");
          }
        });
        using names = without<typename Root::names, taps_for<spatial>>;
        return make_node<sum_type<typename Root::value_type>>(
            invert_window(placed.window, spatial{}), arrange<names>(image, root.shape), root);
      },
      std::forward<X>(columns));
}

}  // namespace heddle
