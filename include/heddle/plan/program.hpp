// A program: the statements of one `run`, their bindings, and the planned graph of both.
#pragma once

#include <heddle/plan/cuts.hpp>
#include <heddle/plan/statement.hpp>

namespace heddle::detail {

template <class Bindings, class... Trees>
consteval auto planned_graph(const int* out_ranks) {
  constexpr int trees = sizeof...(Trees);
  graph<(0 + ... + Trees::size), trees> g{};
  int tree = 0;
  ((g.roots[tree + 1] = g.roots[tree] + Trees::size,
    describe<Bindings>(static_cast<const Trees*>(nullptr), g.vertices, g.roots, g.roots[tree]),
    ++tree),
   ...);
  g.step_count = plan_graph({g.vertices, g.roots, out_ranks, Bindings::count, trees}, g.steps);
  return g;
}

template <class Bindings, class... Tasks>
struct program;

template <class Indices, class... B, class... Tasks>
struct program<members<Indices, B...>, Tasks...> {
  using bindings_type = members<Indices, B...>;
  static constexpr int binding_count = sizeof...(B);
  static constexpr int task_count = sizeof...(Tasks);
  static constexpr int out_ranks[] = {Tasks::out_type::shape_type::rank...};
  static constexpr auto graph =
      planned_graph<bindings_type, typename B::node_type..., typename Tasks::tree_type...>(
          out_ranks);

  bindings_type bindings;
  tuple<Tasks...> tasks;

  template <int Tree>
  [[nodiscard]] const auto& tree() const {
    if constexpr (Tree < binding_count) {
      return nth<Tree>(bindings).value;
    } else {
      return nth<Tree - binding_count>(tasks).tree;
    }
  }

  /// The node that is the vertex `Id`.
  template <int Id>
  [[nodiscard]] const auto& node_at() const {
    constexpr int which = [] {
      int found = 0;
      while (graph.roots[found + 1] <= Id) ++found;
      return found;
    }();
    return descend<Id - graph.roots[which]>(tree<which>());
  }

  /// `f(id, leaf)` for every leaf that reads memory.
  template <class F>
  void for_each_input(F f) const {
    for_each_ordinal<binding_count + task_count>([&]<int Tree>(ordinal<Tree>) {
      int id = graph.roots[Tree];
      for_each_node(tree<Tree>(), [&]<class Node>([[maybe_unused]] const Node& n) {
        if constexpr (in_memory<Node>) f(id, n);
        ++id;
      });
    });
  }

 private:
  template <int Offset, int Child = 0, class Node>
  static const auto& descend(const Node& n) {
    if constexpr (Offset == 0) {
      return n;
    } else if constexpr (Offset < child_id<Node, 0, Child + 1>) {
      return descend<Offset - child_id<Node, 0, Child>>(nth<Child>(n.children));
    } else {
      return descend<Offset, Child + 1>(n);
    }
  }
};

template <class... Statements>
auto make_program(const Statements&... statements) {
  static_assert(sizeof...(Statements) > 0 && (is_statement<Statements> && ...),
                "heddle: give one or more statements: assign(...) or accumulate(...)");
  return program<decltype(merged(statements.bindings...)), decltype(statements.work)...>{
      merged(statements.bindings...), tuple_of(statements.work...)};
}

}  // namespace heddle::detail
