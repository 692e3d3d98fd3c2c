// Banded nodes: along one or two axes, each output is a weighted sum of a stretch of inputs.
//
// A `Band` describes one axis. It has `inputs()`, `outputs()`, and
//
//   cover(o)     the stretch that output o reads; both its ends rise with o
//   weights(o)   a function that gives the weight of an input, which is 0 outside that stretch
//   is_wide()    optionally, whether an output has very many weights; if not, `weights<false>(o)`
//                does without the code for that
//   most_taps()  optionally, the most inputs that an output covers
//   is_costly    optionally, that the weights are always worth a table
//   reversed()   the band of the adjoint
//   forward      only in such a band: the one that it reverses
//   in_double()  the same band with weights in `double`, if they are in `float`
//   fixed_taps   if not 0, `taps_of(o)` gives so many inputs and their weights
//   bounds       optionally, its `axis_reach`
#pragma once

#include <heddle/nodes/reach.hpp>

namespace heddle::detail {

template <class Real, int Count>
struct weighted_taps {
  int first;  // before it was clamped
  int inputs[Count];
  Real weights[Count];
};

template <class Band>
bool is_wide([[maybe_unused]] const Band& band) {
  if constexpr (requires { band.is_wide(); }) return band.is_wide();
  return false;
}

template <bool Wide, class Band>
HEDDLE_DETAIL_INLINE auto weights_of(const Band& band, int output) {
  if constexpr (requires { &Band::is_wide; }) {
    return band.template weights<Wide>(output);
  } else {
    return band.weights(output);
  }
}

/// sum + weight * x, to which a weight of 0 adds nothing. An input of type `Input` may not be
/// finite.
template <class Input, class Real>
HEDDLE_DETAIL_INLINE Real with_tap(Real sum, Real weight, Real x) {
  return !floating<Input> || weight != 0 ? sum + (weight * x) : sum;
}

/// With few taps it can be evaluated in place. With many it is the anchor of a launch, which takes
/// one axis after the other.
template <class Axes, class Bands, bool InPlace>
struct banded {
  static constexpr kind what = InPlace ? kind::axis_window : kind::banded;
  static constexpr bool repeats = InPlace;
  /// An adjoint as a rule shrinks, and so meets each input about once.
  static constexpr bool reloads = !InPlace && !requires(nth_type<0, Bands> band) { band.forward; };
  static constexpr bool blends = true;
  static constexpr bool passes_nan = InPlace;  // in haste
  template <class Node>
  static constexpr bool guards = floating<typename child_type<Node, 0>::value_type>;
  using summed = Axes;
  using touched = Axes;

  Bands bands;

  template <char A>
  using band_type = nth_type<position<Axes, A>, Bands>;

  template <char A>
  [[nodiscard]] HEDDLE_DETAIL_INLINE const band_type<A>& band() const {
    return nth<position<Axes, A>>(bands);
  }

  template <char A>
  static constexpr axis_reach reach = [] {
    if constexpr (InPlace && requires { band_type<A>::bounds; }) return band_type<A>::bounds;
    return unbounded_reach;
  }();

  template <char A>
  [[nodiscard]] HEDDLE_DETAIL_INLINE int first_input(axis<A>, int output, index) const {
    return band<A>().cover(output).first;
  }

  /// The taps of one output. For an anchor they vary, and this gives those of the middle output.
  template <char A>
  [[nodiscard]] auto taps(axis<A>) const {
    if constexpr (InPlace) {
      return constant<band_type<A>::fixed_taps>{};
    } else {
      const stretch middle = band<A>().cover(band<A>().outputs() / 2);
      return index{middle.end - middle.first};
    }
  }

  /// Each lane keeps its taps in registers.
  static constexpr int most_lanes(char letter) {
    constexpr int most_taps = 16;
    return find_letter(Axes::letters, letter) < 0
               ? any_lanes
               : most_taps / greater(nth_type<0, Bands>::fixed_taps, 1);
  }

  template <class Node, class Point>
  HEDDLE_DETAIL_INLINE static auto value_at(const Node& n, const Point& p) {
    return blend_axes(n, p, Axes{});
  }

  /// The taps of the lanes along one axis.
  template <char A, class Taps>
  struct taps_along {
    static constexpr int count = band_type<A>::fixed_taps;

    Taps taps;

