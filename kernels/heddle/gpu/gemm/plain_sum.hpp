// One output of a convolution, term by term.
//
// Merged phases, stacked outputs and Toeplitz bands have weights of 0 for the taps that they lack,
// and bundled groups for each other's channels. Those turn a pixel that is not finite into NaN. So
// where such a product gives NaN, the output is worked out again by this.
#pragma once

#include <cmath>
#include <heddle/geometry/filter_taps.hpp>

namespace heddle::detail {

template <class Contraction>
struct plain_sum {
  filter_taps<Contraction> taps;

  /// For a filter on each plane.
  template <class Point>
  [[nodiscard]] HEDDLE_DETAIL_DEVICE float operator()(const Point& output) const {
    double sum = 0;
    add(sum, output, output, typename Contraction::policy_type::touched{});
    return static_cast<float>(sum);
  }

  /// For a dense one. `pixel` has the output's coordinates but for its channel.
  template <class Point>
  [[nodiscard]] HEDDLE_DETAIL_DEVICE float operator()(const Point& pixel, int channel) const {
    double sum = 0;
    add(sum, pixel, make_point<int>(put<'k'>(channel)),
        typename Contraction::policy_type::touched{});
    return static_cast<float>(sum);
  }

 private:
  /// It stops at the first NaN, so an image that is all NaN takes little time.
  template <class Pixel, class Weight, char A, char... Rest>
  HEDDLE_DETAIL_DEVICE void add(double& sum, const Pixel& p, const Weight& q,
                                axes<A, Rest...>) const {
    const int output = get<A>(p);
    const int count = taps.template taps_at<A>(output);
    HEDDLE_DETAIL_UNROLL_BY(1)
    for (int i = 0; i < count && !std::isnan(sum); ++i) {
      const int input = taps.template source<A>(output, i);
      const bool inside = within(input, at<A>(nth<0>(taps.anchor.children).shape));
      const auto tap = static_cast<int>(taps.template tap<A>(output, i));
      add(sum, with(p, put<A>(input), restrict_to(p, inside)), with(q, put<tap_of<A>>(tap)),
          axes<Rest...>{});
    }
  }

  template <class Pixel, class Weight>
  HEDDLE_DETAIL_DEVICE void add(double& sum, const Pixel& p, const Weight& q, axes<>) const {
    const auto& image = nth<0>(taps.anchor.children);
    const auto& filter = nth<1>(taps.anchor.children);
    const auto term = [&](const auto& pixel, const auto& weight) {
      return convert<float>(evaluate_or_zero(image, pixel, get<live_key>(pixel))) *
             convert<float>(evaluate(filter, weight));
    };
    if constexpr (is_dense<typename Contraction::policy_type>) {
      const auto channels = static_cast<int>(at<'c'>(filter.shape));
      const int first = taps.anchor.policy.how.group_of(get<'k'>(q)) * channels;
      HEDDLE_DETAIL_UNROLL_BY(1)
      for (int c = 0; c < channels && !std::isnan(sum); ++c)
        sum += term(with(p, put<'c'>(first + c)), with(q, put<'c'>(c)));
    } else {
      sum += term(p, q);
    }
  }
};

}  // namespace heddle::detail
