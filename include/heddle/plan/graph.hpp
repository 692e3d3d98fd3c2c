// The nodes of a whole `run` as a table, so that planning is ordinary code that runs in the
// compiler. Trees lie one after another, the bindings' and then the statements', each with parents
// first.
#pragma once

#include <heddle/nodes/expression.hpp>

namespace heddle::detail {

/// How a node is reached from the root of a launch.
struct context {
  int launch = -1;        // the vertex that is that root
  int scope = -1;         // the highest vertex that is evaluated at the same point
  bool consumer = false;  // the path keeps tiles whole, so a stencil can end in it
  bool repeated = false;  // each element is evaluated many times over
};

struct vertex {
  kind what = kind::leaf;
  int size = 1;
  int arity = 0;
  int rank = 0;
  int target = -1;  // the root of a reference's binding
  bool translates = false;
  bool repeats = false;

  int cost = 0;  // nodes that are evaluated, if every name is expanded
  int uses = 0;
  context from;
  bool mixed = false;     // it is reached in more than one scope
  bool anchored = false;  // as the root of a launch, it has its contraction
  bool cut = false;       // it goes through workspace
  bool holds = false;     // a contraction is computed beneath it, in the same launch
  int local = -1;         // its number among the values that its scope shares
  int shares = 0;         // as a scope, how many values it shares
  int step = -1;          // the launch that computes it, if it is cut
  int last_use = -1;      // the last launch that needs it
  int owner = -1;         // the one statement that reaches it, if only through elementwise nodes
};

/// One launch: it computes the vertex `id`, for a statement or else (-1) into workspace.
struct step_entry {
  int id = 0;
  int statement = -1;
};

/// A graph without its size, so that the planner is compiled once.
struct graph_view {
  vertex* vertices;
  const int* roots;  // of each tree, and then the end
  const int* out_ranks;
  int bindings;
  int trees;

  constexpr vertex& operator[](int id) const { return vertices[id]; }

  /// `f(id, position)` for the children of a vertex, or for its binding.
  template <class F>
  constexpr void for_each_operand(int id, F f) const {
    if (vertices[id].target >= 0) f(vertices[id].target, 0);
    for (int i = 0, child = id + 1; i < vertices[id].arity; ++i, child += vertices[child].size) {
      f(child, i);
    }
  }

  /// `f(id)` for every vertex, after its operands.
  template <class F>
  constexpr void upwards(F f) const {
    for (int tree = 0; tree < trees; ++tree) {
      for (int id = roots[tree + 1] - 1; id >= roots[tree]; --id) f(id);
    }
  }

  /// `f(id)` for every vertex, after its users.
  template <class F>
  constexpr void downwards(F f) const {
    for (int tree = trees - 1; tree >= 0; --tree) {
      for (int id = roots[tree]; id < roots[tree + 1]; ++id) f(id);
    }
  }
};

template <int Vertices, int Trees>
struct graph {
  vertex vertices[Vertices];
  int roots[Trees + 1] = {};
  step_entry steps[Vertices + Trees];
  int step_count = 0;
};

/// Writes a tree into the table from `id` on.
template <class Bindings, class Policy, class Value, class Shape, class... Children>
constexpr void describe(const node<Policy, Value, Shape, Children...>*, vertex* vertices,
                        [[maybe_unused]] const int* roots, int id) {
  vertex& v = vertices[id];
  v.what = Policy::what;
  v.arity = sizeof...(Children);
  v.rank = Shape::rank;
  v.translates = translates<Policy>;
  v.repeats = repeats<Policy>;
  if constexpr (Policy::what == kind::reference) {
    v.target = roots[binding_index<typename Policy::name, Bindings>];
  }
  ((describe<Bindings>(static_cast<const Children*>(nullptr), vertices, roots, id + v.size),
    v.size += Children::size),
   ...);
}

/// The id of child `I` of the vertex `Id`, whose type is `Node`.
template <class Node, int Id, int I>
inline constexpr int child_id = child_id<Node, Id, I - 1> + child_type<Node, I - 1>::size;
template <class Node, int Id>
inline constexpr int child_id<Node, Id, 0> = Id + 1;

}  // namespace heddle::detail
