// Options: tagged lists of integers such as `size(3_c, w)`, and how an operator finds and binds
// them.
#pragma once

#include <heddle/core/dims.hpp>

namespace heddle {
namespace detail {

template <class Tag, index... Static>
struct list {
  using tag = Tag;
  static constexpr int count = sizeof...(Static);

  index values[count == 0 ? 1 : count];
};

template <class Tag, integer... Values>
constexpr auto make_list(Values... values) {
  return list<Tag, static_value<Values>...>{{static_cast<index>(values)...}};
}

template <class T, class Tag>
concept tagged = std::same_as<typename T::tag, Tag>;

/// Gives a list's values to `Axes`, in order. A single value serves all.
template <class Axes, class Tag, index... Static>
constexpr auto bind(const list<Tag, Static...>& given) {
  constexpr int count = sizeof...(Static);
  static_assert(count == 1 || count == Axes::rank,
                "heddle: an option takes one value for each axis, or a single value for all");
  using positional = dims<axes<>, Static...>;
  return tabulate(Axes{}, [&]<char A>(axis<A>) {
    constexpr int place = position<Axes, A> < count ? position<Axes, A> : 0;
    if constexpr (positional::statics[place] != dynamic) {
      return constant<positional::statics[place]>{};
    } else {
      return given.values[place];
    }
  });
}

/// The option with this tag, or the fallback.
template <class Tag, class Fallback>
constexpr auto pick(const Fallback& fallback) {
  return fallback;
}

template <class Tag, class Fallback, class First, class... Rest>
constexpr auto pick([[maybe_unused]] const Fallback& fallback, [[maybe_unused]] const First& first,
                    [[maybe_unused]] const Rest&... rest) {
  if constexpr (tagged<First, Tag>) {
    return first;
  } else {
    return pick<Tag>(fallback, rest...);
  }
}

template <class Tag, class... Options>
inline constexpr int times_given = (0 + ... + int{tagged<Options, Tag>});

/// The first option that has none of the tags, or `void`.
template <class Tags, class... Options>
struct stray_option : std::type_identity<void> {};
template <class... Tags, class First, class... Rest>
struct stray_option<void(Tags*...), First, Rest...>
    : std::conditional_t<(tagged<First, Tags> || ...), stray_option<void(Tags*...), Rest...>,
                         std::type_identity<First>> {};

/// An operator asserts this of `stray_among`. A compiler then shows the option's type.
template <class Stray>
inline constexpr bool takes_option = std::is_same_v<Stray, std::type_identity<void>>;

/// It also refuses two options that have the same tag.
template <class... Tags, class... Options>
auto stray_among(const Options&...) {
  static_assert(((times_given<Tags, Options...> <= 1) && ...),
                "heddle: two of the options given set the same thing; remove one");
  return std::type_identity<typename stray_option<void(Tags * ...), Options...>::type>{};
}

struct size_tag;
struct before_tag;
struct after_tag;

}  // namespace detail

/// Extents, in the order of the axes named in the call.
template <detail::integer... Values>
constexpr auto size(Values... values) {
  return detail::make_list<detail::size_tag>(values...);
}

/// Widths added at the start of each axis.
template <detail::integer... Values>
constexpr auto before(Values... values) {
  return detail::make_list<detail::before_tag>(values...);
}

/// Widths added at the end of each axis.
template <detail::integer... Values>
constexpr auto after(Values... values) {
  return detail::make_list<detail::after_tag>(values...);
}

}  // namespace heddle
