// `pad`: extends axes with a border.
#pragma once

#include <heddle/core/window.hpp>
#include <heddle/nodes/expression.hpp>
#include <heddle/ops/unfold_border.hpp>

namespace heddle {
namespace detail {

template <class Before, class Border>
struct pad_map : Border {
  using sets = typename Before::names;
  using uses = sets;

  static constexpr bool pads = true;
  /// Of the borders that fold, only `wrap` takes neighbours apart. A colour ends a chain.
  template <char A>
  static constexpr axis_reach reach =
      std::is_same_v<Border, folded_border<folding::wrap>> || has_colour<Border>
          ? unbounded_reach
          : axis_reach{.before = static_at<Before, A>, .rises = !folds<Border>};

  Before before;

  template <char A, class Point>
  HEDDLE_DETAIL_INLINE auto source(axis<A>, const Point& p, [[maybe_unused]] index extent) const {
    using index_type = typename Point::index_type;
    const auto x = shifted(get<A>(p), -at<A>(before));
    if constexpr (folds<Border>) {
      return Border::fold_each(x, static_cast<index_type>(extent));
    } else {
      return x;
    }
  }

  bool operator==(const pad_map&) const = default;
};

// With `auto` parameters around a lambda that has a template head, nvcc 12.8 writes bad host code.
template <class Before, class Border, int I, class Dy, class Y, class X>
auto adjoint(const pad_map<Before, Border>& map, ordinal<I>, const Dy& dy, const Y&, const X& x) {
  constexpr typename Before::names names{};
  if constexpr (folds<Border>) {
    return unfolding_node<Border::rule>(map, x.shape, dy, names);
  } else {
    auto back = tabulate(names, [&]<char A>(axis<A>) { return -at<A>(map.before); });
    return index_map_node(pad_map<decltype(back), filled_border<zero>>{{}, back}, x.shape, dy);
  }
}

template <class Node, class Before, class After, class Border>
auto pad_node(const char* operation, const Node& x, const Before& first, const After& last,
              const Border& given) {
  using names = typename Before::names;
  const auto extents = tabulate(names{}, [&]<char A>(axis<A>) {
    const auto padded = checked_sum(operation, at<A>(x.shape), at<A>(first) + at<A>(last));
    static_assert(!surely_less<decltype(padded), zero>,
                  "heddle::pad: the negative widths crop more than the axis has");
    if (padded < 0) {
      fail(operation, "axis ", A, " has extent ", at<A>(x.shape), ", but before ", at<A>(first),
           " and after ", at<A>(last), " leave ", padded);
    }
    return padded;
  });
  const auto shape = updated(x.shape, extents);
  auto border = border_for<typename Node::value_type>(operation, given, shape);
  check_border<decltype(border)>(operation, arrange<names>(x.shape), shape);
  return index_map_node(pad_map<Before, decltype(border)>{border, first}, shape, x);
}

}  // namespace detail

/// result[i] = x[i - before], with the border (by default `fill(0)`) outside `x`. The extent grows
/// by before + after. A negative width crops, after the border has been taken from the whole of
/// `x`.
template <detail::literal Axes, detail::shaped X, class... Options>
auto pad(X&& x, const Options&... options) {
  using namespace detail;
  using names = axes_from<Axes>;
  static_assert(takes_option<decltype(stray_among<before_tag, after_tag, border_tag>(options...))>,
                "heddle::pad: remove an option; it takes only before, after and a border");
  auto first = detail::bind<names>(pick<before_tag>(before(zero{}), options...));
  const auto last = detail::bind<names>(pick<after_tag>(after(zero{}), options...));
  check_range<-most_reach>("pad", "padding", first, most_reach);
  check_range<-most_reach>("pad", "padding", last, most_reach);
  const auto border = pick<border_tag>(fill(zero{}), options...);
  return compose<finds<names, X>::all>(
      [&](const auto& root) { return pad_node("pad", root, first, last, border); },
      std::forward<X>(x));
}

}  // namespace heddle
