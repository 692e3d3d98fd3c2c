// `rename`: gives axes new names.
#pragma once

#include <heddle/nodes/expression.hpp>
#include <heddle/nodes/index_map.hpp>
#include <heddle/nodes/planes.hpp>

namespace heddle {
namespace detail {

template <class From, class To>
constexpr char renamed(char letter) {
  const int place = find_letter(From::letters, letter);
  return place < 0 ? letter : To::letters[place];
}

template <class From, class To, char... A, index... Static>
auto renamed_dims(const dims<axes<A...>, Static...>& d) {
  return make_dims<axes<renamed<From, To>(A)...>>(at<A>(d)...);
}

template <class From, class To>
struct rename_map {
  using sets = From;
  using uses = To;
  static constexpr bool translates = true;
  static constexpr bool keeps_views = true;

  template <class View, class Shape>
  static auto viewed(const char*, const View& v, const Shape& shape) {
    return make_view(v.pointer, shape, renamed_dims<From, To>(v.strides));
  }

  static constexpr char moves(char letter) { return renamed<To, From>(letter); }

  template <char A, class Point>
  HEDDLE_DETAIL_INLINE auto source(axis<A>, const Point& p, index) const {
    return get<letter_at<To, position<From, A>>>(p);
  }

  template <char A>
  static constexpr bool shares_work = has<To, A>;

  /// See nodes/planes.hpp.
  template <char A, int Count, class Node, class Point>
  HEDDLE_DETAIL_INLINE static auto planes_at(const Node& n, const Point& p) {
    constexpr char old = letter_at<From, position<To, A>>;
    return each_plane<old, Count>::at(nth<0>(n.children),
                                      with_old_names(p, without<From, axis<old>>{}));
  }

  /// With no axes it adds no parent: one more can leave the point in local memory.
  template <class Point, char... A>
  HEDDLE_DETAIL_INLINE static decltype(auto) with_old_names(const Point& p, axes<A...>) {
    if constexpr (sizeof...(A) == 0) {
      return p;
    } else {
      return with(p, put<A>(get<letter_at<To, position<From, A>>>(p))...);
    }
  }

  template <char A>
  [[nodiscard]] index offset(axis<A>) const {
    return 0;
  }

  bool operator==(const rename_map&) const = default;
};

template <class From, class To, class Node>
auto rename_node(const Node& x) {
  return index_map_node(rename_map<From, To>{}, renamed_dims<From, To>(x.shape), x);
}

template <class From, class To>
auto adjoint(const rename_map<From, To>&, auto, const auto& dy, const auto&...) {
  return rename_node<To, From>(dy);
}

}  // namespace detail

/// `x` with each axis of `From` called by the letter in the same place of `To`.
template <detail::literal From, detail::literal To, detail::shaped X>
auto rename(X&& x) {
  using namespace detail;
  using from = axes_from<From>;
  using to = axes_from<To>;
  static_assert(from::rank == to::rank, "heddle::rename: give one new name for each old one");
  constexpr bool found = finds<from, X>::all && from::rank == to::rank;
  constexpr bool sound = found && !has_any<without<axes_of<X>, from>, to>;
  static_assert(sound || !found, "heddle::rename: two axes would have one name");
  if constexpr (sound && stored<X>) {
    const auto v = as_view(std::forward<X>(x));
    return rename_map<from, to>::viewed("rename", v, renamed_dims<from, to>(v.shape));
  } else {
    return compose<sound>([](const auto& root) { return rename_node<from, to>(root); }, x);
  }
}

}  // namespace heddle
