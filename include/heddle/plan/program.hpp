// A program: the listing of one `run` with its calls and gradients expanded, and its planned graph.
#pragma once

#include <heddle/plan/cuts.hpp>
#include <heddle/plan/expansion.hpp>
#include <heddle/plan/statement.hpp>

namespace heddle::detail {

template <class Graph, int Tasks>
struct planned_graph : Graph {
  step_entry steps[Graph::size + Tasks];
  int step_count = 0;
};

template <class Listing, int... Task>
consteval auto plan_listing(std::integer_sequence<int, Task...>) {
  planned_graph<std::remove_const_t<decltype(outline<Listing>)>, sizeof...(Task)> g{
      outline<Listing>, {}};
  const int out_ranks[] = {std::remove_cvref_t<
      decltype(std::declval<Listing>().template out<Task>())>::shape_type::rank...};
  g.step_count = plan_graph(g.view(), out_ranks, g.steps);
  return g;
}

template <class Listing>
struct program : Listing {
  static constexpr auto graph =
      plan_listing<Listing>(std::make_integer_sequence<int, Listing::task_count>{});

  template <int Id>
  [[nodiscard]] decltype(auto) vertex_node() const {
    return node_at<Id, Listing>(*this);
  }

  /// `f(id, leaf)` for every leaf that is read from memory.
  template <class F>
  void for_each_input(F f) const {
    for_each_ordinal<Listing::binding_count + Listing::task_count>([&]<int Tree>(ordinal<Tree>) {
      if constexpr (graph.vertices[graph.roots[Tree]].uses > 0) {
        for_each_vertex(this->template tree<Tree>(), graph.roots[Tree],
                        [&]<class Node>([[maybe_unused]] int id, [[maybe_unused]] const Node& n) {
                          if constexpr (in_memory<Node>) {
                            if (graph.vertices[id].uses > 0) f(id, n);
                          }
                        });
      }
    });
  }
};

/// Each round expands all calls, and the gradients that have none beneath them.
template <class Listing>
auto expanded_program(const Listing& source) {
  if constexpr (needs_expansion(outline<Listing>.view())) {
    return expanded_program(expansion<Listing>(source));
  } else {
    return program<Listing>{source};
  }
}

template <class... Statements>
auto make_program(const Statements&... statements) {
  static_assert(sizeof...(Statements) > 0 && (is_statement<Statements> && ...),
                "heddle: give one or more statements: assign(...) or accumulate(...)");
  return expanded_program(
      written<decltype(merged(statements.bindings...)), decltype(statements.work)...>{
          merged(statements.bindings...), tuple_of(statements.work...)});
}

}  // namespace heddle::detail
