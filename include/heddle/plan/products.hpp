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

struct factor_pair {
  int first = -1;  // if the sum is no matrix product
  int second = -1;
};

constexpr factor_pair factors_of(graph_view g, int fold) {
  if (!g[fold].stage->sums) return {};
  const int product = as_given(g, fold + 1).id;
  if (g[product].cut || !g[product].stage->multiplies) return {};
  const axis_set summed = g[fold + 1].names & ~g[fold].names;
  const given_value a = as_given(g, product + 1);
  const given_value b = as_given(g, product + 1 + g[product + 1].size);
  const axis_set first = g[a.id].names;
  const axis_set second = g[b.id].names;
  const bool is_product = (summed & ~(first & second)) == 0 && (first & ~second) != 0 &&
                          (second & ~first) != 0 && a.copies == many_copies &&
                          b.copies == many_copies;
  return is_product ? factor_pair{a.id, b.id} : factor_pair{};
}

constexpr bool is_matrix_product(graph_view g, int fold) { return factors_of(g, fold).first >= 0; }

/// Values that a factor uses twice would else be computed around the product, which would hide it
/// from the schedules.
constexpr void mark_factors(graph_view g, int fold, bool has_tiles) {
  if (!g[fold].folds) return;
  const factor_pair found = factors_of(g, fold);
  if (found.first < 0) return;
  g[found.first].is_factor = g[found.second].is_factor = true;
  g[found.first].is_untiled = g[found.second].is_untiled = !has_tiles;
}

}  // namespace heddle::detail
