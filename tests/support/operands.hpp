// Buffers together with the library's view of them.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <heddle/heddle.hpp>
#include <type_traits>
#include <utility>

#include "buffer.hpp"
#include "halves.hpp"

namespace test {

namespace hd = heddle;
using namespace hd::literals;

using f16 = __half;
using bf16 = __nv_bfloat16;
using i8 = std::int8_t;
using i16 = std::int16_t;
using i32 = std::int32_t;
using i64 = std::int64_t;
using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;

template <class T>
constexpr element describe() {
  using enum element::family;
  if (std::is_same_v<T, f16>) return {floating, 2, 10};
  if (std::is_same_v<T, bf16>) return {floating, 2, 7};
  if (std::is_same_v<T, float>) return {floating, 4, 23};
  if (std::is_same_v<T, double>) return {floating, 8, 52};
  if (std::is_same_v<T, bool>) return {boolean, 1};
  return {std::is_signed_v<T> ? signed_integer : unsigned_integer, sizeof(T)};
}

// Passed on as `Layout.text`: nvcc writes broken host code for a function that gets one string both
// as a forwarded object and as a literal.
template <std::size_t Size>
struct layout {
  static constexpr std::size_t rank = Size - 1;
  char text[Size] = {};

  constexpr layout(const char (&letters)[Size]) { std::copy_n(letters, Size, text); }
};

template <class View>
struct operand : buffer {
  View view;
};

// A buffer of `T`, which is const for an input, and the view that `make_view` gives of its origin.
template <layout Layout, class T, class MakeView>
auto make_operand(const oracle::list& extents, const oracle::list& strides, int offset,
                  MakeView make_view) {
  buffer memory(describe<std::remove_const_t<T>>(), {Layout.text, extents}, strides, offset,
                std::is_const_v<T> ? filler::input : filler::output);
  auto view = make_view(static_cast<T*>(memory.origin()));
  return operand<decltype(view)>{std::move(memory), view};
}

// Each extent is an int or a constant.
template <layout Layout, class T, class... Extents>
auto packed(Extents... extents) {
  const oracle::list sizes{static_cast<int>(extents)...};
  return make_operand<Layout.text, T>(sizes, strides_of(sizes), 0, [&](T* origin) {
    return hd::view<Layout.text>(origin, extents...);
  });
}

// Its view has the type of a packed one with run-time extents, so the two share their kernels.
template <layout Layout, class T>
auto pitched(const oracle::list& extents, placement where) {
  const oracle::list strides = strides_of(extents, where.row_padding);
  return make_operand<Layout.text, T>(extents, strides, where.offset, [&](T* origin) {
    if constexpr (Layout.rank == 0) {
      return hd::view<"">(origin);
    } else {
      return [&]<std::size_t... I>(std::index_sequence<I...>) {
        return hd::view<Layout.text>(origin, hd::size(extents[I]..., extents.back()),
                                     hd::strides(strides[I]..., 1_c));
      }(std::make_index_sequence<Layout.rank - 1>{});
    }
  });
}

// No stride is known to the compiler, and any may be negative or zero.
template <layout Layout, class T>
auto strided(const oracle::list& extents, const oracle::list& strides, int offset = 0) {
  return make_operand<Layout.text, T>(extents, strides, offset, [&](T* origin) {
    return [&]<std::size_t... I>(std::index_sequence<I...>) {
      return hd::view<Layout.text>(origin, hd::size(extents[I]...), hd::strides(strides[I]...));
    }(std::make_index_sequence<Layout.rank>{});
  });
}

template <layout Layout, class T = float, class... Extents>
auto input(Extents... extents) {
  return packed<Layout.text, const T>(extents...);
}

template <layout Layout, class T = float, class... Extents>
auto output(Extents... extents) {
  return packed<Layout.text, T>(extents...);
}

template <layout Layout, class T = float, class... Extents>
auto filter(Extents... extents) {
  auto result = input<Layout.text, T>(extents...);
  result.randomise_taps();
  return result;
}

// An input along the axis i that holds these values.
template <class T = float>
auto row(const std::vector<double>& values) {
  auto result = input<"i", T>(static_cast<int>(values.size()));
  result.store_list(values);
  return result;
}

inline oracle::array expected_row(const std::vector<double>& values) {
  return {{"i", {static_cast<int>(values.size())}}, values};
}

// `explain` reads no memory, so these need none. Each is a terabyte from the next.
template <layout Layout, class T = float, class... Extents>
auto far_view(std::uintptr_t number, Extents... extents) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return hd::view<Layout.text>(reinterpret_cast<T*>(number << 40U), extents...);
}

}  // namespace test
