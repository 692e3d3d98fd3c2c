// The instructions that move elements: aligned vectors, and scalars under a predicate.
#pragma once

#include <cstdint>
#include <heddle/core/lanes.hpp>
#include <numeric>

namespace heddle::detail {

/// The widest load or store that a thread can make.
inline constexpr int vector_bytes = 16;
/// What the GPU reads or writes of its memory at least.
inline constexpr int sector_bytes = 32;

/// The elements of `T` that one vector has.
template <class T>
inline constexpr int vector_lanes = vector_bytes / sizeof(T);

template <class T>
using bits_of =
    std::conditional_t<(sizeof(T) < 4),
                       std::conditional_t<sizeof(T) == 1, std::uint8_t, std::uint16_t>,
                       std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>>;

enum class memory_space : std::uint8_t { global, shared };

/// One aligned access of 1, 2 or 4 words.
template <int Count>
struct [[gnu::may_alias]] alignas(4 * Count) word_group {
  std::uint32_t values[Count];
};

// Written out, because nvcc splits a vector store when it can share a part with a scalar one.
template <memory_space Space, int Count>
HEDDLE_DETAIL_INLINE void store_words(void* pointer, const word_group<Count>& group) {
#ifdef __CUDA_ARCH__
  const std::uint32_t* w = group.values;
  if constexpr (Count == 4 && Space == memory_space::shared) {
    const auto address = static_cast<unsigned>(__cvta_generic_to_shared(pointer));
    asm volatile("st.shared.v4.b32 [%0], {%1, %2, %3, %4};" ::"r"(address), "r"(w[0]), "r"(w[1]),
                 "r"(w[2]), "r"(w[3])
                 : "memory");
  } else if constexpr (Count == 4) {
    asm volatile("st.global.v4.b32 [%0], {%1, %2, %3, %4};" ::"l"(pointer), "r"(w[0]), "r"(w[1]),
                 "r"(w[2]), "r"(w[3])
                 : "memory");
  } else if constexpr (Count == 2 && Space == memory_space::global) {
    asm volatile("st.global.v2.b32 [%0], {%1, %2};" ::"l"(pointer), "r"(w[0]), "r"(w[1])
                 : "memory");
  } else
#endif
  {
    *static_cast<word_group<Count>*>(pointer) = group;
  }
}

/// Adjacent elements as 32-bit words, which move in as few instructions as possible. They are
/// packed by hand, since a byte-wise copy stays byte-wise in device code.
template <class T, int Lanes>
struct words {
  static constexpr int size = Lanes * static_cast<int>(sizeof(T));
  static constexpr bool possible = Lanes > 1 && size % 4 == 0;
  static constexpr int per_group = greater(std::gcd(size, vector_bytes) / 4, 1);
  static constexpr int count = ceil_div(size, 4 * per_group);
  using group = word_group<per_group>;

  group groups[count];

  HEDDLE_DETAIL_INLINE static bool aligned(const T* pointer) {
    return reinterpret_cast<std::uintptr_t>(pointer) % sizeof(group) == 0;
  }

  template <class Value>
  HEDDLE_DETAIL_INLINE static words from(const Value& x) {
    words result{};
    HEDDLE_DETAIL_UNROLL
    for (int i = 0; i < Lanes; ++i) {
      const auto bits = same_bits<bits_of<T>>(lane(x, i));
      const int byte = i * static_cast<int>(sizeof(T));
      result.word(byte) |= static_cast<std::uint32_t>(bits) << (8 * (byte % 4));
      if constexpr (sizeof(T) == 8) result.word(byte + 4) = static_cast<std::uint32_t>(bits >> 32U);
    }
    return result;
  }

