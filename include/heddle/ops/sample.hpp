// `sample`: an image read at coordinates that are data. It is written in the language, so gradients
// reach the coordinates too.
#pragma once

#include <heddle/ops/call.hpp>
#include <heddle/ops/let.hpp>
#include <heddle/ops/reduce.hpp>
#include <heddle/ops/resize/kernels.hpp>
#include <heddle/ops/resize/lanczos.hpp>
#include <heddle/ops/sample/pixels.hpp>
#include <heddle/ops/sample/places.hpp>

namespace heddle {
namespace detail {

/// A product of weights. Where one is 0, a gradient that is not finite passes the other by.
auto weight_product(const auto& a, const auto& b) { return times<zeros::neither>(a, b); }

/// A number that the compiler knows, so that an unrolled tap has nothing to choose.
template <index Value>
auto known_number() {
  return make_expression(make_node<weak<int>>(constant_table<no_dims, Value>{}, no_dims{}));
}

/// The weight of the pixel `step` after the floor of a coordinate, which is `fraction` past it.
template <char A, class Step, class Fraction>
auto tap_weight(linear_method, const Step& step, const Fraction& fraction) {
  return heddle::where(step, fraction, 1 - fraction);
}

template <char A, class Step, class Fraction>
auto tap_weight(cubic_method method, const Step& step, const Fraction& fraction) {
  const auto x =
      under_name<A>(heddle::where(step <= known_number<0>(), fraction - step, step - fraction));
  const double a = method.a;
  // The steps 0 and 1 are their own squares.
  return weight_product(x - 1, heddle::where(step == step * step, ((((a + 2) * x) - 1) * x) - 1,
                                             weight_product(a * (x - 2), x - 2)));
}

template <class Border>
inline constexpr bool is_finite_border = true;
template <class T>
inline constexpr bool is_finite_border<fill_border<T>> = integer<T>;
template <class T, int Count, class Shape>
inline constexpr bool is_finite_border<colour_border<T, Count, Shape>> = std::is_integral_v<T>;

template <class Method, rounding Round, class Border>
struct sampler {
  const char* operation;
  Method method;
  Border border;

  template <class X, class Ys, class Xs>
  auto operator()(const X& x, const Ys& ys, const Xs& xs) const {
    if constexpr (std::is_same_v<Method, nearest_method>) {
      using real = real_type<typename X::root_type::operand_type>;
      const auto rows = under_name<'r'>(pixel<false>(as_fine_as<real>(ys)));
      const auto columns = under_name<'s'>(pixel<false>(as_fine_as<real>(xs)));
      const auto found = pixels(x, rows, columns);
      // The other methods need none of this, since a NaN coordinate makes their weights NaN.
      if constexpr (floating<typename Ys::value_type> || floating<typename Xs::value_type>) {
        return applied<typename X::root_type::operand_type>(operation, unless_lost{}, found, rows,
                                                            columns);
      } else {
        return found;
      }
    } else {
      using real =
          real_type<typename X::root_type::operand_type, typename Ys::root_type::operand_type,
                    typename Xs::root_type::operand_type>;
      const auto down = steps<row_tap_axis>();
      const auto along = steps<column_tap_axis>();
      const auto y = under_name<'v'>(within_reach(ys));
      const auto z = under_name<'u'>(within_reach(xs));
      const auto rows = under_name<'r'>(pixel<true>(y) + down);
      const auto columns = under_name<'s'>(pixel<true>(z) + along);
      // The border is taken in the working type, so that fill(0.5) suits an image of integers too.
      const auto taps = pixels(promoted<real>(x), rows, columns);
      // The weights go by the pixels that were chosen, so it does not matter how a coordinate
      // rounds.
      const auto weights =
          weight_product(tap_weight<'y'>(method, down, fraction<real>(y, rows - down)),
                         tap_weight<'x'>(method, along, fraction<real>(z, columns - along)));
      constexpr zeros heeded = floating<typename X::value_type> || !is_finite_border<Border>
                                   ? zeros::first
                                   : zeros::neither;
      return sum_of<axes<row_tap_axis, column_tap_axis>>(times<heeded>(weights, taps));
    }
  }

  template <class Real, class Place>
  static auto as_fine_as(const Place& place) {
    if constexpr (std::is_same_v<Real, double> && floating<typename Place::value_type>) {
      return promoted<Real>(place);
    } else {
      return place;
    }
  }

  template <bool Blends>
  [[nodiscard]] auto pixel(const auto& place) const {
    return applied<int>(operation, pixel_at<(Blends ? rounding::down : Round), Blends>{}, place);
  }

  template <class Real>
  [[nodiscard]] auto fraction(const auto& place, const auto& whole) const {
    return applied<Real>(operation, fraction_past<Real>{}, place, whole);
  }

  template <char A>
  static auto steps() {
    constexpr int taps = Method::plain_taps;
    auto places =
        make_expression(make_node<int>(coordinate<A>{}, make_dims<axis<A>>(constant<taps>{})));
    if constexpr (taps == 2) {
      return places;
    } else {
      return places - known_number<(taps / 2) - 1>();
    }
  }

  template <class X, class Rows, class Columns>
  auto pixels(const X& x, const Rows& rows, const Columns& columns) const {
    return compose([&](const auto&... roots) { return pixel_node(operation, border, roots...); }, x,
                   rows, columns);
  }
};

template <class X, class Ys, class Xs, class... Options>
auto sampled(const char* operation, X&& x, Ys&& ys, Xs&& xs, const Options&... options) {
  constexpr bool is_image = mistaken<X> || has_all<axes_of<X>, axes<'h', 'w'>>;
  static_assert(is_image, "heddle::sample: the image needs the axes h and w");
  auto method = pick<method_tag>(area, options...);
  constexpr bool has_method = !std::is_same_v<decltype(method), area_method> &&
                              !std::is_same_v<decltype(method), lanczos_method>;
  static_assert(has_method, "heddle::sample: give a method: nearest, linear or cubic");
  static_assert(times_given<rounding_tag, Options...> == 0 ||
                    std::is_same_v<decltype(method), nearest_method>,
                "heddle::sample: a rounding applies only to nearest");
  auto border = pick<border_tag>(fill(zero{}), options...);
  constexpr rounding round = decltype(pick<rounding_tag>(ties_up, options...))::mode;
  return call_if < is_image &&
         has_method >
             (sampler<decltype(method), round, decltype(border)>{operation, method, border},
              std::forward<X>(x), std::forward<Ys>(ys), std::forward<Xs>(xs));
}

}  // namespace detail

/// `x` at the rows `ys` and the columns `xs`, with pixel centres at whole numbers. Their axes take
/// the place of h and w; those that `x` keeps are matched by name. The options are the method, for
/// `nearest` a rounding, and the border, by default `fill(0)`.
template <detail::shaped X, detail::operand Ys, detail::operand Xs, class... Options>
auto sample(X&& x, Ys&& ys, Xs&& xs, const Options&... options) {
  using namespace detail;
  allow_options<method_tag, rounding_tag, border_tag>(options...);
  return sampled("sample", std::forward<X>(x), std::forward<Ys>(ys), std::forward<Xs>(xs),
                 options...);
}

}  // namespace heddle
