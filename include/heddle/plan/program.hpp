// A program: a listing without calls or gradients, and its planned graph.
#pragma once

#include <heddle/graph/listing.hpp>
#include <heddle/plan/steps.hpp>

namespace heddle::detail {

template <class Listing, class Tuning, int... Task>
consteval auto start_plan(std::integer_sequence<int, Task...>) {
  planned_graph<std::remove_const_t<decltype(Listing::outline)>, sizeof...(Task)> g{
      Listing::outline,
      {{Listing::template out<Task>::type::shape_type::rank,
        layout_of_image<typename Listing::template out<Task>::type::shape_type>,
        fastest_axis<typename Listing::template out<Task>::type>}...},
      {},
      {}};
  if constexpr (!std::is_void_v<Tuning>) g.model = &Tuning::model;
  g.start(!std::is_void_v<Tuning>);
  return g;
}

template <class Graph>
consteval Graph with_next_slice(Graph g) {
  g.go_on();
  return g;
}

template <class Listing, class Tuning, int Slice>
struct plan_slice {
  static constexpr auto graph = with_next_slice(plan_slice<Listing, Tuning, Slice - 1>::graph);
};
template <class Listing, class Tuning>
struct plan_slice<Listing, Tuning, 0> {
  static constexpr auto graph =
      start_plan<Listing, Tuning>(std::make_integer_sequence<int, Listing::task_count>{});
};

/// The first slice that is done, or a little later: the strides grow, so that few templates nest.
template <class Listing, class Tuning, int Slice = 0,
          bool Done = plan_slice<Listing, Tuning, Slice>::graph.is_done()>
struct whole_plan : plan_slice<Listing, Tuning, Slice> {};
template <class Listing, class Tuning, int Slice>
struct whole_plan<Listing, Tuning, Slice, false>
    : whole_plan<Listing, Tuning, Slice + 1 + (Slice / 32)> {};

template <class Listing, class Tuning>
struct program : Listing, whole_plan<Listing, Tuning> {
  using Listing::Listing;
  using whole_plan<Listing, Tuning>::graph;

  [[nodiscard]] site_table planned() const { return {graph.view(), this->table().sites}; }

  [[nodiscard]] auto output_regions() const {
    return with_ordinals<Listing::task_count>(
        [&]<int... I>(ordinal<I>...) { return std::array{region(nth<I>(this->tasks()).out)...}; });
  }
};

/// Whether an executor's model could change the plan. If not, all executors share one.
constexpr bool has_steps_to_fuse(outline_view g) {
  bool found = false;
  int windows = 0;
  g.upwards([&](int id) {
    windows += int{g[id].stage->slides};
    found = found || g[id].stage->filters() || g[id].folds || may_be_row(g[id]) ||
            joined_axis(*g[id].stage, true) != '\0' || g[id].stage->role == filter_role::gradient;
  });
  return found || windows > 1 || g.trees > g.bindings + 1;
}

}  // namespace heddle::detail
