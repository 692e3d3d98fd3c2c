// Contractions: sums of products over a sliding window, and over channels if dense. A convolution
// and its two adjoints are the same products, summed over different axes.
#pragma once

#include <heddle/core/phases.hpp>
#include <heddle/nodes/index_map.hpp>
#include <heddle/nodes/reduction.hpp>
#include <heddle/nodes/tap_line.hpp>

namespace heddle::detail {

/// Square filter sizes that get a kernel of their own, if the taps are known only at run time.
template <index... Sizes>
struct size_choices {
  using tag = size_choices<>;
};

/// `Groups` has the number of groups as `g`, and the output channels of each as `k`.
/// `Rough` allows `float` factors to be rounded to tf32.
template <class Window, class Groups, bool Dense, class Sizes, bool Rough>
struct filtering {
  using window_type = Window;
  using sizes = Sizes;
  static constexpr bool dense = Dense;
  static constexpr bool rough = Rough;
  static constexpr bool grouped = static_at<Groups, 'g'> != 1;

  Window window;
  Groups groups;

  /// The group of an output channel.
  template <class Index>
  [[nodiscard]] HEDDLE_DETAIL_INLINE Index group_of([[maybe_unused]] Index channel) const {
    if constexpr (grouped) return channel / static_cast<Index>(at<'k'>(groups));
    return 0;
  }

  template <class Others>
  [[nodiscard]] filtering<Window, Others, Dense, Sizes, Rough> with_groups(
      const Others& others) const {
    return {window, others};
  }

  template <class Other>
  [[nodiscard]] filtering<Other, Groups, Dense, Sizes, Rough> with_window(
      const Other& other) const {
    return {other, groups};
  }

  template <index Size, index Before>
  [[nodiscard]] auto with_taps() const {
    using names = typename Window::names;
    const auto padded = uniform_dims<axes_if<Before != dynamic, names>>(constant<Before>{});
    sliding_window known{uniform_dims<names>(constant<Size>{}), window.stride, window.dilation,
                         updated(window.before, padded)};
    return filtering<decltype(known), Groups, Dense, size_choices<>, Rough>{known, groups};
  }

  bool operator==(const filtering&) const = default;
};

/// The children are the input and the filter. If dense, the filter's `c` is summed with the input
/// channels of a group, and its `k` is the result's `c`. Its other axes are taps, or are matched by
/// name. With `Phases` it is transposed: the window slides over the result, and not the input.
template <class Filtering, class Phases = tuple<>>
struct contraction {
  static constexpr kind what = kind::contraction;
  static constexpr bool transposed = Phases::count != 0;
  /// A dense filter fills a tile again for each block of its output channels.
  static constexpr int rereads = Filtering::dense ? 2 : 1;
  static constexpr bool reloads = Filtering::dense;
  using filtering_type = Filtering;
  using touched = typename Filtering::window_type::names;

  template <char A>
  using line = tap_line<typename Filtering::window_type, A, transposed>;
  template <char A>
  static constexpr axis_reach reach = Filtering::dense ? unbounded_reach : line<A>::reach;

  Filtering how;
  Phases phases;

  template <char A>
  [[nodiscard]] HEDDLE_DETAIL_INLINE int first_input(axis<A>, int output, index) const {
    return line<A>::first_input(how.window, output);
  }

  template <class Other>
  [[nodiscard]] contraction<Other, Phases> with_filtering(const Other& other) const {
    return {other, phases};
  }

  bool operator==(const contraction&) const = default;
};

/// A filter along one axis with more taps than this is a loop, and is not unrolled.
inline constexpr index most_short_line = 16;

/// The axis of such a filter, if it is not dense, has neither stride nor dilation, and is not
/// specialised; else 0.
template <class Policy>
inline constexpr char long_line_axis = '\0';
template <char A, index Taps, class Before, class Groups, bool Rough, class Phases>
  requires(Taps == dynamic || Taps > most_short_line)
inline constexpr char long_line_axis<contraction<
    filtering<sliding_window<dims<axis<A>, Taps>, dims<axis<A>, 1>, dims<axis<A>, 1>, Before>,
              Groups, false, size_choices<>, Rough>,
    Phases>> = A;

/// The same for one of any length that has a stride, and is the same for all planes.
template <class Node>
inline constexpr char strided_line_axis = '\0';
template <char A, class Taps, index Stride, class Before, class Groups, bool Rough, class Phases,
          class Value, class Shape, class Image, class Filter>
  requires(Stride != 1 && Filter::names::rank == 1)
inline constexpr char strided_line_axis<node<
    contraction<filtering<sliding_window<Taps, dims<axis<A>, Stride>, dims<axis<A>, 1>, Before>,
                          Groups, false, size_choices<>, Rough>,
                Phases>,
    Value, Shape, Image, Filter>> = A;

/// A filter that the launch of another computes too, and so no anchor: a line along h beneath one
/// along w, or the forward filter of a backward pass.
template <class Filter>
struct inner_filter : Filter {
  using original = Filter;
  static constexpr kind what = kind::index_map;
  static constexpr bool is_inner_filter = true;
};

template <class Node>
concept is_inner_filter = requires { requires Node::policy_type::is_inner_filter; };

/// The children are a convolution's input and its result's gradient, and the node's shape is the
/// filter's. It is a reduction over `Extents`: the result's axes that the filter does not tell
/// apart.
template <class Filtering, class Extents>
struct correlation {
  static constexpr kind what = kind::reduction;
  static constexpr bool repeats = true;
  using filtering_type = Filtering;
  using operation = summing;
  using summed = typename Extents::names;

  Filtering how;
  Extents extents;

  template <class Other>
  [[nodiscard]] correlation<Other, Extents> with_filtering(const Other& other) const {
    return {other, extents};
  }

  template <class Node, class Point>
  HEDDLE_DETAIL_INLINE static auto term(const Node& n, const Point& p) {
    constexpr typename Filtering::window_type::names spatial{};
    if constexpr (Filtering::dense) {
      const auto k = get<'k'>(p);
      const auto c = (n.policy.how.group_of(k) * at<'c'>(n.shape)) + get<'c'>(p);
      return product(n, with(p, put<'c'>(c)), with(p, put<'c'>(k)), spatial);
    } else {
      return product(n, p, p, spatial);
    }
  }

  template <class Node, class Input, class Output, char... A>
  HEDDLE_DETAIL_INLINE static auto product(const Node& n, const Input& p, const Output& output,
                                           axes<A...>) {
    using value = typename Node::value_type;
    const auto& x = nth<0>(n.children);
    const auto q =
        with(p, put<A>(n.policy.how.window.input(axis<A>{}, get<A>(p), get<tap_of<A>>(p)))...);
    return lanewise([](auto a, auto b) { return convert<value>(a) * convert<value>(b); },
                    evaluate_or_zero(x, q, both(within(get<A>(q), at<A>(x.shape))...)),
                    evaluate(nth<1>(n.children), output));
  }

  bool operator==(const correlation&) const = default;
};

template <class Node>
concept has_filter = requires { typename Node::policy_type::filtering_type; };

/// Whether a node is a dense product, whose factors must be of one half type or of none.
template <class Policy>
inline constexpr bool is_dense = requires { requires Policy::filtering_type::dense; };

}  // namespace heddle::detail
