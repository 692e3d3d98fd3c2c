// The integer arithmetic in which other libraries interpolate 8-bit pixels. No gradient flows
// through it.
#pragma once

#include <heddle/ops/cast.hpp>
#include <heddle/ops/functions.hpp>
#include <heddle/ops/gather.hpp>
#include <heddle/ops/logic.hpp>
#include <heddle/ops/resize/bands.hpp>
#include <heddle/ops/resize/rounded_lines.hpp>

namespace heddle::detail {

/// The finest weights whose sums over 8-bit pixels fit an `int`, with room for a cubic's overshoot.
inline constexpr int most_weight_bits = 22;

/// A band whose weights are whole multiples of 1 / `unit`.
template <class Band>
struct quantised_band {
  using real = int;
  static constexpr int fixed_taps = 0;
  static constexpr bool is_costly = true;

  Band exact;
  double unit;

  struct weighting {
    decltype(std::declval<Band>().weights(0)) exact;
    double unit;

    HEDDLE_DETAIL_INLINE int operator()(int input) const {
      return static_cast<int>(std::round(exact(input) * unit));
    }
  };

  [[nodiscard]] HEDDLE_DETAIL_INLINE int inputs() const { return exact.inputs(); }
  [[nodiscard]] HEDDLE_DETAIL_INLINE int outputs() const { return exact.outputs(); }
  [[nodiscard]] HEDDLE_DETAIL_INLINE stretch cover(int output) const { return exact.cover(output); }
  [[nodiscard]] int most_taps() const { return exact.most_taps(); }

  [[nodiscard]] HEDDLE_DETAIL_INLINE weighting weights(int output) const {
    return {exact.weights(output), unit};
  }

  bool operator==(const quantised_band&) const = default;
};

/// The most fractional bits with which every weight of a band fits an `int16_t`.
template <class Band>
int short_weight_bits(const Band& band) {
  double largest = 0;
  for (int j = 0; j < band.outputs(); ++j) {
    const auto weight = band.weights(j);
    for (auto [i, end] = band.cover(j); i < end; ++i) largest = greater(largest, weight(i));
  }
  int bits = most_weight_bits;
  while (std::round(std::ldexp(largest, bits)) > INT16_MAX) --bits;
  return bits;
}

template <class Node, class Out, class Bands>
auto in_byte_passes(const Node& x, const Out&, const Bands&, bool, axes<>) {
  return x;
}

/// Pillow's and PyTorch's way: one axis after the other from the last, and back to 8 bits after
/// each, with ties going up.
template <class Node, class Out, class Bands, char First, char... Rest>
auto in_byte_passes(const Node& x, const Out& out, const Bands& bands, bool short_weights,
                    axes<First, Rest...>) {
  const auto so_far = in_byte_passes(x, out, bands, short_weights, axes<Rest...>{});
  auto band = nth<position<typename Out::names, First>>(bands);
  const int bits = short_weights ? short_weight_bits(band) : most_weight_bits;
  const auto sums =
      banded_node<int, axis<First>>(updated(so_far.shape, arrange<axis<First>>(out)), so_far,
                                    quantised_band<decltype(band)>{band, std::ldexp(1.0, bits)});
  return heddle::cast<std::uint8_t>((make_expression(sums) + (1 << (bits - 1))) >> bits).root;
}

/// For an output of OpenCV's linear resize, one of its two pixels or that pixel's weight in
/// 2048ths. The coordinate is rounded to `float`.
template <bool Weight>
struct linear_byte_tap {
  double step;
  int tap;

  HEDDLE_DETAIL_INLINE int operator()(index output) const {
    const auto x = concealed(
        static_cast<float>(rounded_product(static_cast<double>(output) + 0.5, step) - 0.5));
    const float fraction = rounded_sum(x, -std::floor(x));
    return convert<int>(Weight ? (tap == 0 ? 1 - fraction : fraction) * 2048
                               : std::floor(x) + static_cast<float>(tap));
  }

  bool operator==(const linear_byte_tap&) const = default;
};

/// OpenCV's way: it blends the columns exactly, and then truncates the term of each row.
template <class Node, char Row, char Column, index... Static, class P, class Q>
auto in_linear_bytes(const Node& x, const dims<axes<Row, Column>, Static...>& out, const P& p,
                     const Q& q) {
  const auto term = [&]<char A>(axis<A>, const auto& image, int tap) {
    const double step = inverse_scale(at<A>(p), at<A>(q));
    const auto place = make_node<index>(coordinate<A>{}, arrange<axis<A>>(out));
    const auto pixel = elementwise_node<int>("resize", linear_byte_tap<false>{step, tap}, place);
    const auto weight = elementwise_node<int>("resize", linear_byte_tap<true>{step, tap}, place);
    return make_expression(gather_node<A>(image, pixel, edge)) * make_expression(weight);
  };
  const auto rows = ((term(axis<Column>{}, x, 0) + term(axis<Column>{}, x, 1)) >> 4).root;
  const auto quarters = (term(axis<Row>{}, rows, 0) >> 16) + (term(axis<Row>{}, rows, 1) >> 16);
  return heddle::cast<std::uint8_t>((quarters + 2) >> 2).root;
}

}  // namespace heddle::detail
