// Plans the expansion of calls and gradients. Every vertex becomes a binding of its own, so that
// the backward pass can refer to any value of the forward one. References and scopes dissolve.
//
// Gradients of one value with one upstream gradient form a family. A family has one adjoint for
// each vertex on a path from any of its targets to that value, so its members share their work.
#pragma once

#include <heddle/graph/table.hpp>

namespace heddle::detail {

constexpr int count_kind(outline_view g, kind what) {
  int count = 0;
  for (int id = 0; id < g.roots[g.trees]; ++id) count += int{g[id].what == what};
  return count;
}

constexpr bool needs_expansion(outline_view g) {
  return count_kind(g, kind::scope) + count_kind(g, kind::gradient) > 0;
}

/// The vertex whose value a reference or a scope passes on, and else -1.
constexpr int passed_on(outline_view g, int id) {
  return g[id].what == kind::scope ? child_of(g, id, g[id].arity - 1) : g[id].target;
}

/// One binding of the expansion: the value of a vertex or, in a family, its adjoint so far. That is
/// the part which `user` hands to its operand in this place, added to the binding `previous`. With
/// no user it is the upstream gradient. The whole adjoint of a vertex that `has_unit` is followed
/// by that unit, which the parts for both operands share.
struct flow_entry {
  int id = 0;
  int family = -1;
  int user = -1;
  int place = 0;
  int previous = -1;
  bool is_unit = false;  // of `previous`
};

/// Whether an entry is the gradient for the input of a filter down the columns, which a filter
/// along the rows follows. The two commute, and one launch wants their adjoints in that order too.
constexpr bool commutes(outline_view g, const flow_entry& entry) {
  if (entry.user <= 0 || entry.place != 0) return false;
  const auto slides = [](const stage_traits& stage, char letter) {
    return (stage.filters() && stage.touched == bit_of(letter)) || stage.long_line == letter ||
           stage.strided_line == letter;
  };
  return slides(*g[entry.user].stage, 'h') && slides(*g[entry.user - 1].stage, 'w');
}

/// A binding's tree names what it refers to by these slots, so that equal layers have equal types.
struct flow_slots {
  static constexpr int self = 0;
  static constexpr int previous = 1;
  static constexpr int slope = 2;  // the user's adjoint; for a gradient, its target's
  static constexpr int result = 3;
  static constexpr int unit = 4;  // of the user's adjoint
  static constexpr int first_operand = 5;
};

/// What is in a slot: a binding, and the vertex that has its shape.
struct flow_link {
  int id = -1;
  int binding = -1;
};

/// A path for a gradient: the vertex `user` has an operand in this place.
struct flow_edge {
  int user = -1;
  int place = 0;
  int next = -1;  // the operand's next edge
};

struct flow_vertex {
  int kept = -1;        // the vertex that stands for it: itself, unless it dissolves
  int binding = -1;     // the place of its value
  int first_edge = -1;  // to its users
  int family = -1;      // of a gradient that is expanded in this round
  bool is_target = false;
  bool has_gradient = false;  // it is one, or has one beneath
};

struct flow_family {
  int value = -1;
  int upstream = -1;  // if it was given
};

template <int Vertices, int Families>
class flow {
 public:
  flow_vertex vertices[Vertices];
  flow_edge edges[2 * Vertices];
  flow_family families[Families + 1];
  int adjoints[Families + 1][Vertices] = {};  // one past the place of each one's binding, or 0
  flow_entry entries[((Families + 1) * (Vertices + 1)) + (Families * Vertices / 2)];
  int count = 0;

  constexpr explicit flow(outline_view g) {
    for (int id = 0; id < Vertices; ++id) {
      if (g[id].what == kind::gradient) vertices[g[child_of(g, id, 1)].target].is_target = true;
    }
    for (int tree = 0; tree < g.trees; ++tree) connect(g, g.roots[tree]);
    int listed = 0;
    for (int i = 0; i < kept_count_; ++i) {
      const int id = order_[i];
      if (vertices[id].family == listed) list_adjoints(g, listed++, i);
      vertices[id].binding = count;
      entries[count++] = {id, -1};
    }
  }

  /// The slots that a binding has.
  [[nodiscard]] constexpr int slot_count(outline_view g, int binding) const {
    const flow_entry& entry = entries[binding];
    if (entry.is_unit) return flow_slots::previous + 1;
    if (entry.family >= 0 && entry.user < 0) {
      return flow_slots::first_operand + int{families[entry.family].upstream >= 0};
    }
    const int owner = entry.family < 0 ? entry.id : entry.user;
    return flow_slots::first_operand + (passed_on(g, owner) >= 0 ? 1 : g[owner].arity);
  }

