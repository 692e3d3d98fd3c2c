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
auto weight_product(const auto& a, const auto& b, const auto& c) {
  return weight_product(weight_product(a, b), c);
}

/// A number that the compiler knows, so that an unrolled tap has nothing to choose.
template <index Value>
auto known_number() {
  return make_expression(make_node<weak<int>>(constant_table<no_dims, Value>{}, no_dims{}));
}

struct linear_weight {
  template <class T>
  HEDDLE_DETAIL_INLINE T operator()(T step, T fraction) const {
    return step != 0 ? fraction : 1 - fraction;
  }
};

template <>
inline constexpr bool is_constant_in<linear_weight, 0> = true;

auto adjoint(linear_weight, auto, const auto& dy, const auto&, const auto& step, const auto&) {
  return heddle::where(step, dy, -dy);
}

/// The weight of the pixel `step` after the floor of a coordinate, which is `fraction` past it.
template <char A, class Step, class Fraction>
auto tap_weight(linear_method, const Step& step, const Fraction& fraction) {
  return pointwise<real_type, linear_weight>("sample", step, fraction);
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

template <class Sets, class Method, rounding Round, class Border>
struct sampler;

template <char... A, class Method, rounding Round, class Border>
struct sampler<axes<A...>, Method, Round, Border> {
  const char* operation;
  Method method;
  Border border;

  template <class X, class... Places>
  auto operator()(const X& x, const Places&... places) const {
    if constexpr (std::is_same_v<Method, nearest_method>) {
      using real = real_type<typename X::root_type::operand_type>;
      return chosen<(floating<typename Places::value_type> || ...)>(
          x, under_name<A>(pixel<false>(as_fine_as<real>(places)))...);
    } else {
      using real = real_type<typename X::root_type::operand_type,
                             typename Places::root_type::operand_type...>;
      return blended<real>(x, under_name<sampled_tap<A>>(within_reach(places))...);
    }
  }

  /// The pixel that `nearest` takes, with a test for NaN coordinates. The other methods need none,
  /// since such a coordinate makes their weights NaN.
  template <bool MayBeLost, class X, class... Pixels>
  auto chosen(const X& x, const Pixels&... own) const {
    if constexpr (MayBeLost) {
      return applied<typename X::root_type::operand_type>(operation, unless_lost{},
                                                          pixels<1>(x, own...), own...);
    } else {
      return pixels<1>(x, own...);
    }
  }

  template <class Real, class X, class... Places>
  auto blended(const X& x, const Places&... places) const {
    return [&](const auto&... own) {
      // The border is taken in the working type, so that fill(0.5) suits an image of integers too.
      const auto taps = pixels<Method::plain_taps>(promoted<Real>(x), own...);
      // The weights go by the pixels that were chosen, so it does not matter how a coordinate
      // rounds.
      const auto weights = weight_product(
          tap_weight<tap_of<A>>(method, steps<sampled_tap<A>>(), fraction<Real>(places, own))...);
      constexpr zeros heeded = floating<typename X::value_type> || !is_finite_border<Border>
                                   ? zeros::first
                                   : zeros::neither;
      return sum_of<axes<sampled_tap<A>...>>(times<heeded>(weights, taps));
    }(under_name<A>(pixel<true>(places))...);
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

  template <char Tap>
  static auto steps() {
    constexpr int taps = Method::plain_taps;
    auto places =
        make_expression(make_node<int>(coordinate<Tap>{}, make_dims<axis<Tap>>(constant<taps>{})));
    if constexpr (taps == 2) {
      return places;
    } else {
      return places - known_number<(taps / 2) - 1>();
    }
  }

  template <int Taps>
  auto pixels(const auto& x, const auto&... own) const {
    return compose(
        [&](const auto&... roots) {
          return pixel_node<Taps, axes<A...>>(operation, border, roots...);
        },
        x, own...);
  }
};

template <bool Sound, class Sampler>
struct checked_sampler {
  Sampler function;

  template <class... X>
  auto apply(X&&... x) const {
    return call_if<Sound>(function, std::forward<X>(x)...);
  }
};

/// The sampler for these axes of an image. It does not see the coordinates, whose long types would
/// be in the trace of an error.
template <class Sets, class X, class... Options>
auto sampler_for(const char* operation, const Options&... options) {
  constexpr bool is_image = mistaken<X> || has_all<axes_of<X>, Sets>;
  static_assert(is_image || Sets::rank == 3, "heddle::sample: the image needs the axes h and w");
  static_assert(is_image || Sets::rank == 2,
                "heddle::sample: three coordinates need a volume with the axes d, h and w");
  auto method = pick<method_tag>(area, options...);
  constexpr bool has_method = !std::is_same_v<decltype(method), area_method> &&
                              !std::is_same_v<decltype(method), lanczos_method>;
  static_assert(has_method, "heddle::sample: give a method: nearest, linear or cubic");
  static_assert(times_given<rounding_tag, Options...> == 0 ||
                    std::is_same_v<decltype(method), nearest_method>,
                "heddle::sample: a rounding applies only to nearest");
  auto border = pick<border_tag>(fill(zero{}), options...);
  constexpr rounding round = decltype(pick<rounding_tag>(ties_up, options...))::mode;
  constexpr bool is_narrow = Sets::rank == 2 || !std::is_same_v<decltype(method), cubic_method>;
  static_assert(is_narrow, "heddle::sample: a volume takes nearest or linear");
  using type = sampler<Sets, decltype(method), round, decltype(border)>;
  return checked_sampler<(is_image && has_method && is_narrow), type>{{operation, method, border}};
}

}  // namespace detail

/// `x` at the rows `ys` and the columns `xs`, with pixel centres at whole numbers. Their axes take
/// the place of h and w; those that `x` keeps are matched by name. The options are the method, for
/// `nearest` a rounding, and the border, by default `fill(0)`.
template <detail::shaped X, detail::operand Ys, detail::operand Xs, class... Options>
  requires(!(detail::operand<Options> || ...))
auto sample(X&& x, Ys&& ys, Xs&& xs, const Options&... options) {
  using namespace detail;
  static_assert(
      takes_option<decltype(stray_among<method_tag, rounding_tag, border_tag>(options...))>,
      "heddle::sample: remove an option; it takes only a method, a rounding and a border");
  return sampler_for<plane_axes, X>("sample", options...)
      .apply(std::forward<X>(x), std::forward<Ys>(ys), std::forward<Xs>(xs));
}

/// The same for a volume with the axes d, h and w, by `nearest` or `linear`.
template <detail::shaped X, detail::operand Zs, detail::operand Ys, detail::operand Xs,
          class... Options>
auto sample(X&& x, Zs&& zs, Ys&& ys, Xs&& xs, const Options&... options) {
  using namespace detail;
  static_assert(
      takes_option<decltype(stray_among<method_tag, rounding_tag, border_tag>(options...))>,
      "heddle::sample: remove an option; it takes only a method, a rounding and a border");
  return sampler_for<spatial_axes, X>("sample", options...)
      .apply(std::forward<X>(x), std::forward<Zs>(zs), std::forward<Ys>(ys), std::forward<Xs>(xs));
}

}  // namespace heddle
