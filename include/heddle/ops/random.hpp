// `uniform` and `normal`: random numbers that depend on a seed and an element's number alone.
//
// Element i comes from word i % 4 of Philox's block i / 4. A distribution turns the words 0 and 1,
// or 2 and 3, into two values. Its `stream` is the counter's third word, so that two distributions
// are independent under one seed.
#pragma once

#include <cmath>
#include <heddle/core/options.hpp>
#include <heddle/core/philox.hpp>
#include <heddle/nodes/strict.hpp>
#include <numbers>

namespace heddle {
namespace detail {

/// The highest 24 bits of each word, as a fraction.
struct unit_interval {
  static constexpr std::uint32_t stream = 0;

  HEDDLE_DETAIL_INLINE static pack<float, 2> pair(std::uint32_t a, std::uint32_t b) {
    return {{static_cast<float>(a >> 8U) * 0x1p-24F, static_cast<float>(b >> 8U) * 0x1p-24F}};
  }
};

/// Box and Muller's transform: one word gives a radius, and the other an angle from -pi to pi.
struct standard_normal {
  static constexpr std::uint32_t stream = 1;

  HEDDLE_DETAIL_INLINE static pack<float, 2> pair(std::uint32_t a, std::uint32_t b) {
    constexpr float angle_step = std::numbers::pi_v<float> * 0x1p-31F;
    const float tail = (static_cast<float>(a) * 0x1p-32F) + 0x1p-33F;
    // Under fast math a logarithm near 1 can have the wrong sign.
    const float radius = std::sqrt(2 * std::fabs(std::log(tail)));
    const float angle =
        rounded_product(static_cast<float>(static_cast<std::int32_t>(b)), angle_step);
#ifdef __CUDA_ARCH__
    // In this range the hardware's functions are good to 2^-21.
    return {{rounded_product(radius, __cosf(angle)), rounded_product(radius, __sinf(angle))}};
#else
    return {{rounded_product(radius, std::cos(angle)), rounded_product(radius, std::sin(angle))}};
#endif
  }
};

/// The children are the elements' numbers and the seed.
template <class Distribution>
struct random_values {
  static constexpr kind what = kind::elementwise;

  template <class Node, class Point>
  HEDDLE_DETAIL_INLINE static auto value_at(const Node& n, const Point& p) {
    auto numbers = evaluate(nth<0>(n.children), p);
    const auto seed = static_cast<std::uint64_t>(evaluate(nth<1>(n.children), p));
    if constexpr (is_ramp<decltype(numbers)>) {
      return consecutive<lanes_of<decltype(numbers)>>(seed, numbers.base);
    } else {
      return lanewise([&](std::uint64_t i) { return consecutive<1>(seed, i).values[0]; }, numbers);
    }
  }

  HEDDLE_DETAIL_INLINE static philox_block block_of(std::uint64_t seed, std::uint64_t number) {
    return philox({{static_cast<std::uint32_t>(number >> 2U),
                    static_cast<std::uint32_t>(number >> 34U), Distribution::stream, 0}},
                  seed);
  }

  /// The values of the elements from `first` on. They may start anywhere in a block, and then take
  /// up to one block and one pair more. Choices move them into place, since an array with an index
  /// that is not constant would go to local memory.
  template <int Count>
  HEDDLE_DETAIL_INLINE static pack<float, Count> consecutive(std::uint64_t seed,
                                                             std::uint64_t first) {
    constexpr int most_pairs = (Count / 2) + 1;
    constexpr int most_blocks = (most_pairs / 2) + 1;
    const auto skipped = static_cast<int>(first % 4);

    philox_block blocks[most_blocks];
    HEDDLE_DETAIL_UNROLL
    for (int k = 0; k < most_blocks; ++k) {
      const bool needed = 4 * k < Count + skipped;
      blocks[k] = needed ? block_of(seed, first + (std::uint64_t{4} * k)) : philox_block{};
    }
    const auto word = [&](int i) {
      const std::uint32_t here = blocks[i / 4].values[i % 4];
      const std::uint32_t later = blocks[(i + 2) / 4].values[(i + 2) % 4];
      return skipped < 2 ? here : later;
    };

    pack<float, 2> pairs[most_pairs];
    HEDDLE_DETAIL_UNROLL
    for (int k = 0; k < most_pairs; ++k) {
      const bool needed = 2 * k < Count + (skipped % 2);
      pairs[k] = needed ? Distribution::pair(word(2 * k), word((2 * k) + 1)) : pack<float, 2>{};
    }

    pack<float, Count> result;
    HEDDLE_DETAIL_UNROLL
    for (int i = 0; i < Count; ++i) {
      const float here = pairs[i / 2].values[i % 2];
      const float next = pairs[(i + 1) / 2].values[(i + 1) % 2];
      result.values[i] = skipped % 2 == 0 ? here : next;
    }
    return result;
  }

  bool operator==(const random_values&) const = default;
};

/// The values are `float`, whatever their destination.
template <class Distribution>
inline constexpr wish wish_of<random_values<Distribution>> = wish::narrow;

template <class Distribution>
struct strict_form<random_values<Distribution>> : std::type_identity<random_values<Distribution>> {
};

template <class Distribution, class Seed, class Shape>
auto drawn(const char* operation, Seed&& seed, const Shape& shape) {
  using type = typename std::remove_cvref_t<decltype(as_expression(seed))>::value_type;
  constexpr bool is_seed = mistaken<Seed> || (std::is_integral_v<type> && axes_of<Seed>::rank == 0);
  static_assert(is_seed, "heddle: a seed is an integer, or an expression of one without axes");
  check_range<0>(operation, "extent", shape);
  element_count(operation, shape);
  auto strides = packed_strides(operation, shape);
  return compose<is_seed>(
      [&](const auto& key) {
        return make_node<float>(
            random_values<Distribution>{}, shape,
            make_node<std::uint64_t>(element_number<decltype(strides)>{strides}, shape), key);
      },
      std::forward<Seed>(seed));
}

}  // namespace detail

/// Random multiples of 2^-24 in [0, 1), with the same bits on every executor. A value depends only
/// on `seed` and on its element's number, counted with the last axis fastest. The seed is an
/// integer, or an expression of one without axes.
template <detail::literal Layout, detail::operand Seed, detail::tagged<detail::size_tag> Size>
auto uniform(Seed&& seed, const Size& extents) {
  using namespace detail;
  return drawn<unit_interval>("uniform", std::forward<Seed>(seed),
                              detail::bind<axes_from<Layout>>(extents));
}

/// The same from the normal distribution of mean 0 and variance 1. Executors differ in the last
/// bits.
template <detail::literal Layout, detail::operand Seed, detail::tagged<detail::size_tag> Size>
auto normal(Seed&& seed, const Size& extents) {
  using namespace detail;
  return drawn<standard_normal>("normal", std::forward<Seed>(seed),
                                detail::bind<axes_from<Layout>>(extents));
}

/// `uniform` with the axes and extents of `like`, which is never read.
template <detail::operand Seed, detail::shaped Like>
auto uniform_as(Seed&& seed, const Like& like) {
  using namespace detail;
  return drawn<unit_interval>("uniform_as", std::forward<Seed>(seed), shape_of(like));
}

/// The same for `normal`.
template <detail::operand Seed, detail::shaped Like>
auto normal_as(Seed&& seed, const Like& like) {
  using namespace detail;
  return drawn<standard_normal>("normal_as", std::forward<Seed>(seed), shape_of(like));
}

}  // namespace heddle