  [[nodiscard]] HEDDLE_DETAIL_INLINE pack<T, Lanes> unpack() const {
    words copy = *this;
    pack<T, Lanes> result;
    HEDDLE_DETAIL_UNROLL
    for (int i = 0; i < Lanes; ++i) {
      const int byte = i * static_cast<int>(sizeof(T));
      auto bits = static_cast<bits_of<T>>(copy.word(byte) >> (8 * (byte % 4)));
      if constexpr (sizeof(T) == 8) bits |= std::uint64_t{copy.word(byte + 4)} << 32U;
      result.values[i] = same_bits<T>(bits);
    }
    return result;
  }

  /// One narrow element. As with `load_if`, an integer fills its register.
  [[nodiscard]] HEDDLE_DETAIL_INLINE T element(int i) {
    const int byte = i * static_cast<int>(sizeof(T));
#ifdef __CUDA_ARCH__
    if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool>) {
      constexpr unsigned fill = std::is_signed_v<T> ? 8 : 0;  // copies of a byte's sign, or zeros
      const unsigned top = (byte + sizeof(T) - 1) % 4;
      const unsigned rest = fill != 0 ? fill + top : 4;
      const unsigned choice = (byte % 4) | ((sizeof(T) == 2 ? top : rest) << 4U) | (rest * 0x1100U);
      int bits;
      asm("prmt.b32 %0, %1, 0, %2;" : "=r"(bits) : "r"(word(byte)), "r"(choice));
      __builtin_assume(static_cast<unsigned>(bits - lowest<T>) < (1U << (8 * sizeof(T))));
      return static_cast<T>(bits);
    } else
#endif
    {
      return same_bits<T>(static_cast<bits_of<T>>(word(byte) >> (8 * (byte % 4))));
    }
  }

  /// The same. A byte is a dot product, which spares the units that permute and convert.
  [[nodiscard]] HEDDLE_DETAIL_INLINE T element_by_product(int i) {
#ifdef __CUDA_ARCH__
    if constexpr (std::is_same_v<T, std::uint8_t>) {
      const unsigned bits = __dp4a(word(i), 1U << (8 * (i % 4)), 0U);
      __builtin_assume(bits < 256);
      return static_cast<T>(bits);
    } else
#endif
    {
      return element(i);
    }
  }

  /// One narrow element as a `Real`. An unsigned one becomes the low bits of 2^23 in one
  /// instruction, which leaves the rest to the floating-point units.
  template <class Real>
  [[nodiscard]] HEDDLE_DETAIL_INLINE Real element_as(int i) {
#ifdef __CUDA_ARCH__
    if constexpr (std::is_same_v<Real, float> && std::is_unsigned_v<T>) {
      const int byte = i * static_cast<int>(sizeof(T));
      const unsigned choice = (byte % 4) | ((sizeof(T) == 2 ? (byte % 4) + 1 : 4) << 4U) | 0x7400U;
      return __fadd_rn(__uint_as_float(__byte_perm(word(byte), 0x4b000000U, choice)), -0x1p23F);
    } else
#endif
    {
      return convert<Real>(element(i));
    }
  }

  HEDDLE_DETAIL_INLINE static words load(const T* pointer) {
    words result;
    HEDDLE_DETAIL_UNROLL
    for (int i = 0; i < count; ++i) result.groups[i] = reinterpret_cast<const group*>(pointer)[i];
    return result;
  }

  /// The elements from `first` on of an aligned array. It reads the whole words that they lie in.
  HEDDLE_DETAIL_INLINE static words load_unaligned(const T* array, int first) {
    const int byte = first * static_cast<int>(sizeof(T));
    const auto* source = reinterpret_cast<const word_group<1>*>(array) + (byte / 4);
    const unsigned shift = 8U * (byte % 4);
    words result;
    HEDDLE_DETAIL_UNROLL
    for (int i = 0; i < size / 4; ++i) {
      const std::uint64_t next = i + 1 < size / 4 || shift != 0 ? source[i + 1].values[0] : 0;
      result.word(4 * i) =
          static_cast<std::uint32_t>(((next << 32U) | source[i].values[0]) >> shift);
    }
    return result;
  }