  [[nodiscard]] constexpr flow_link link(outline_view g, int binding, int slot) const {
    const flow_entry& entry = entries[binding];
    const int owner = entry.family < 0 ? entry.id : entry.user;
    if (slot == flow_slots::self) return value_of(entry.id);
    if (slot == flow_slots::previous) return {entry.id, entry.previous};
    if (commutes(g, entry)) {  // the second filter lends its adjoint, and its taps for the input
      if (slot == flow_slots::slope) return adjoint_of(entry.family, owner - 1);
      if (slot == flow_slots::first_operand) return value_of(child_of(g, owner - 1, 1));
    }
    if (slot >= flow_slots::first_operand) {
      if (owner < 0) return value_of(families[entry.family].upstream);
      const int source = passed_on(g, owner);
      return value_of(source >= 0 ? source : child_of(g, owner, slot - flow_slots::first_operand));
    }
    if (entry.user >= 0) {
      if (slot == flow_slots::unit) return {owner, adjoint_of(entry.family, owner).binding + 1};
      return slot == flow_slots::slope ? adjoint_of(entry.family, owner)
                                       : value_of(stand_in(g, entry.family, owner));
    }
    const int family = entry.family < 0 ? vertices[entry.id].family : -1;
    return family < 0 ? flow_link{} : adjoint_of(family, g[child_of(g, entry.id, 1)].target);
  }

  [[nodiscard]] constexpr flow_link value_of(int id) const {
    return {vertices[id].kept, vertices[vertices[id].kept].binding};
  }

 private:
  [[nodiscard]] constexpr flow_link adjoint_of(int family, int id) const {
    return {id, adjoints[family][id] - 1};
  }

  /// Where the backward pass finds the value of a vertex: in a view, if it was saved.
  [[nodiscard]] constexpr int stand_in(outline_view g, int family, int id) const {
    for (int e = vertices[id].first_edge; e >= 0 && g[id].what == kind::elementwise;
         e = edges[e].next) {
      if (g[edges[e].user].says == note::saved && adjoints[family][edges[e].user] != 0)
        return edges[e].user;
    }
    return id;
  }

  // NOLINTNEXTLINE(misc-no-recursion): one level for each of the tree's
  constexpr void connect(outline_view g, int id) {
    for (int i = 0, child = id + 1; i < g[id].arity; ++i, child += g[child].size) connect(g, child);
    flow_vertex& v = vertices[id];
    const int source = passed_on(g, id);
    v.kept = source < 0 || v.is_target ? id : vertices[source].kept;
    if (v.kept != id) return;
    order_[kept_count_++] = id;
    if (source >= 0) return add_edge(id, 0, source, true);
    for (int i = 0, child = id + 1; i < g[id].arity; ++i, child += g[child].size) {
      add_edge(id, i, child, g[child].receives);
    }
    if (g[id].what != kind::gradient) return;
    if (!v.has_gradient) v.family = family_of(g, id);
    v.has_gradient = true;
  }

  constexpr void add_edge(int user, int place, int child, bool carries) {
    flow_vertex& operand = vertices[vertices[child].kept];
    vertices[user].has_gradient = vertices[user].has_gradient || operand.has_gradient;
    if (!carries) return;
    edges[edge_count_] = {user, place, operand.first_edge};
    operand.first_edge = edge_count_++;
  }

  constexpr int family_of(outline_view g, int id) {
    const flow_family wanted{vertices[id + 1].kept,
                             g[id].arity > 2 ? vertices[child_of(g, id, 2)].kept : -1};
    int family = 0;
    while (families[family].value >= 0 && (families[family].value != wanted.value ||
                                           families[family].upstream != wanted.upstream)) {
      ++family;
    }
    families[family] = wanted;
    return family;
  }

  /// The family's value is among the first `known` vertices.
  constexpr void list_adjoints(outline_view g, int family, int known) {
    bool depends[Vertices] = {};
    for (int i = known; i < kept_count_; ++i) {
      if (vertices[order_[i]].family == family) depends[g[child_of(g, order_[i], 1)].target] = true;
    }
    for (int i = 0; i < known; ++i) {
      if (!depends[order_[i]]) continue;
      for (int e = vertices[order_[i]].first_edge; e >= 0; e = edges[e].next)
        depends[edges[e].user] = true;
    }
    for (int i = known - 1; i >= 0; --i) {
      const int id = order_[i];
      const auto add = [&](int user, int place) {
        entries[count] = {id, family, user, place, adjoints[family][id] - 1};
        adjoints[family][id] = ++count;
      };
      if (!depends[id]) continue;
      if (id == families[family].value) add(-1, 0);
      for (int e = vertices[id].first_edge; e >= 0; e = edges[e].next) {
        if (adjoints[family][edges[e].user] != 0) add(edges[e].user, edges[e].place);
      }
      if (g[id].has_unit && adjoints[family][id] != 0)
        entries[count++] = {id, family, -1, 0, adjoints[family][id] - 1, true};
    }
  }

  int order_[Vertices] = {};  // the vertices that are kept, each after its operands
  int kept_count_ = 0;
  int edge_count_ = 0;
};

}  // namespace heddle::detail
