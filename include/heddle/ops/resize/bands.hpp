// One axis of an interpolating `resize`, and its adjoint, as the bands of nodes/banded.hpp.
#pragma once

#include <heddle/core/window.hpp>
#include <heddle/nodes/banded.hpp>
#include <heddle/ops/resize/kernel_sums.hpp>
#include <heddle/ops/resize/kernels.hpp>
#include <heddle/ops/resize/lanczos.hpp>
#include <heddle/ops/resize/lines.hpp>

namespace heddle::detail {

template <class Band>
struct reversed_band;

/// An output at x has the taps from floor(x) + 1 - `reach` to floor(x) + `reach`. `Taps` is twice
/// the reach if that is a constant, and then the kernel's weights add up to 1 by themselves.
/// `Up` outputs move on by at most `Down` inputs.
template <class Real, class Method, int Taps, bool Excludes, int Limbs, index Up, index Down>
struct interpolation {
  using real = Real;
  using kernel_type = decltype(Method{}.template shaped<Real>(1));
  static constexpr int fixed_taps = Taps;
  static constexpr axis_reach bounds{.up = Up, .down = Down, .span = Taps, .rises = false};

  general_line<Limbs> line;
  kernel_type kernel;
  int dynamic_reach;
  Method method;
  double width;

  /// The taps outside the image count towards its first and its last pixel.
  struct weighting {
    kernel_type kernel;
    int whole, last;
    Real fraction, below, above, scale;

    HEDDLE_DETAIL_INLINE Real operator()(int input) const {
      const Real weight =
          kernel(input - whole, fraction) + (input == 0 ? below : 0) + (input == last ? above : 0);
      return Taps == 0 && is_noise(weight, kernel.peak()) ? 0 : weight * scale;
    }
  };

  [[nodiscard]] interpolation<double, Method, Taps, Excludes, Limbs, Up, Down> in_double() const {
    return {line, method.template shaped<double>(width), dynamic_reach, method, width};
  }

  [[nodiscard]] HEDDLE_DETAIL_INLINE int inputs() const { return line.in; }
  [[nodiscard]] HEDDLE_DETAIL_INLINE int outputs() const { return line.out; }
  [[nodiscard]] HEDDLE_DETAIL_INLINE int reach() const {
    return Taps == 0 ? dynamic_reach : Taps / 2;
  }
  [[nodiscard]] reversed_band<interpolation> reversed() const { return {*this}; }

  [[nodiscard]] HEDDLE_DETAIL_INLINE stretch cover(int output) const {
    const int whole = line.source.at(output).whole;
    return {bounded(whole + 1 - reach(), 0, line.in - 1), bounded(whole + 1 + reach(), 1, line.in)};
  }

  [[nodiscard]] bool is_wide() const { return reach() > most_summed_reach; }
  [[nodiscard]] int most_taps() const { return lesser(2 * reach(), line.in); }

  template <bool Wide = true>
  [[nodiscard]] HEDDLE_DETAIL_INLINE weighting weights(int output) const {
    const line_point x = line.source.at(output);
    weighting result{kernel, x.whole, line.in - 1, x.template fraction<Real>(), 0, 0, 1};
    Real total = 0;
    const auto count = [&](Real weight, bool low, bool high) {
      if (!Excludes && low) result.below += weight;
      if (!Excludes && high) result.above += weight;
      if (!Excludes || !(low || high)) total += weight;
    };
    if (!Wide || reach() <= most_summed_reach) {
      for (int k = 1 - reach(); k <= reach(); ++k) {
        count(kernel(k, result.fraction), x.whole + k<0, x.whole + k> result.last);
      }
    } else {
      HEDDLE_DETAIL_UNROLL_BY(1)
      for (int side = 0, first = 1 - reach(); side < 3; ++side) {
        const int end = side == 2 ? reach() + 1 : (side * line.in) - x.whole;
        count(sum_of_weights(kernel, result.fraction, first, end), side == 0, side == 2);
        first = end;
      }
    }
    if (Taps == 0 || Excludes) result.scale = 1 / total;
    return result;
  }

