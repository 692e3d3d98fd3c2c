// Axes are letters, and a list of them is a type. Strings appear in function signatures only,
// because nvcc cannot make the stub of a kernel whose type holds one.
#pragma once

#include <cstddef>
#include <heddle/core/config.hpp>
#include <type_traits>
#include <utility>

namespace heddle::detail {

template <char... A>
struct axes {
  static constexpr int rank = sizeof...(A);
  static constexpr char letters[] = {A..., '\0'};
};

template <char A>
using axis = axes<A>;

/// Axes of the library's own. They are no letters, so no user's axis can clash with them, and they
/// differ from all letters modulo 64 too, since an `axis_set` has a bit for each. The first three
/// have extent 1, and stand in for one that is missing.
inline constexpr char no_axis = '~';
inline constexpr char no_row = '{';
inline constexpr char no_plane = '}';
inline constexpr char group_axis = '|';    // a convolution's groups
inline constexpr char split_axis = '^';    // the partial results of one output
inline constexpr char row_tap_axis = '[';  // the pixels around a sampled point
inline constexpr char column_tap_axis = ']';
inline constexpr char depth_tap_axis = '_';
inline constexpr char entry_axis = '@';  // a scatter's sorted entries, and their runs

using sampled_tap_axes = axes<depth_tap_axis, row_tap_axis, column_tap_axis>;

/// The one of those for d, h or w.
template <char A>
inline constexpr char sampled_tap = sampled_tap_axes::letters[int{A != 'd'} + int{A == 'w'}];

template <char... A, char... B>
constexpr axes<A..., B...> operator+(axes<A...>, axes<B...>) {
  return {};
}

/// Where `letter` is in `letters`, or -1.
constexpr int find_letter(const char* letters, char letter) {
  for (int i = 0; letters[i] != '\0'; ++i) {
    if (letters[i] == letter) return i;
  }
  return -1;
}

template <class Axes, char A>
inline constexpr int position = find_letter(Axes::letters, A);

template <class Axes, char A>
inline constexpr bool has = position<Axes, A> >= 0;

/// The letter at a position, or 0 where there is none.
template <class Axes, int Position>
inline constexpr char letter_at =
    Axes::letters[Position >= 0 && Position < Axes::rank ? Position : Axes::rank];

template <class Axes>
inline constexpr char last_letter = letter_at<Axes, Axes::rank - 1>;

template <bool Keep, class Axes>
using axes_if = std::conditional_t<Keep, Axes, axes<>>;

template <class... Axes>
using joined = decltype((axes<>{} + ... + Axes{}));

template <class Axes, class Others, bool Shared>
struct filter_axes;
template <char... A, class Others, bool Shared>
struct filter_axes<axes<A...>, Others, Shared> {
  using type = joined<axes_if<has<Others, A> == Shared, axis<A>>...>;
};

/// Set operations, which keep the order of their first operand.
template <class Axes, class Others>
using common = typename filter_axes<Axes, Others, true>::type;
template <class Axes, class Others>
using without = typename filter_axes<Axes, Others, false>::type;
template <class Axes, class Others>
using united = joined<Axes, without<Others, Axes>>;

/// The same axes, with `Last` at the end if it is among them.
template <class Axes, char Last>
using moved_last = joined<without<Axes, axis<Last>>, common<Axes, axis<Last>>>;

template <class Axes, class Others>
inline constexpr bool has_all = without<Others, Axes>::rank == 0;
template <class Axes, class Others>
inline constexpr bool has_any = common<Others, Axes>::rank != 0;

template <class Axes, char At, class Replacement>
struct replace_axis;
template <char... A, char At, class Replacement>
struct replace_axis<axes<A...>, At, Replacement> {
  using type = joined<std::conditional_t<A == At, Replacement, axis<A>>...>;
};

/// `Axes` with a list in the place of the axis `At`.
template <class Axes, char At, class Replacement>
using replaced = typename replace_axis<Axes, At, Replacement>::type;

/// Calls `f(axis<A>{})` for each axis, in order.
template <char... A, class F>
constexpr void for_each_axis(axes<A...>, [[maybe_unused]] F f) {
  (f(axis<A>{}), ...);
}

/// A string literal as a template argument.
template <std::size_t Size>
struct literal {
  char text[Size] = {};

  consteval literal(const char (&from)[Size]) {
    for (std::size_t i = 0; i < Size; ++i) text[i] = from[i];
  }
};

constexpr bool distinct_letters(const char* letters) {
  for (int i = 0; letters[i] != '\0'; ++i) {
    const char lower = static_cast<char>(letters[i] | 0x20);
    if (lower < 'a' || lower > 'z' || find_letter(letters, letters[i]) != i) return false;
  }
  return true;
}

template <literal Text, std::size_t... I>
axes<Text.text[I]...> spell(std::index_sequence<I...>);

template <literal Text>
using spelled = decltype(spell<Text>(std::make_index_sequence<sizeof(Text.text) - 1>{}));

template <class Axes>
struct checked_axes;
template <char... A>
struct checked_axes<axes<A...>> {
  using type = axes<A...>;  // spelled afresh, so that nvcc's host code never mentions the string
  static_assert(distinct_letters(type::letters), "heddle: axes are letters, and none may repeat");
};

template <literal Text>
using axes_from = typename checked_axes<spelled<Text>>::type;

}  // namespace heddle::detail
