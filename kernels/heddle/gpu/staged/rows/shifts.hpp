// Finds the folds whose terms are the squares or the exponentials of x - shift, where the shift is
// a value for the row. They need not wait for it; see gpu/staged/rows/shifted_sums.hpp.
#pragma once

#include <heddle/gpu/staged/rows/passes.hpp>
#include <heddle/gpu/staged/rows/shifted_sums.hpp>

namespace heddle::detail {

/// Whether all trees of this type have the same values.
template <class Node>
inline constexpr bool is_told_by_type = false;
template <class Policy, class Value, class Shape, class... Children>
inline constexpr bool is_told_by_type<node<Policy, Value, Shape, Children...>> =
    (std::is_empty_v<Policy> || requires {
      requires std::is_empty_v<decltype(Policy::function)>;
    }) && (is_told_by_type<Children> && ...);

template <class Node, class Folded>
concept is_shifted = means<Node, meaning::difference> && floating<typename Node::value_type> &&
                     !has_any<typename child_type<Node, 1>::names, Folded> &&
                     reads_of<child_type<Node, 1>> != 0 && !has_known<child_type<Node, 1>>;

template <class Node>
concept is_square =
    means<Node, meaning::product> && std::is_same_v<child_type<Node, 0>, child_type<Node, 1>> &&
    is_told_by_type<child_type<Node, 0>>;

template <class Node, class Folded>
concept is_shifted_exponential =
    means<Node, meaning::exponential> && is_shifted<child_type<Node, 0>, Folded>;

template <class Node, class Folded>
concept is_shifted_square = is_square<Node> && is_shifted<child_type<Node, 0>, Folded>;

/// The same, where the difference has a name.
template <class Node, class Folded>
concept squares_shared_shift =
    is_sharing<Node> && is_shifted<child_type<Node, 0>, Folded> && is_square<child_type<Node, 1>> &&
    std::is_same_v<typename child_type<child_type<Node, 1>, 0>::policy_type,
                   known<Node::policy_type::key>>;

template <class Sum, class Terms, class Shift>
struct shifted_terms {
  using sum = Sum;
  Terms terms;
  Shift shift;
};

template <class Sum, class Terms, class Shift>
shifted_terms<Sum, Terms, Shift> shifted_by(const Terms& terms, const Shift& shift) {
  return {terms, shift};
}

template <template <class> class Sum, class Node>
auto split_difference(const Node& n) {
  const auto& difference = nth<0>(n.children);
  return shifted_by<Sum<typename Node::value_type>>(reshaped(n.shape, nth<0>(difference.children)),
                                                    nth<1>(difference.children));
}

/// A fold's terms as `shifted_terms`, or `void` if they are none.
template <class Folded, class Node>
auto split_shift([[maybe_unused]] const Node& n) {
  if constexpr (is_shifted_exponential<Node, Folded>) {
    return split_difference<shifted_exponentials>(n);
  } else if constexpr (is_shifted_square<Node, Folded> || squares_shared_shift<Node, Folded>) {
    return split_difference<shifted_squares>(n);
  } else if constexpr (is_sharing<Node>) {
    using inner = decltype(split_shift<Folded>(nth<1>(n.children)));
    if constexpr (!std::is_void_v<inner>) {
      const inner found = split_shift<Folded>(nth<1>(n.children));
      return shifted_by<typename inner::sum>(
          make_node<typename decltype(found.terms)::operand_type>(n.policy, n.shape,
                                                                  nth<0>(n.children), found.terms),
          found.shift);
    }
  }
}

template <class Fold, class Folded>
concept is_shifted_sum =
    std::is_same_v<typename Fold::policy_type::operation, summing> &&
    !std::is_void_v<decltype(split_shift<Folded>(std::declval<child_type<Fold, 0>>()))>;

}  // namespace heddle::detail
