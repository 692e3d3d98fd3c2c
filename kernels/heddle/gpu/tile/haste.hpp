// Keeps the guards against rare values out of a loop. A gradient's product is 0 where `dy` is, and
// a tap of weight 0 adds nothing; both matter only where the plain arithmetic gives NaN. So a tree
// is first evaluated in *haste*, without those guards in the nodes whose NaN reaches the root, and
// a lane that comes out NaN is evaluated again with them.
#pragma once

#include <heddle/nodes/elementwise.hpp>
#include <heddle/nodes/index_map.hpp>

namespace heddle::detail {

template <class Node>
constexpr bool gains_from_haste() {
  using policy = typename Node::policy_type;
  if constexpr (!passes_nan<policy>) {
    return false;
  } else if constexpr (requires { requires policy::template guards<Node>; }) {
    return true;
  } else {
    bool gains = with_ordinals<Node::arity>(
        []<int... I>(ordinal<I>...) { return (gains_from_haste<child_type<Node, I>>() || ...); });
    if constexpr (requires(policy own) { own.function; }) {
      using function = decltype(policy::function);
      gains = gains || !std::is_same_v<typename in_haste<function>::type, function>;
    }
    return gains;
  }
}

template <class Node>
inline constexpr bool is_hastened =
    floating<typename Node::value_type> && !half_type<typename Node::value_type> &&
    gains_from_haste<Node>();

/// One comparison tests two lanes.
template <class T, int Lanes>
HEDDLE_DETAIL_INLINE bool has_nan(const pack<T, Lanes>& x) {
  bool found = false;
  HEDDLE_DETAIL_UNROLL
  for (int i = 0; i < Lanes; i += 2) {
    const T one = x.values[i];
    const T other = x.values[lesser(i + 1, Lanes - 1)];
#ifdef __CUDA_ARCH__
    found = found | (one != one) | (other != other);
#else
    found = found || is_nan(one) || is_nan(other);
#endif
  }
  return found;
}

/// `f(point)`, which evaluates a `Node`. The rare path has no `asm` for its loads, which would keep
/// all others in the loop. It replaces lane by lane, so that no value depends on a dead lane's.
template <class Node, class Point, class F>
HEDDLE_DETAIL_INLINE auto hastily(const Point& p, const F& f) {
  if constexpr (is_hastened<Node> && lanes_of<decltype(f(p))> != 0) {
    auto values = f(with(p, put<haste_key>(true)));
    if (has_nan(values)) [[unlikely]] {
      values = lanewise([](auto hasty, auto guarded) { return is_nan(hasty) ? guarded : hasty; },
                        values, f(with(p, put<style_key>(mergeable_loads{zero_element()}))));
    }
    return values;
  } else {
    return f(p);
  }
}

/// Puts `again(i)` in the place of each lane i that is NaN. The lanes go once round, so that the
/// loop needs no unrolling.
template <class T, int Lanes, class Again>
HEDDLE_DETAIL_INLINE void mend_nans(pack<T, Lanes>& x, const Again& again) {
  HEDDLE_DETAIL_UNROLL_BY(1)
  for (int i = 0; i < Lanes; ++i) {
    const T value = is_nan(x.values[0]) ? again(i) : x.values[0];
    HEDDLE_DETAIL_UNROLL
    for (int k = 1; k < Lanes; ++k) x.values[k - 1] = x.values[k];
    x.values[Lanes - 1] = value;
  }
}

}  // namespace heddle::detail
