// Where the values of a table's vertices are, without their types.
//
// A program's type lists all of its nodes, and a compiler spells it out in the name of every
// function that takes it, in quadratic time. So only types are worked out from it. The values are
// reached through sites, by functions that know no more than the small trees that they make.
#pragma once

#include <concepts>
#include <heddle/graph/overlap.hpp>
#include <heddle/graph/table.hpp>

namespace heddle::detail {

/// Its address also tells the types of policies apart.
template <class Policy>
bool same_policy(const void* a, const void* b) {
  if constexpr (std::equality_comparable<Policy>) {
    return *static_cast<const Policy*>(a) == *static_cast<const Policy*>(b);
  } else {
    return a == b;
  }
}

struct site {
  const void* policy = nullptr;
  bool (*compare)(const void*, const void*) = nullptr;
  const char* letters = nullptr;
  const char* name = nullptr;      // of a reference, unless it is to an argument
  const index* extents = nullptr;  // unless they are implied

  // Of a leaf that reads memory.
  const void* data = nullptr;
  const index* strides = nullptr;
  int element_size = 0;

  /// Whether two nodes are equal, apart from their operands.
  [[nodiscard]] bool is_same_node(const site& other) const {
    if (compare != other.compare || letters != other.letters) return false;
    for (int i = 0; extents != nullptr && other.extents != nullptr && letters[i] != '\0'; ++i) {
      if (extents[i] != other.extents[i]) return false;
    }
    return compare(policy, other.policy);
  }
};

/// Fills in the sites of a tree, which must outlive them, and returns the next.
template <class Policy, class Value, class Shape, class... Children>
site* locate(const node<Policy, Value, Shape, Children...>& n, site* next);

template <std::size_t... I, class... Trees>
site* locate_all([[maybe_unused]] const members<std::index_sequence<I...>, Trees...>& trees,
                 site* next) {
  ((next = locate(nth<I>(trees), next)), ...);
  return next;
}

template <class Policy, class Value, class Shape, class... Children>
site* locate(const node<Policy, Value, Shape, Children...>& n, site* next) {
  *next = {.policy = &n.policy, .compare = &same_policy<Policy>, .letters = Shape::names::letters};
  if constexpr (requires { Policy::name::letters; }) next->name = Policy::name::letters;
  if constexpr (!is_implied<Shape>) next->extents = n.shape.values;
  if constexpr (in_memory<node<Policy, Value, Shape, Children...>>) {
    next->data = n.policy.data;
    next->strides = n.policy.strides.values;
    next->element_size = sizeof(Value);
  }
  return locate_all(n.children, next + 1);
}

template <class Name, class Node>
site* locate(const binding<Name, Node>& named, site* next) {
  return locate(named.value, next);
}

/// A table with its sites.
struct site_table {
  outline_view g;
  const site* sites;

  [[nodiscard]] int size() const { return g.roots[g.trees]; }
  [[nodiscard]] bool reads_memory(int id) const { return sites[id].element_size != 0; }

  [[nodiscard]] region region_at(int id) const {
    const site& leaf = sites[id];
    return {leaf.data, leaf.element_size, leaf.letters, leaf.extents, leaf.strides};
  }

  template <class Policy>
  [[nodiscard]] const Policy& policy_at(int id) const {
    return *static_cast<const Policy*>(sites[id].policy);
  }

  template <class Shape>
  [[nodiscard]] Shape shape_at(int id) const {
    Shape shape{};
    for (int i = 0; i < Shape::rank; ++i) shape.values[i] = extent_at(id, i);
    return shape;
  }

  /// Of the vertex's value in a packed tensor.
  [[nodiscard]] index bytes_at(int id) const {
    index bytes = g[id].stage->bytes;
    for (int i = 0; i < g[id].rank; ++i) bytes = extent_at(id, i) == 0 ? 0 : bytes;
    for (int i = 0; i < g[id].rank; ++i) bytes = checked_product("run", bytes, extent_at(id, i));
    return bytes;
  }

  [[nodiscard, gnu::noinline]] index extent_at(int id, int place) const {
    while (sites[id].extents == nullptr) {
      const char letter = sites[id].letters[place];
      g.for_each_operand(id, [&](int operand, int) {
        if (const int theirs = find_letter(sites[operand].letters, letter); theirs >= 0) {
          id = operand;
          place = theirs;
        }
      });
    }
    return sites[id].extents[place];
  }
};

}  // namespace heddle::detail
