// From a multiplying thread's sums to the runs of columns that it stores.
#pragma once

#include <heddle/geometry/anchor.hpp>
#include <heddle/gpu/gemm/tile.hpp>
#include <heddle/gpu/tile/grid.hpp>
#include <heddle/nodes/elementwise.hpp>

namespace heddle::detail {

/// The columns from a thread's run to its next.
inline constexpr int run_distance = 4 * stored_channels;
inline constexpr int most_runs = most_tile_columns / run_distance;

HEDDLE_DETAIL_INLINE auto run_of(tile_sums& sums, int row, int run) {
  return lanewise([&](int k) { return sums.at(row, k); },
                  ramp<int, stored_channels>{run * stored_channels});
}

/// Of two threads that are `distance` apart, the lower gives its sums `sum(1, k)` for the upper's
/// `sum(0, k)`. The whole warp calls this.
template <int Count, class Unit, class Sum>
HEDDLE_DETAIL_DEVICE void trade_sums(const Unit& unit, int thread, int distance, const Sum& sum) {
  // By value: a choice of references would put the sums in local memory.
  const auto by_side = [is_upper = (thread & distance) != 0](float of_lower, float of_upper) {
    return is_upper ? of_upper : of_lower;
  };
  const auto taken = unit.trade(
      lanewise([&](int k) { return by_side(sum(1, k), sum(0, k)); }, ramp<int, Count>{0}),
      distance);
  HEDDLE_DETAIL_UNROLL
  for (int k = 0; k < Count; ++k) {
    sum(0, k) = by_side(sum(0, k), taken.values[k]);
    sum(1, k) = by_side(taken.values[k], sum(1, k));
  }
}

/// A transposed stage has its columns in their own order, so a thread ends with a pair of each run.
/// Four threads transpose those pairs.
template <class Unit>
HEDDLE_DETAIL_DEVICE void gather_runs(const Unit& unit, int thread, int rows, int columns,
                                      tile_sums& sums) {
  HEDDLE_DETAIL_UNROLL
  for (int i = 0; i < tile_sums::rows * most_runs; ++i) {
    const int row = i / most_runs;
    const int first = i % most_runs * stored_channels;
    if (row >= rows || i % most_runs * run_distance >= columns) continue;
    trade_sums<4>(unit, thread, 1, [&](int side, int k) -> float& {
      return sums.at(row, first + (k / 2 * 4) + (side * 2) + (k % 2));
    });
    trade_sums<4>(unit, thread, 2,
                  [&](int side, int k) -> float& { return sums.at(row, first + (side * 4) + k); });
  }
}

template <char A, class View>
bool has_aligned_runs_along(const View& v) {
  constexpr int lanes = lesser<int>(stored_channels, vector_bytes / sizeof(*v.pointer));
  return index(at<A>(v.strides)) == 1 && rows_aligned<A>(v, v.shape, lanes);
}

/// Whether the types show that a run along `A` is a run along the fastest axis in each view.
template <char A, class Node>
constexpr bool may_load_runs() {
  if constexpr (!has<typename Node::names, A>) {
    return true;
  } else if constexpr (in_memory<Node>) {
    return prefers<Node, A>.along;
  } else if constexpr (translates<typename Node::policy_type>) {
    return may_load_runs<moved_axis<Node, 0>(A), child_type<Node, 0>>();
  } else {
    return (Node::what == kind::leaf || Node::what == kind::elementwise) &&
           with_ordinals<Node::arity>([]<int... I>(ordinal<I>...) {
             return (may_load_runs<A, child_type<Node, I>>() && ...);
           });
  }
}

template <char A, class Node>
inline constexpr bool whole_loads = may_load_runs<A, Node>();

/// Whether those are aligned too.
template <char A, class Node>
bool loads_aligned_runs([[maybe_unused]] const Node& n) {
  bool aligned = true;
  if constexpr (!has<typename Node::names, A>) {
    return aligned;
  } else if constexpr (in_memory<Node>) {
    return has_aligned_runs_along<A>(leaf_view(n));
  } else if constexpr (translates<typename Node::policy_type>) {
    return n.policy.offset(axis<A>{}) % stored_channels == 0 &&
           loads_aligned_runs<moved_axis<Node, 0>(A)>(nth<0>(n.children));
  } else {
    for_each_member(n.children,
                    [&](const auto& child) { aligned = aligned && loads_aligned_runs<A>(child); });
    return aligned;
  }
}

/// Whether an epilogue can load and store whole runs along the anchor's axis `A` with no test of
/// where they lie.
template <char A, class Epilogue>
bool has_aligned_runs([[maybe_unused]] const Epilogue& end) {
  constexpr char along = Epilogue::template target<A>;
  bool aligned = true;
  if constexpr (along == fastest_axis<typename Epilogue::out_type>)
    aligned = has_aligned_runs_along<along>(end.out);
  if constexpr (whole_loads<along, decltype(end.consumer)>)
    aligned = aligned && loads_aligned_runs<along>(end.consumer);
  return aligned;
}

template <class Node, int Rank>
inline constexpr bool has_view_of_rank = false;
template <class Policy, class Value, class Shape, class... Children, int Rank>
inline constexpr bool has_view_of_rank<node<Policy, Value, Shape, Children...>, Rank> =
    (in_memory<node<Policy, Value, Shape, Children...>> && Shape::rank >= Rank) ||
    (has_view_of_rank<Children, Rank> || ...);

/// Stores the first `runs` of each of a thread's rows, which is not 0, where `has_aligned_runs`.
/// `with_row(i, f)` calls `f(row)` if the output has the row i, and `run_at(row, i, run)` gives a
/// run's point. It is unrolled and tests no lanes, since the tensor cores wait meanwhile.
///
/// A load would wait behind the stores before it. So an operand as large as the output, such as a
/// residual, is read first, a row at a time and with no branch between its runs.
template <char A, class Epilogue, class WithRow, class RunAt>
HEDDLE_DETAIL_DEVICE void store_whole_runs(const Epilogue& end, tile_sums& sums, int runs,
                                           const WithRow& with_row, const RunAt& run_at) {
  using consumer = decltype(end.consumer);
  using out = typename Epilogue::out_type;
  constexpr char along = Epilogue::template target<A>;
  using style =
      std::conditional_t<whole_loads<along, consumer>, looping<axis<along>, true>, vector_loads>;
  const mask<stored_channels> live{mask<stored_channels>::below(stored_channels)};
  const auto for_each_run = [&](bool repeats_last, const auto& f) {
    HEDDLE_DETAIL_UNROLL
    for (int i = 0; i < tile_sums::rows; ++i) {
      with_row(i, [&](const auto& row) {
        HEDDLE_DETAIL_UNROLL
        for (int run = 0; run < most_runs; ++run) {
          if (!repeats_last && run > 0 && run >= runs) break;
          f(flat_with(run_at(row, i, repeats_last ? lesser(run, runs - 1) : run),
                      put<style_key>(style{})),
            i, run);
        }
      });
    }
  };
  if constexpr (has_view_of_rank<consumer, out::shape_type::rank> &&
                sizeof(typename out::value_type) <= sizeof(float)) {
    using vector = words<typename out::value_type, stored_channels>;
    vector results[tile_sums::rows][most_runs];
    for_each_run(!has_users_functor<consumer>, [&](const auto& p, int i, int run) {
      results[i][run] = vector::from(end.consume(p, live, run_of(sums, i, run)));
    });
    for_each_run(false, [&](const auto& p, int i, int run) {
      end.place(p, live).store_whole(results[i][run].unpack());
    });
  } else {
    for_each_run(false, [&](const auto& p, int i, int run) {
      end.template store<true>(p, live, run_of(sums, i, run));
    });
  }
}

}  // namespace heddle::detail
