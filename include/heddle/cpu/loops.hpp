// The loops that move and convert a block's lines. Each is compiled once for a type of element, in
// a form that g++ and clang vectorise.
#pragma once

#include <heddle/core/lanes.hpp>
#include <heddle/cpu/block.hpp>

namespace heddle::detail::on_cpu {

template <class T>
void fill_lines(const block& b, T value, T* out) {
  const int count = b.count;
  for (int k = 0; k < b.planes; ++k, out += b.pitch()) {
    for (int i = 0; i < count; ++i) out[i] = value;
  }
}

/// Makes `out` hold the values, unless it already does.
template <class T>
void copy_lines(const block& b, lines<T> x, T* out) {
  for (int k = 0; k < b.planes; ++k) {
    const T* const from = x.data + (k * x.pitch);
    T* const to = out + (k * b.pitch());
    if (from != to) std::memcpy(static_cast<void*>(to), from, b.count * sizeof(T));
  }
}

/// `Step` is a constant where that gives vector code.
template <class T, class Step>
void take_spaced(const T* from, Step step, index count, T* __restrict out) {
  for (index i = 0; i < count; ++i) out[i] = from[i * index(step)];
}

/// Lines of the elements that are `step` apart in those of `x`.
template <class T>
[[gnu::noinline]] void take_lines(block b, lines<T> x, index step, T* out) {
  if (step == 1) return copy_lines(b, x, out);
  for (int k = 0; k < b.planes; ++k) {
    const T* const from = x.data + (k * x.pitch);
    T* const to = out + (k * b.pitch());
    switch (step) {
      case -1:
        take_spaced(from, constant<-1>{}, b.count, to);
        break;
      case 2:
        take_spaced(from, constant<2>{}, b.count, to);
        break;
      case 3:
        take_spaced(from, constant<3>{}, b.count, to);
        break;
      case 4:
        take_spaced(from, constant<4>{}, b.count, to);
        break;
      default:
        take_spaced(from, step, b.count, to);
    }
  }
}

/// Splits pixels of so many channels into lines.
template <int Planes, class T>
[[gnu::noinline]] void deinterleave(const T* __restrict pixels, index count, T* __restrict a,
                                    T* __restrict b, T* __restrict c, T* __restrict d) {
  for (index i = 0; i < count; ++i) {
    a[i] = pixels[i * Planes];
    b[i] = pixels[(i * Planes) + 1];
    if constexpr (Planes > 2) c[i] = pixels[(i * Planes) + 2];
    if constexpr (Planes > 3) d[i] = pixels[(i * Planes) + 3];
  }
}

template <class T>
void deinterleave(const T* pixels, int planes, index count, T* out, index pitch) {
  T* const last = out + ((planes - 1) * pitch);
  if (planes == 2) deinterleave<2, T>(pixels, count, out, last, nullptr, nullptr);
  if (planes == 3) deinterleave<3, T>(pixels, count, out, out + pitch, last, nullptr);
  if (planes == 4) deinterleave<4, T>(pixels, count, out, out + pitch, last - pitch, last);
}

template <int Planes, class T>
[[gnu::noinline]] void interleave(const T* x, index pitch, index count, T* __restrict pixels) {
  for (index i = 0; i < count; ++i) {
    for (int k = 0; k < Planes; ++k) pixels[(i * Planes) + k] = x[(k * pitch) + i];
  }
}

template <class T>
void interleave(const T* x, index pitch, int planes, index count, T* pixels) {
  if (planes == 2) interleave<2>(x, pitch, count, pixels);
  if (planes == 3) interleave<3>(x, pitch, count, pixels);
  if (planes == 4) interleave<4>(x, pitch, count, pixels);
}

/// `convert` to an integer, without the branches and the `rint` that keep a loop scalar. A sum with
/// 1.5 times a large power of two is rounded to a whole number, which its low bits then hold.
template <class To, class From>
To rounded_by_bits(From value) {
  using real = std::conditional_t<sizeof(To) < sizeof(From), From, double>;
  using bits = std::conditional_t<sizeof(real) == 4, std::int32_t, std::int64_t>;
  constexpr real shift = sizeof(real) == 4 ? 0x1.8p23 : 0x1.8p52;
  const auto origin = same_bits<bits>(shift);
  const auto sum = same_bits<bits>(value + shift);
  const bits whole = bounded<bits>(sum, origin + lowest<To>, origin + highest<To>) - origin;
  return static_cast<To>(whole & -bits{!is_nan(value)});
}

template <class Function, class... T>
inline constexpr bool rounds_by_bits = false;
template <std::integral To, std::floating_point From>
inline constexpr bool rounds_by_bits<conversion<To>, lines<From>> =
    sizeof(To) <= 4 && !std::is_same_v<To, bool>;

/// Lines that each have one value.
template <class T>
struct uniform_lines {
  T values[most_planes];
};

template <class T>
T line_element(lines<T> x, index plane, index i) {
  return x.data[(plane * x.pitch) + i];
}
template <class T>
T line_element(const uniform_lines<T>& x, index plane, index) {
  return x.values[plane];
}

/// `f` of each element of the operands, which are `lines` or `uniform_lines`.
template <class Out, class Function, class... Operands>
[[gnu::noinline, gnu::flatten]] lines<Out> apply_to_lines(block b,
                                                          [[maybe_unused]] const Function& f,
                                                          Out* __restrict out, Operands... x) {
  const index pitch = b.pitch();
  for (index k = 0; k < b.planes; ++k) {
    for (index i = 0; i < b.count; ++i) {
      if constexpr (rounds_by_bits<Function, Operands...>) {
        out[(k * pitch) + i] = rounded_by_bits<Out>(line_element(x, k, i)...);
      } else {
        out[(k * pitch) + i] = f(line_element(x, k, i)...);
      }
    }
  }
  return {out, pitch};
}

/// The values as `To`, in `out` unless they have that type.
template <class To, class From>
lines<To> convert_lines([[maybe_unused]] const block& b, lines<From> x, [[maybe_unused]] To* out) {
  if constexpr (std::is_same_v<To, From>) {
    return x;
  } else {
    return apply_to_lines(b, conversion<To>{}, out, x);
  }
}

/// Room for values that are then converted into `out`: that itself, if they have its type.
template <class T, class Out>
T* room_for([[maybe_unused]] temporaries& spare, [[maybe_unused]] Out* out) {
  if constexpr (std::is_same_v<T, Out>) {
    return out;
  } else {
    return spare.take<T>();
  }
}

/// Combines the values with the totals so far.
template <class Operation, class Total, class T>
[[gnu::noinline, gnu::flatten]] void fold_lines(block b, lines<T> x, Total* __restrict totals) {
  const index pitch = b.pitch();
  for (index k = 0; k < b.planes; ++k) {
    for (index i = 0; i < b.count; ++i) {
      Total& total = totals[(k * pitch) + i];
      total = Operation{}(total, convert<Total>(x.data[(k * x.pitch) + i]));
    }
  }
}

}  // namespace heddle::detail::on_cpu
