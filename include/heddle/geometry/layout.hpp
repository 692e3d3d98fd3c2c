// What a task's views say about the order in which to visit its points: which axes are fastest, and
// which lie one after another in memory and can be visited as one.
#pragma once

#include <heddle/graph/task.hpp>
#include <heddle/nodes/index_map.hpp>

namespace heddle::detail {

template <class Out>
inline constexpr char inner_axis = fastest_axis<Out> == '\0' ? no_axis : fastest_axis<Out>;

/// Whether no node of a tree does arithmetic on coordinates.
template <class Node>
inline constexpr bool is_pointwise = false;
template <class Policy, class Value, class Shape, class... Children>
inline constexpr bool is_pointwise<node<Policy, Value, Shape, Children...>> =
    (Policy::what == kind::leaf || Policy::what == kind::elementwise) &&
    (is_pointwise<Children> && ...);

/// What the leaves that move along some axis think of it.
struct preference {
  bool along = false;  // it is the fastest axis of some leaf
  char across = '\0';  // some leaf's fastest axis is this other one
  int widest = 0;      // the largest element among them, in bytes
  int loads = 0;       // that they take for one element, up to `many_loads`
  int most_lanes = any_lanes;
  int step = 1;               // the largest constant stride of a window
  bool loops = false;         // some window has a number of taps that is data
  bool waits = false;         // and finds them by loads, one after another
  char pixels_across = '\0';  // as `across`, but a leaf's few interleaved channels do not count
  bool skips = false;         // some leaf's types show that its neighbours along it lie apart
  bool blends = false;        // some window interpolates, or is a reduction
};

inline constexpr int many_loads = 64;

template <class Node>
constexpr preference preference_of_view(char letter) {
  constexpr char fastest = fastest_axis<decltype(leaf_view(std::declval<Node>()))>;
  constexpr index extent = static_at<typename Node::shape_type, fastest>;
  constexpr bool interleaves = extent == dynamic
                                   ? fastest == 'c' && sizeof(typename Node::value_type) == 1
                                   : extent > 1 && extent <= most_channels;
  const char pixels =
      interleaves ? last_letter<without<typename Node::names, axis<fastest>>> : fastest;
  preference result;
  result.along = fastest == letter;
  result.across = result.along ? '\0' : fastest;
  result.pixels_across = result.along || pixels == letter ? '\0' : pixels;
  result.widest = sizeof(typename Node::value_type);
  result.loads = 1;
  using strides = typename Node::policy_type::strides_type;
  const index stride = strides::statics[find_letter(strides::names::letters, letter)];
  result.skips = stride != dynamic && (stride > 1 || stride < -1);
  return result;
}

template <class Policy>
constexpr void add_window_preference(preference& result, char letter) {
  result.most_lanes = lesser(result.most_lanes, lane_limit<Policy>(letter));
  result.loops = result.loops || requires { requires Policy::loops; };
  result.waits = result.waits || requires { typename Policy::placing; };
  result.blends = result.blends || requires { requires Policy::blends; };
  if constexpr (requires { typename Policy::placing; })
    result.blends = result.blends || find_letter(Policy::placing::letters, letter) >= 0;
  for_each_axis(typename Policy::summed{}, [&](auto a) {
    constexpr index taps = static_value<decltype(std::declval<Policy>().taps(a))>;
    result.loads = static_cast<int>(
        lesser<index>(result.loads * (taps == dynamic ? many_loads : taps), many_loads));
  });
}

template <class Node>
constexpr preference preference_of(char letter) {
  preference result;
  if (letter == '\0' || find_letter(Node::names::letters, letter) < 0) return result;
  if constexpr (in_memory<Node>) {
    return preference_of_view<Node>(letter);
  } else {
    for_each_ordinal<Node::arity>([&]<int I>(ordinal<I>) {
      const preference child = preference_of<child_type<Node, I>>(moved_axis<Node, I>(letter));
      const char across = moving_axis<Node, I>(child.across);
      result.along = result.along || child.along;
      if (result.across == '\0' && across != letter) result.across = across;
      const char pixels = moving_axis<Node, I>(child.pixels_across);
      if (result.pixels_across == '\0' && pixels != letter) result.pixels_across = pixels;
      result.widest = greater(result.widest, child.widest);
      result.most_lanes = lesser(result.most_lanes, child.most_lanes);
      result.step = greater(result.step, child.step);
      result.loops = result.loops || child.loops;
      result.waits = result.waits || child.waits;
      result.skips = result.skips || child.skips;
      result.blends = result.blends || child.blends;
      result.loads = lesser(result.loads + child.loads, many_loads);
    });
    if constexpr (is_window<Node>) {
      using strides = decltype(Node::policy_type::window.stride);
      if (const int i = find_letter(strides::names::letters, letter); i >= 0)
        result.step =
            static_cast<int>(bounded<index>(strides::statics[i], result.step, many_loads));
    }
    if constexpr (Node::what == kind::axis_window)
      add_window_preference<typename Node::policy_type>(result, letter);
    return result;
  }
}

template <class Node, char A>
inline constexpr preference prefers = preference_of<Node>(A);

/// Whether only views tell the axes `Inner` and `Outer` apart, and each has both or neither.
template <class Node, char Inner, char Outer>
constexpr bool may_fold() {
  using pair = axes<Inner, Outer>;
  if constexpr (!has_any<typename Node::names, pair>) {
    return true;
  } else if constexpr (goes_by_offset<Node>) {
    return has_all<typename Node::names, pair>;
  } else {
    return !has_any<typename touched_axes<typename Node::policy_type>::type, pair> &&
           with_ordinals<Node::arity>([]<int... I>(ordinal<I>...) {
             return (may_fold<child_type<Node, I>, Inner, Outer>() && ...);
           });
  }
}

/// Whether in every view one step along `Outer` equals `width` steps along `Inner`.
template <char Inner, char Outer, class Node>
bool strides_fold([[maybe_unused]] const Node& n, [[maybe_unused]] index width) {
  bool result = true;
  if constexpr (goes_by_offset<Node> && has<typename Node::names, Inner>) {
    result =
        at<Outer>(n.policy.strides) == wrapping_product<index>(at<Inner>(n.policy.strides), width);
  } else if constexpr (has<typename Node::names, Inner>) {
    for_each_member(n.children, [&](const auto& child) {
      result = result && strides_fold<Inner, Outer>(child, width);
    });
  }
  return result;
}

/// The extents that a schedule visits. They start as the output's, all known at run time only.
template <class Axes, class Out>
auto domain_of(const Out& out) {
  return tabulate(Axes{}, [&]<char A>(axis<A>) { return index(at_or<A>(out.shape, 1)); });
}

/// Folds other axes, but not `Spared`, into `Inner` while it stays within `most`. A folded axis
/// gets extent 1, and a coordinate of `Inner` that runs past its old extent reaches the same
/// elements of these trees.
template <char Inner, char Spared = '\0', class Domain, class... Trees>
void fold_into(Domain& domain, index most, const Trees&... trees) {
  using names = typename Domain::names;
  index& width = domain.values[position<names, Inner>];
  for (bool folded = true; folded;) {
    folded = false;
    for_each_axis(without<names, axes<Inner, Spared>>{}, [&]<char A>(axis<A>) {
      if constexpr ((may_fold<Trees, Inner, A>() && ...)) {
        index& extent = domain.values[position<names, A>];
        if (extent > 1 && width <= most / extent && (strides_fold<Inner, A>(trees, width) && ...)) {
          width *= std::exchange(extent, 1);
          folded = true;
        }
      }
    });
  }
}

}  // namespace heddle::detail
