// Borders: what lies outside an axis.
#pragma once

#include <heddle/core/options.hpp>
#include <heddle/nodes/expression.hpp>

namespace heddle {
namespace detail {

struct border_tag;

template <class T>
struct fill_border {
  using tag = border_tag;
  T value;
};

/// A fill that differs along the axes of `Shape`. The values are packed.
template <class T, int Count, class Shape>
struct colour_border {
  using tag = border_tag;
  pack<T, Count> values;
  Shape shape;
};

enum class folding : std::uint8_t { edge, reflect, symmetric, wrap };

/// A border that repeats the inside.
template <folding Kind>
struct folded_border {
  using tag = border_tag;

  static constexpr folding rule = Kind;

  /// The coordinate in [0, extent) that stands for `x`.
  template <class Index>
  HEDDLE_DETAIL_INLINE static Index fold(Index x, Index extent) {
    if constexpr (Kind == folding::edge) {
      return bounded<Index>(x, 0, extent - 1);
    } else {
      using natural = std::make_unsigned_t<Index>;
      const auto n = static_cast<natural>(extent);
      if (static_cast<natural>(x) < n) return x;
      const natural gap = Kind == folding::reflect ? 2 : 0;
      const auto period = greater<natural>(Kind == folding::wrap ? n : (2 * n) - gap, 1);
      const natural rest = static_cast<natural>(x >= 0 ? x : -(x + 1)) % period;
      const natural turn = x >= 0 ? rest : period - 1 - rest;
      return static_cast<Index>(turn < n ? turn : period - turn - (gap == 0 ? 1 : 0));
    }
  }

  /// `fold` for each lane. As a rule a border is narrower than its image, which takes no division,
  /// and only one branch for all lanes.
  template <class Coordinate, class Index>
  HEDDLE_DETAIL_INLINE static auto fold_each(const Coordinate& x, Index extent) {
    const auto exactly = [&](Index i) { return fold(i, extent); };
    if constexpr (Kind == folding::edge) {
      return lanewise(exactly, x);
    } else {
      using natural = std::make_unsigned_t<Index>;
      const auto n = static_cast<natural>(extent);
      const natural repeated = Kind == folding::symmetric ? 1 : 0;
      natural most = 0;
      const auto once = lanewise(
          [&](Index i) {
            const auto own = static_cast<natural>(i);
            const natural before = Kind == folding::wrap ? own + n : 0 - repeated - own;
            const natural after = Kind == folding::wrap ? own - n : (2 * n) - 2 + repeated - own;
            const natural outside = i < 0 ? before : after;
            const natural place = own < n ? own : outside;
            most = greater(most, place);
            return static_cast<Index>(place);
          },
          x);
      return most < n ? once : lanewise(exactly, x);
    }
  }

  bool operator==(const folded_border&) const = default;
};

/// A border that has one value.
template <class Value>
struct filled_border {
  Value outside;

  bool operator==(const filled_border& other) const { return outside == other.outside; }
};

/// A `float` to fill with, which keeps its digits in case the image is widened.
struct rounded_fill : by_bits<float> {
  by_bits<double> exact;

  bool operator==(const rounded_fill&) const = default;
};

struct no_table {
  bool operator==(const no_table&) const = default;
};

/// A colour as an index map holds it: a table of the elements' type, and as in `rounded_fill` one
/// of `double` beside one of `float`.
template <class Table, class Exact>
struct held_colour {
  using names = typename Table::touched;

  Table rounded;
  Exact exact;

  template <class T, class Point>
  [[nodiscard]] HEDDLE_DETAIL_INLINE auto at_point(const Point& p) const {
    if constexpr (std::is_same_v<T, double> && !std::is_empty_v<Exact>) {
      return Exact::read(exact, p, names{});
    } else {
      return Table::read(rounded, p, names{});
    }
  }

