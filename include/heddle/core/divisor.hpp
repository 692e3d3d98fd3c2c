// Division by a number that is fixed for a whole launch, as a multiplication and a shift.
#pragma once

#include <bit>
#include <cstdint>
#include <heddle/core/constant.hpp>

namespace heddle::detail {

template <class Index>
struct division {
  Index quotient;
  Index remainder;
};

/// Divides numbers that are not negative by `value`, which is from 1 to 2^31 - 1. `Static` repeats
/// it if it is a constant.
template <index Static = dynamic>
struct divisor {
  std::uint32_t value = 1;
  std::uint32_t multiplier = 0;  // ceil(2^(32 + shift) / value) - 2^32
  std::uint32_t shift = 0;

  divisor() = default;

  // With 2^shift >= value, rounding the multiplier up adds less than 1 / value to any quotient.
  explicit divisor(index by)
      : value(static_cast<std::uint32_t>(by)),
        shift(static_cast<std::uint32_t>(std::bit_width(value - 1))) {
    multiplier = static_cast<std::uint32_t>(ceil_div(std::uint64_t{1} << (32U + shift), value));
  }

  template <class Index>
  HEDDLE_DETAIL_INLINE division<Index> divide(Index dividend) const {
    using natural = std::make_unsigned_t<Index>;
    const auto n = static_cast<natural>(dividend);
    const natural d = Static == dynamic ? natural{value} : static_cast<natural>(Static);
    natural quotient = 0;
    if constexpr (Static == dynamic && sizeof(Index) == 4) {
#ifdef __CUDA_ARCH__
      quotient = (__umulhi(n, multiplier) + n) >> shift;
#else
      quotient = (static_cast<natural>((std::uint64_t{n} * multiplier) >> 32U) + n) >> shift;
#endif
    } else {
      quotient = n / d;
    }
    return {static_cast<Index>(quotient), static_cast<Index>(n - (quotient * d))};
  }

  bool operator==(const divisor&) const = default;
};

}  // namespace heddle::detail