    template <class Point>
    [[nodiscard]] HEDDLE_DETAIL_INLINE auto moved(const Point& p, int tap) const {
      using index_type = typename Point::index_type;
      return with(
          p, put<A>(lanewise([&](const auto& t) -> index_type { return t.inputs[tap]; }, taps)));
    }

    template <class Node, class Point, class Sum, class Values>
    [[nodiscard]] HEDDLE_DETAIL_INLINE Sum added(const Sum& sum, int tap, const Values& x) const {
      using value = typename Node::value_type;
      using input = std::conditional_t<Point::hasty, int, typename child_type<Node, 0>::value_type>;
      return lanewise([&](value so_far, const auto& t,
                          value v) { return with_tap<input, value>(so_far, t.weights[tap], v); },
                      sum, taps, x);
    }
  };

  template <char A, class Coordinate>
  HEDDLE_DETAIL_INLINE auto taps_at(const Coordinate& x) const {
    auto taps = lanewise([&](auto o) { return band<A>().taps_of(static_cast<int>(o)); }, x);
    return taps_along<A, decltype(taps)>{taps};
  }

  template <class Node, class Point, char... A>
  HEDDLE_DETAIL_INLINE static auto blend_axes(const Node& n, const Point& p, axes<A...>) {
    return blend_live(n, p, n.policy.template taps_at<A>(get<A>(p))...);
  }

  /// The taps come from before the branch, so that outputs which share a coordinate share them.
  /// They lie in the image on dead lanes too, so as a rule no load needs a test.
  template <class Node, class Point, class... Taps>
  HEDDLE_DETAIL_INLINE static auto blend_live(const Node& n, const Point& p, const Taps&... taps) {
    using result = lanes_type<typename Node::value_type, lanes_along<Point, typename Node::names>>;
    const auto q = with(p, put<style_key>(scalar_loads{}));
    if (!any(get<live_key>(p))) return result{};
    if constexpr (lanes_along<Point, without<typename Node::names, Axes>> == 0) {
      return blend<result>(n, with(q, put<live_key>(always{})), taps...);
    } else {
      return blend<result>(n, q, taps...);
    }
  }

  template <class Sum, class Node, class Point>
  HEDDLE_DETAIL_INLINE static auto blend(const Node& n, const Point& p) {
    return convert_lanes<typename Node::value_type>(evaluate(nth<0>(n.children), p));
  }

  template <class Sum, class Node, class Point, char A, class Taps, class... Rest>
  HEDDLE_DETAIL_INLINE static Sum blend(const Node& n, const Point& p,
                                        const taps_along<A, Taps>& along, const Rest&... rest) {
    Sum sum{};
    HEDDLE_DETAIL_UNROLL
    for (int k = 0; k < band_type<A>::fixed_taps; ++k)
      sum = along.template added<Node, Point>(sum, k, blend<Sum>(n, along.moved(p, k), rest...));
    return sum;
  }

  bool operator==(const banded&) const = default;
};

template <class Policy>
inline constexpr int blended_taps = 0;
template <class Axes, class Indices, class... Bands>
inline constexpr int blended_taps<banded<Axes, members<Indices, Bands...>, true>> =
    (1 * ... * Bands::fixed_taps);

template <class Value, class Axes, class Shape, class Node, class... Bands>
auto banded_node(const Shape& shape, const Node& x, const Bands&... bands) {
  using policy = banded<Axes, tuple<Bands...>, ((Bands::fixed_taps != 0) && ...)>;
  return make_node<Value>(policy{tuple_of(bands...)}, shape, x);
}

template <char... A, class Bands, bool InPlace>
  requires std::is_same_v<typename nth_type<0, Bands>::real, float>
auto widened(const banded<axes<A...>, Bands, InPlace>& policy) {
  const auto bands = tuple_of(policy.template band<A>().in_double()...);
  return banded<axes<A...>, std::remove_const_t<decltype(bands)>, InPlace>{bands};
}

template <char... A, class Bands, bool InPlace, class Y>
auto adjoint(const banded<axes<A...>, Bands, InPlace>& policy, auto, const auto& dy, const Y&,
             const auto& x) {
  return banded_node<typename Y::value_type, axes<A...>>(x.shape, dy,
                                                         policy.template band<A>().reversed()...);
}

}  // namespace heddle::detail
