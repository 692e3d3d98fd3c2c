// `col2im`: the adjoint of `im2col`, as a gather. Each pixel visits only the taps that can reach
// it.
#pragma once

#include <heddle/core/phases.hpp>
#include <heddle/nodes/axis_window.hpp>
#include <heddle/ops/im2col.hpp>

namespace heddle {
namespace detail {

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

  /// Those of `count` taps whose windows exist, for any lane.
  template <class Shape>
  [[nodiscard]] HEDDLE_DETAIL_INLINE stretch reaching(int count, const Shape& columns) const {
    index least = lane(column, 0);
    index most = least;
    HEDDLE_DETAIL_UNROLL
    for (int i = 1; i < lanes_of<Column>; ++i) {
      least = lesser<index>(least, lane(column, i));
      most = greater<index>(most, lane(column, i));
    }
    return taps_within(least + 1 - at<A>(columns), most, column_step, count);
  }
};

template <class Window, class Phases, class Counts>
struct col2im_window {
  using summed = typename Window::names;
  using touched = joined<taps_for<summed>, summed>;
  static constexpr bool spreads_taps = true;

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
      const auto found =
          lanewise([&](index_type y) { return solver.solve(greater<index_type>(y, 0)); }, pixel);
      return progression<A>(lanewise([](auto first) { return first.tap; }, found),
                            lanewise([](auto first) { return first.column; }, found),
                            solver.period(), solver.gap());
    }
  }

  template <char A, class... Parts>
  HEDDLE_DETAIL_INLINE static tap_progression<A, Parts...> progression(Parts... parts) {
    return {parts...};
  }

  bool operator==(const col2im_window&) const = default;
};

/// The image of this shape that the windows of `columns` add up to.
template <class Window, class Shape, class Node>
auto col2im_node(const Window& window, const Shape& shape, const Node& columns) {
  auto solvers = phases_of("col2im", window);
  auto counts = tabulate(typename Window::names{}, [&]<char A>(axis<A>) {
    return nth<position<typename Window::names, A>>(solvers).most_of(at<A>(window.taps));
  });
  using meaning = col2im_window<Window, decltype(solvers), decltype(counts)>;
  return make_node<sum_type<typename Node::value_type>>(
      axis_window<meaning>{{window, solvers, counts}}, shape, columns);
}

template <class Window, class Phases, class Counts>
auto adjoint(const col2im_window<Window, Phases, Counts>& meaning, auto, const auto& dy,
             const auto&, const auto& columns) {
  return index_map_node(im2col_map<Window>{meaning.window, {}}, columns.shape, dy);
}

template <class Window, class Outside>
auto adjoint(const im2col_map<Window, Outside>& map, auto, const auto& dy, const auto&,
             const auto& image) {
  return col2im_node(map.window, image.shape, dy);
}

}  // namespace detail

/// image[y, x] = the sum of columns[r, s, i, j] over i * stride + r * dilation - padding = y, and
/// likewise for x. `size(...)` is the image's, and the options are those of `im2col`.
template <detail::shaped X, class... Options>
auto col2im(X&& columns, const Options&... options) {
  using namespace detail;
  static_assert(takes_option<decltype(stray_among<size_tag, window_tag, stride_tag, dilation_tag,
                                                  padding_tag>(options...))>,
                "heddle::col2im: remove an option; it takes only size, window, stride, dilation "
                "and a padding");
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
        return col2im_node(placed.window, arrange<names>(image, root.shape), root);
      },
      std::forward<X>(columns));
}

}  // namespace heddle