  /// The elements from any place on. It reads as many aligned words as they could lie in, and so up
  /// to three bytes before them and six after.
  HEDDLE_DETAIL_INLINE static words load_around(const T* first) {
    const auto lead = static_cast<unsigned>(reinterpret_cast<std::uintptr_t>(first) % 4);
    const auto* source =
        reinterpret_cast<const word_group<1>*>(reinterpret_cast<const char*>(first) - lead);
    words result;
    HEDDLE_DETAIL_UNROLL
    for (int i = 0; i < ceil_div(size, 4); ++i) {
      const bool has_next = 4 * (i + 1) < size + 4 - int{sizeof(T)};
      const std::uint64_t next = has_next ? source[i + 1].values[0] : 0;
      result.word(4 * i) =
          static_cast<std::uint32_t>(((next << 32U) | source[i].values[0]) >> (8 * lead));
    }
    return result;
  }

  /// Narrow elements from any place on, and no byte beside them. Those before and after the aligned
  /// words are one word together, which follows the last and precedes the first.
  HEDDLE_DETAIL_INLINE static words load_within(const T* first) {
    constexpr int per_word = 4 / sizeof(T);
    const auto head = static_cast<int>(-reinterpret_cast<std::uintptr_t>(first) % 4 / sizeof(T));
    std::uint32_t ends = 0;
    HEDDLE_DETAIL_UNROLL
    for (int k = 0; k < per_word; ++k) {
      const int i = head + k - per_word;
      ends |= std::uint32_t{same_bits<bits_of<T>>(first[i < 0 ? i + Lanes : i])}
              << (8 * sizeof(T) * k);
    }
    const auto* source = reinterpret_cast<const word_group<1>*>(first + head);
    const unsigned shift = 8 * sizeof(T) * head;
    std::uint64_t pair = std::uint64_t{ends} << 32U;
    words result;
    HEDDLE_DETAIL_UNROLL
    for (int i = 0; i < size / 4; ++i) {
      const std::uint64_t next = i + 1 < size / 4 ? source[i].values[0] : ends;
      pair = (next << 32U) | (pair >> 32U);
      result.word(4 * i) = static_cast<std::uint32_t>((pair << shift) >> 32U);
    }
    return result;
  }

  template <memory_space Space = memory_space::global>
  HEDDLE_DETAIL_INLINE void store(T* pointer) const {
    HEDDLE_DETAIL_UNROLL
    for (int i = 0; i < count; ++i)
      store_words<Space>(reinterpret_cast<group*>(pointer) + i, groups[i]);
  }

  HEDDLE_DETAIL_INLINE std::uint32_t& word(int byte) {
    return groups[byte / 4 / per_group].values[byte / 4 % per_group];
  }
};

/// `*pointer` if lane `i` is `wanted`, and else 0. On the device the pointer is to global memory,
/// and this is one predicated instruction: given a branch, nvcc moves the address arithmetic into
/// it, lane by lane. Unless the `asm` names memory, nvcc may move the load over stores and
/// barriers.
template <class Mask, class T>
HEDDLE_DETAIL_INLINE T load_if(const Mask& wanted, int i, const T* pointer) {
#ifdef __CUDA_ARCH__
  std::uint32_t flag = 0;
  if constexpr (lanes_of<Mask> == 0) {
    flag = lane(wanted, 0);
  } else {
    flag = static_cast<std::uint32_t>(wanted.bits >> (i / 32 * 32)) & (1U << (i % 32));
  }
#define HEDDLE_DETAIL_LOAD(type, constraint)                                    \
  asm("{ .reg .pred p; setp.ne.s32 p, %2, 0; @p ld.global." type " %0, [%1]; }" \
      : constraint(bits)                                                        \
      : "l"(pointer), "r"(flag)                                                 \
      : "memory")
  // A narrow integer fills its register, and then needs no instruction to widen it.
  constexpr bool widens = std::is_integral_v<T> && sizeof(T) < 4;
  std::conditional_t<widens, int, bits_of<T>> bits = 0;
  if constexpr (widens) {
    if constexpr (sizeof(T) == 1 && std::is_signed_v<T>) HEDDLE_DETAIL_LOAD("s8", "+r");
    if constexpr (sizeof(T) == 1 && !std::is_signed_v<T>) HEDDLE_DETAIL_LOAD("u8", "+r");
    if constexpr (sizeof(T) == 2 && std::is_signed_v<T>) HEDDLE_DETAIL_LOAD("s16", "+r");
    if constexpr (sizeof(T) == 2 && !std::is_signed_v<T>) HEDDLE_DETAIL_LOAD("u16", "+r");
    __builtin_assume(static_cast<unsigned>(bits - lowest<T>) < (1U << (8 * sizeof(T))));
  }
  if constexpr (sizeof(T) == 2 && !widens) HEDDLE_DETAIL_LOAD("b16", "+h");
  if constexpr (sizeof(T) == 4) HEDDLE_DETAIL_LOAD("b32", "+r");
  if constexpr (sizeof(T) == 8) HEDDLE_DETAIL_LOAD("b64", "+l");
#undef HEDDLE_DETAIL_LOAD
  return same_bits<T>(static_cast<bits_of<T>>(bits));
#else
  return lane(wanted, i) ? *pointer : T{};
#endif
}

