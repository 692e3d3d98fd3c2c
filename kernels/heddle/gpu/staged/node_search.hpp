// Finds the nodes of a tree that a kernel works out in its own way, and puts leaves in their place.
#pragma once

#include <heddle/core/node.hpp>

namespace heddle::detail {

/// Numbers the highest nodes for which `Finder::finds<Node>` holds, among those that its `leads`
/// reach from the root.
template <class Finder>
struct node_search {
  /// Under the first `Children` of a node, or the node itself.
  template <class Node, int Children = Node::arity>
  static constexpr int count() {
    if constexpr (Children == 0 || Finder::template finds<Node>) {
      return int{Finder::template finds<Node>};
    } else if constexpr (Finder::template leads<Node, Children - 1>) {
      return count<Node, Children - 1>() + count<child_type<Node, Children - 1>>();
    } else {
      return count<Node, Children - 1>();
    }
  }

  template <int Number, class Node>
  static const auto& found(const Node& n) {
    if constexpr (Finder::template finds<Node>) {
      return n;
    } else {
      constexpr int child = child_holding<Node, Number>();
      return found<Number - count<Node, child>()>(nth<child>(n.children));
    }
  }

  /// The tree with its `stand_in` in the place of each.
  template <int First = 0, class Node>
  static auto with_stand_ins(const Node& n) {
    return replaced<First, true>(n, places_of<Node>{});
  }

 private:
  template <class Node, int Number, int Child = 0>
  static constexpr int child_holding() {
    if constexpr (Number < count<Node, Child + 1>()) {
      return Child;
    } else {
      return child_holding<Node, Number, Child + 1>();
    }
  }

  template <int First, bool Reached, class Node, int... I>
  static auto replaced(const Node& n, std::integer_sequence<int, I...>) {
    using value = typename Node::operand_type;
    if constexpr (!Reached || count<Node>() == 0) {
      return n;
    } else if constexpr (Finder::template finds<Node>) {
      return make_node<value>(typename Finder::template stand_in<First>{}, n.shape);
    } else {
      return make_node<value>(n.policy, n.shape,
                              replaced<First + count<Node, I>(), Finder::template leads<Node, I>>(
                                  nth<I>(n.children), places_of<child_type<Node, I>>{})...);
    }
  }
};

}  // namespace heddle::detail