  [[nodiscard]] HEDDLE_DETAIL_INLINE auto taps_of(int output) const {
    const line_point x = line.source.at(output);
    weighted_taps<Real, greater(Taps, 1)> result;
    result.first = wrapping_sum(x.whole, 1 - (Taps / 2));
    Real total = 0;
    HEDDLE_DETAIL_UNROLL
    for (int k = 0; k < Taps; ++k) {
      const int step = k + 1 - (Taps / 2);
      const int input = wrapping_sum(x.whole, step);
      result.inputs[k] = bounded(input, 0, line.in - 1);
      const Real weight = kernel(step, x.template fraction<Real>());
      result.weights[k] = Excludes && input != result.inputs[k] ? 0 : weight;
      total += result.weights[k];
    }
    HEDDLE_DETAIL_UNROLL
    for (int k = 0; k < Taps && Excludes; ++k) result.weights[k] /= total;
    return result;
  }

  bool operator==(const interpolation&) const = default;
};

template <class Band>
struct reversed_band {
  using real = typename Band::real;
  static constexpr int fixed_taps = 0;

  Band forward;

  template <bool Wide>
  struct weighting {
    const Band* forward;
    int input;

    HEDDLE_DETAIL_INLINE real operator()(int output) const {
      return weights_of<Wide>(*forward, output)(input);
    }
  };

  [[nodiscard]] HEDDLE_DETAIL_INLINE int inputs() const { return forward.outputs(); }
  [[nodiscard]] HEDDLE_DETAIL_INLINE int outputs() const { return forward.inputs(); }
  [[nodiscard]] Band reversed() const { return forward; }
  [[nodiscard]] auto in_double() const { return forward.in_double().reversed(); }
  [[nodiscard]] bool is_wide() const { return detail::is_wide(forward); }

  template <bool Wide = true>
  [[nodiscard]] HEDDLE_DETAIL_INLINE weighting<Wide> weights(int input) const {
    return {&forward, input};
  }

  [[nodiscard]] HEDDLE_DETAIL_INLINE stretch cover(int input) const {
    const reader_range last = forward.line.readers(lesser(input + forward.reach(), outputs()) - 1);
    return {forward.line.readers(greater(input - forward.reach(), 0)).first,
            last.first + last.count};
  }

  bool operator==(const reversed_band&) const = default;
};

/// `Fine` is as for `nearest_line`.
template <class Real, char A, alignment Mode, bool Fine, class P, class Q, class Method,
          class... Options>
auto interpolation_for(index in, index out, P up, Q down, const Method& method, const Options&...) {
  const index p = up;
  const index q = down;
  // With the corners aligned, a smaller image takes longer steps than its scale says.
  constexpr bool steady =
      fixed<P, Q> && (Mode != alignment::align_corners || static_value<P> >= static_value<Q>);
  constexpr bool widens = times_given<antialias_option, Options...> > 0 || Method::plain_taps == 0;
  constexpr int taps = widens || needs_rescaling<Method> ? 0 : Method::plain_taps;
  double width = !widens || p == 0 ? 1 : static_cast<double>(q) / static_cast<double>(p);
  if (Method::plain_taps != 0) width = greater(width, 1.0);
  const double reach = out == 0 ? 1 : std::ceil(Method::support(width));
  if (2 * reach > most_reach) {
    fail("resize", "axis ", A, " needs a window of ", convert<index>(2 * reach),
         " pixels, but the most is ", most_reach);
  }
  constexpr int limbs = Fine ? 4 : 2;
  return interpolation<Real, Method, taps, (times_given<exclude_outside_option, Options...> > 0),
                       limbs, steady ? static_value<P> : dynamic,
                       steady ? static_value<Q> : dynamic>{
      make_general_line<limbs>(source_line(Mode, in, out, p, q), in, out),
      method.template shaped<Real>(width), static_cast<int>(reach), method, width};
}

}  // namespace heddle::detail
