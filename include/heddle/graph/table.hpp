// The nodes of a whole `run` as a table, so that planning is ordinary code that runs in the
// compiler. Trees lie one after another, the bindings' and then the statements', each with parents
// first.
#pragma once

#include <heddle/graph/traits.hpp>
#include <heddle/nodes/annotation.hpp>
#include <heddle/nodes/elementwise.hpp>
#include <heddle/nodes/reduction.hpp>
#include <heddle/nodes/scope.hpp>

namespace heddle::detail {

/// How a node is reached from the root of a launch.
struct context {
  int launch = -1;           // the vertex that is that root
  int scope = -1;            // the highest vertex that is evaluated at the same point
  bool consumer = false;     // the path keeps tiles whole, so an anchor can end in it
  int copies = 1;            // how often each element is evaluated, up to `many_copies`
  axis_set looped = 0;       // by the reductions around it, which leave alone what lacks those axes
  int loop = -1;             // the innermost of those reductions
  bool hoisted = false;      // it is evaluated before such a loop
  int rereads = 1;           // the product of those of its users, up to `many_nested_taps`
  bool is_reloaded = false;  // it is the input of a node that `reloads`
};

/// Why a value goes through workspace.
enum class cut_reason : std::uint8_t {
  none,
  asked,
  compared,
  shared,
  repeated,
  normalised,
  in_words,
  second_anchor,
  buried_anchor,
  too_large,
  slower
};

/// What plan/growth.hpp finds.
struct growth {
  // Sets of axes that the value has together, and none of its inputs has.
  axis_set first = 0;
  axis_set second = 0;
  int nodes = 0;
  int depth = 0;
  bool repeatable = true;  // all of its nodes have strict forms
};

/// What plan/rows/fuse.hpp finds.
struct row_state {
  bool loadable = false;  // it can be a source: computed once for each element, and kept on chip

  // Of a step's root.
  int leader = -1;  // the root of the first step of its row launch
  int steps = 0;
  axis_set domain = 0;
  axis_set folded = 0;
  axis_set segment = 0;
  char inner = '\0';
};

struct vertex {
  kind what = kind::leaf;
  int size = 1;
  int arity = 0;
  int rank = 0;
  axis_set names = 0;
  int target = -1;  // the root of a reference's binding
  bool translates = false;
  bool repeats = false;
  int terms = 0;                 // of a reduction that is evaluated in place
  bool folds = false;            // it is a plain reduction that is not evaluated in place
  bool lengthened = false;       // though it is short; see plan/rows/short_rows.hpp
  bool looped = false;           // it is evaluated in place, though long; see plan/pair_sums.hpp
  bool is_inner_filter = false;  // see plan/lines.hpp and plan/backward.hpp
  bool is_slope = false;         // a backward pass works it out from such a filter
  int backward = -1;             // of a gradient in such a pass: that of the filter, which leads it
  bool is_inner_scatter = false;  // see plan/scatters.hpp
  axis_set inner_axes = 0;        // that the scatters joined to it sum or set
  bool is_window_fold = false;    // see plan/window_folds.hpp
  bool is_factor = false;         // see plan/products.hpp
  axis_set normalises = 0;        // the axes of the terms of a fold that it is made from
  bool has_moved_fold = false;    // an index map of a fold's results lies beneath it
  bool is_untiled = false;        // it is a factor that the executor reads again for each use
  bool has_window_folds = false;  // as the root of a launch, it has those instead of an anchor
  note says = note::none;
  int copies = 1;         // that its parent broadcasts it to, up to `many_copies`
  bool receives = false;  // a gradient flows to it from its parent
  bool rounds = false;    // it has arithmetic that a compiler may fuse in several ways
  bool has_unit = false;  // it is a dense product of halves; see ops/conv/half_gradient.hpp
  precision digits = precision::none;
  wish asks = wish::as_its_users;

  const stage_traits* stage = nullptr;

  int cost = 0;           // nodes that are evaluated, if every name is expanded
  int work = 0;           // the same without anchors, and counted further
  int uses = 0;           // 0 if nothing needs its value
  context from;           // as its users reach it
  context here;           // as it reaches its operands
  bool mixed = false;     // it is reached in more than one scope
  bool anchored = false;  // as the root of a launch, it has its anchor
  bool cut = false;       // it goes through workspace
  bool forced = false;    // and was asked to
  cut_reason reason = cut_reason::none;
  bool contains_anchor = false;  // an anchor is computed beneath it, in the same launch
  int local = -1;                // its number among the values that its scope shares
  int shares = 0;                // as a scope, how many values it shares
  int step = -1;                 // the launch that computes it, if it is cut
  int statement = -1;            // whose root it is
  bool stored = false;           // it is cut, and not only read within a row launch
  int last_use = -1;             // the last launch that needs it
  int owner = -1;  // the one statement that reaches it, if only through elementwise nodes

  bool cut_alone = false;   // it is cut if there are no chains
  bool ends_chain = false;  // it is cut to end a chain
  bool unchained = false;   // as a root, it starts none
  bool strict = false;      // it takes its strict form
  growth grown;
  chain_state chain;
  row_state rows;

