// Finds the sums that are matrix products. Each gets a launch of its own, whose tiles use an
// element of a factor many times; a row launch would load it again for each use.
#pragma once

#include <heddle/graph/table.hpp>

namespace heddle::detail {

struct given_value {
  int id;
  int copies;  // that it is broadcast to on the way
};

/// What lies beneath the names and the changes of shape at a vertex.
constexpr given_value as_given(graph_view g, int id) {
  int copies = g[id].copies;
  while (!g[id].cut && (g[id].target >= 0 || g[id].stage->reshapes)) {
    id = g[id].target >= 0 ? g[id].target : id + 1;
    copies = lesser(copies * g[id].copies, many_copies);
  }
  return {id, copies};
}

constexpr bool is_matrix_product(graph_view g, int fold) {
  if (!g[fold].stage->sums) return false;
  const int product = as_given(g, fold + 1).id;
  if (g[product].cut || !g[product].stage->multiplies) return false;
  const axis_set summed = g[fold + 1].names & ~g[fold].names;
  const given_value a = as_given(g, product + 1);
  const given_value b = as_given(g, product + 1 + g[product + 1].size);
  const axis_set first = g[a.id].names;
  const axis_set second = g[b.id].names;
  return (summed & ~(first & second)) == 0 && (first & ~second) != 0 && (second & ~first) != 0 &&
         a.copies == many_copies && b.copies == many_copies;
}

}  // namespace heddle::detail