#ifdef __CUDACC__
[[maybe_unused]] static __device__ std::uint64_t zero_word = 0;  // never written
#endif

/// An element of any type that is 0. nvcc takes the results of two calls for different pointers.
HEDDLE_DETAIL_INLINE const void* zero_element() {
#ifdef __CUDA_ARCH__
  return &zero_word;
#else
  static const std::uint64_t zero_on_host = 0;
  return &zero_on_host;
#endif
}

/// a * b + sum in one instruction. In a loop nvcc would widen `b` beforehand, and then take five.
HEDDLE_DETAIL_INLINE std::uint64_t add_product(int a, int b, std::uint64_t sum) {
#ifdef __CUDA_ARCH__
  asm("mad.wide.s32 %0, %1, %2, %0;" : "+l"(sum) : "r"(a), "r"(b));
  return sum;
#else
  return sum + static_cast<std::uint64_t>(std::int64_t{a} * b);
#endif
}

HEDDLE_DETAIL_INLINE void prefetch([[maybe_unused]] const void* pointer) {
#ifdef __CUDA_ARCH__
  asm volatile("prefetch.global.L2 [%0];" ::"l"(pointer));
#endif
}

/// Makes the compiler take an address, an offset or a mask as it is, so that it goes on from there
/// with one instruction and does not work each one out afresh.
template <class T>
HEDDLE_DETAIL_INLINE T opaque(T value) {
#ifdef __CUDA_ARCH__
  if constexpr (sizeof(T) == 8) asm("" : "+l"(value));
  if constexpr (sizeof(T) == 4) asm("" : "+r"(value));
  if constexpr (std::is_pointer_v<T>) __builtin_assume(__isGlobal(value));
#endif
  return value;
}

/// A pointer so many elements on, which need not point to anything.
template <class T>
HEDDLE_DETAIL_INLINE T* moved_by(T* pointer, index elements) {
#ifdef __CUDA_ARCH__
  return pointer + elements;
#else
  // NOLINTNEXTLINE(performance-no-int-to-ptr): a sum of pointers must stay in its array
  return reinterpret_cast<T*>(reinterpret_cast<std::uintptr_t>(pointer) + (elements * sizeof(T)));
#endif
}

/// `opaque` for a place in shared memory, whose start nvcc would else look up in each turn of a
/// loop.
template <class T>
HEDDLE_DETAIL_INLINE T* opaque_shared(T* place) {
#ifdef __CUDA_ARCH__
  const auto address = static_cast<unsigned>(__cvta_generic_to_shared(place));
  return static_cast<T*>(__cvta_shared_to_generic(opaque(address)));
#else
  return place;
#endif
}

}  // namespace heddle::detail