  [[nodiscard]] constexpr bool is_repeatable() const { return stage->repeatable || looped; }
};

/// Whether a step is in a joint launch, and of which sort; see plan/joint.hpp.
enum class joining : std::uint8_t { none, alike, unlike };

/// One step: it computes the vertex `id`, for a statement or else (-1) into workspace.
struct step_entry {
  int id = 0;
  int statement = -1;
  int chain = -1;  // if it is in a chain, the root that leads that
  int rows = -1;   // the same for a row launch
  int first = 0;   // step of its launch
  int last = 0;
  joining joint = joining::none;
};

struct chain_model;

/// A graph without its size, so that the planner is compiled once.
template <class Vertex>
struct basic_graph_view {
  Vertex* vertices;
  const int* roots;  // of each tree, and then the end
  int bindings;
  int trees;
  /// Null, unless the executor fuses steps. Under UBSan, g++ cannot test that at compile time.
  const chain_model* model;

  constexpr Vertex& operator[](int id) const { return vertices[id]; }

  /// `f(id, position)` for the children of a vertex, or for its binding.
  template <class F>
  // NOLINTNEXTLINE(misc-no-recursion): some callers walk a small tree by it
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

using graph_view = basic_graph_view<vertex>;
using outline_view = basic_graph_view<const vertex>;

constexpr outline_view outline_of(graph_view g) {
  return {g.vertices, g.roots, g.bindings, g.trees, g.model};
}

template <int Vertices, int Trees>
struct graph {
  static constexpr int size = Vertices;

  vertex vertices[Vertices];
  int roots[Trees + 1] = {};
  int bindings = 0;
  const chain_model* model = nullptr;

  constexpr graph_view view() { return {vertices, roots, bindings, Trees, model}; }
  [[nodiscard]] constexpr outline_view view() const {
    return {vertices, roots, bindings, Trees, model};
  }
};

/// The name in place `I` of a frame.
template <int I>
struct numbered;

template <int I, std::size_t... J, class... B>
inline constexpr int binding_index<numbered<I>, members<std::index_sequence<J...>, B...>> = I;

/// The vertices that the names of one scope stand for.
struct frame {
  const int* ids;
  const frame* outer;
};

/// The vertex with this name in the innermost scope that has it. It is -1 for an argument of a
/// `call` that is still being made.
template <class Name, class Labels, class... Outer>
constexpr int look_up([[maybe_unused]] const frame& names) {
  if constexpr (binding_index<Name, Labels> >= 0) {
    return names.ids[binding_index<Name, Labels>];
  } else if constexpr (sizeof...(Outer) > 0) {
    return look_up<Name, Outer...>(*names.outer);
  } else {
    return -1;
  }
}

/// The names that a node's child `I` sees besides those that the node does.
template <class Policy, int I>
struct labels_for : std::type_identity<tuple<>> {};
template <int Arguments, class Labels, int I>
  requires(I >= Arguments)
struct labels_for<scope<Arguments, Labels>, I> : std::type_identity<Labels> {};

/// Writes a tree into the table from `id` on. `Scopes` list the names in sight, innermost first.
template <class... Scopes, class Policy, class Value, class Shape, class... Children>
constexpr void describe(const node<Policy, Value, Shape, Children...>*, vertex* vertices,
                        [[maybe_unused]] const frame& names, int id) {
  using self = node<Policy, Value, Shape, Children...>;
  constexpr bool real = floating<strong<Value>>;
  vertex& v = vertices[id];
  v.what = Policy::what;
  v.arity = sizeof...(Children);
  v.rank = Shape::rank;
  v.names = set_of<typename Shape::names>;
  v.translates = translates<Policy>;
  v.repeats = repeats<Policy>;
  v.rounds = Policy::what == kind::elementwise && real && (v.arity > 1 || is_users_own<Policy>);
  v.has_unit = is_dense<Policy> && (half_type<typename Children::value_type> || ...);
  v.terms = terms_in_place<Policy>;
  v.folds = Policy::what == kind::reduction && !has_filter<self>;
  v.digits = precision_of<Policy, Value>;
  v.asks = wish_of<Policy>;
  v.stage = &stage_traits_of<self, full_shape<self>>;
  if constexpr (Policy::what == kind::annotation) v.says = Policy::says;
  if constexpr (Policy::what == kind::reference) {
    v.target = look_up<typename Policy::name, Scopes...>(names);
  }
  [[maybe_unused]] int ids[sizeof...(Children) + 1] = {};
  for_each_ordinal<sizeof...(Children)>([&]<int I>(ordinal<I>) {
    using child = child_type<self, I>;
    constexpr const child* type = nullptr;
    ids[I] = id + v.size;
    v.size += child::size;
    using labels = typename labels_for<Policy, I>::type;
    if constexpr (labels::count > 0) {
      describe<labels, Scopes...>(type, vertices, frame{ids, &names}, ids[I]);
    } else {
      describe<Scopes...>(type, vertices, names, ids[I]);
    }
    vertex& below = vertices[ids[I]];
    below.receives = real && floating<typename child::value_type> && !is_constant_in<Policy, I>;
    if (Policy::what == kind::elementwise)
      below.copies = copies_in<full_shape<self>, typename child::names>();
  });
}

/// The child in this place.
constexpr int child_of(outline_view g, int id, int place) {
  int child = id + 1;
  for (int i = 0; i < place; ++i) child += g[child].size;
  return child;
}

template <class Vertex>
constexpr int behind_references(basic_graph_view<Vertex> g, int id) {
  while (g[id].target >= 0) id = g[id].target;
  return id;
}

/// The id of child `I` of the vertex `Id`, whose type is `Node`.
template <class Node, int Id, int I>
inline constexpr int child_id = child_id<Node, Id, I - 1> + child_type<Node, I - 1>::size;
template <class Node, int Id>
inline constexpr int child_id<Node, Id, 0> = Id + 1;

}  // namespace heddle::detail