  bool operator==(const held_colour&) const = default;
};

template <class Border>
concept folds = requires { Border::fold(0, 1); };

/// The border as an index map holds it, whose elements have the type `T` and whose result has this
/// shape.
template <class T, class Value>
auto border_for(const char*, const fill_border<Value>& border, const auto&) {
  if constexpr (static_value<Value> == 0) {
    return filled_border<zero>{};
  } else if constexpr (std::is_same_v<T, float> && !std::is_same_v<Value, float>) {
    const auto given = plain_value(border.value);
    return filled_border<rounded_fill>{{{{convert<float>(given)}}, {{convert<double>(given)}}}};
  } else {
    return filled_border<by_bits<T>>{{{convert<T>(plain_value(border.value))}}};
  }
}

template <class T, class Value, int Count, class Shape>
auto table_of(const colour_border<Value, Count, Shape>& colour) {
  auto strides = packed_strides("fill", colour.shape);
  return table<T, Count, decltype(strides)>{{{convert_lanes<T>(colour.values)}}, strides};
}

template <class T, class Value, int Count, class Shape, class Result>
auto border_for([[maybe_unused]] const char* operation,
                [[maybe_unused]] const colour_border<Value, Count, Shape>& colour,
                [[maybe_unused]] const Result& result) {
  constexpr bool fits = has_all<typename Result::names, typename Shape::names>;
  static_assert(fits, "heddle::fill: the colour has an axis that the result lacks");
  if constexpr (fits) {
    meet<axes<>>(operation, result, colour.shape);
    using rounded = decltype(table_of<T>(colour));
    if constexpr (std::is_same_v<T, float>) {
      using held = held_colour<rounded, decltype(table_of<double>(colour))>;
      return filled_border<held>{{table_of<T>(colour), table_of<double>(colour)}};
    } else {
      return filled_border<held_colour<rounded, no_table>>{{table_of<T>(colour), {}}};
    }
  } else {
    return filled_border<zero>{};
  }
}

template <class T, folding Kind>
folded_border<Kind> border_for(const char*, folded_border<Kind> border, const auto&) {
  return border;
}

template <class T, int Count, class Strides, class Shape>
colour_border<T, Count, Shape> colour_of(const table<T, Count, Strides>& taps, const Shape& shape) {
  return {taps.held.value, shape};
}

template <class Strides, index... Values, class Shape>
colour_border<int, sizeof...(Values), Shape> colour_of(constant_table<Strides, Values...>,
                                                       const Shape& shape) {
  return {{{static_cast<int>(Values)...}}, shape};
}

template <class X>
concept is_taps = requires(const X& x) { colour_of(x.root.policy, x.root.shape); };

/// Refuses to take a border from an axis that has nothing in it.
template <class Border, class Extents, class Shape>
void check_border(const char* operation, const Extents& extents, const Shape& result) {
  for (int i = 0; i < Extents::rank; ++i) {
    if (folds<Border> && extents.values[i] == 0 && !is_empty(result)) {
      fail(operation, "axis ", Extents::names::letters[i],
           " has extent 0, so only fill(v) can be its border");
    }
  }
}

}  // namespace detail

/// Everything outside is `value`, converted to the operand's type.
template <detail::plain_number T>
constexpr detail::fill_border<T> fill(T value) {
  return {value};
}

/// Everything outside is a colour: `taps` whose axes the result has too.
template <detail::shaped X>
auto fill([[maybe_unused]] const X& colour) {
  static_assert(detail::is_taps<X> || detail::mistaken<X>,
                "heddle::fill: give a number, or taps for a colour");
  if constexpr (detail::is_taps<X>) {
    return detail::colour_of(colour.root.policy, colour.root.shape);
  } else {
    return fill(0);
  }
}

/// a a | a b c | c c
inline constexpr detail::folded_border<detail::folding::edge> edge{};
/// c b | a b c | b a
inline constexpr detail::folded_border<detail::folding::reflect> reflect{};
/// b a | a b c | c b
inline constexpr detail::folded_border<detail::folding::symmetric> symmetric{};
/// b c | a b c | a b
inline constexpr detail::folded_border<detail::folding::wrap> wrap{};

}  // namespace heddle
