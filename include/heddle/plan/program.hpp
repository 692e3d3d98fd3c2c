// A program: the listing of one `run` with its calls and gradients expanded, and its planned graph.
#pragma once

#include <heddle/plan/expansion.hpp>
#include <heddle/plan/statement.hpp>
#include <heddle/plan/steps.hpp>

namespace heddle::detail {

template <class Graph, int Tasks>
struct planned_graph : Graph {
  step_entry steps[Graph::size + Tasks];
  int step_count = 0;
};

template <class Listing, bool Chains, int... Task>
consteval auto plan_listing(std::integer_sequence<int, Task...>) {
  planned_graph<std::remove_const_t<decltype(Listing::outline)>, sizeof...(Task)> g{
      Listing::outline, {}};
  const output_traits outputs[] = {
      {Listing::template out<Task>::type::shape_type::rank,
       is_planar<typename Listing::template out<Task>::type::shape_type>}...};
  g.step_count = plan_graph(g.view(), outputs, Chains, g.steps);
  return g;
}

template <class Listing, bool Chains>
struct program : Listing {
  using Listing::Listing;

  static constexpr auto graph =
      plan_listing<Listing, Chains>(std::make_integer_sequence<int, Listing::task_count>{});

  [[nodiscard]] site_table planned() const { return {graph.view(), this->table().sites}; }

  [[nodiscard]] auto output_regions() const {
    return with_ordinals<Listing::task_count>(
        [&]<int... I>(ordinal<I>...) { return std::array{region(nth<I>(this->tasks()).out)...}; });
  }
};

/// Each round expands all calls, and the gradients that have none beneath them.
template <class Listing, bool Again = needs_expansion(Listing::outline.view())>
struct expanded : std::type_identity<Listing> {};
template <class Listing>
struct expanded<Listing, true> : expanded<expansion<Listing>> {};

constexpr bool has_chained_filter(outline_view g) {
  bool found = false;
  g.upwards([&](int id) { found = found || g[id].stage->filters(); });
  return found;
}

template <class Executor, class... Statements>
auto program_of(const Statements&... statements) {
  using listing = written<decltype(merged(statements.bindings...)), decltype(statements.work)...>;
  using whole = typename expanded<listing>::type;
  constexpr bool chains = runs_chains<Executor> && has_chained_filter(whole::outline.view());
  return program<whole, chains>(merged(statements.bindings...), statements.work...);
}

template <class Executor, class... Statements>
auto make_program([[maybe_unused]] const Statements&... statements) {
  constexpr bool sound = sizeof...(Statements) > 0 && (is_statement<Statements> && ...);
  static_assert(sound, "heddle: give one or more statements: assign(...) or accumulate(...)");
  if constexpr (sound) {
    return program_of<Executor>(statements...);
  } else {
    // The operand depends on `sound`, so that the statement is only compiled here.
    return program_of<Executor>(assign(mistaken_expression(), constant<sound>{}));
  }
}

}  // namespace heddle::detail
