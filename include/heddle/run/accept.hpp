// Makes the program of some statements, if a compiler can lower it.
#pragma once

#include <heddle/autodiff/widening.hpp>
#include <heddle/plan/lower.hpp>
#include <heddle/run/statement.hpp>

namespace heddle::detail {

/// Each round expands all calls, and the gradients that have none beneath them.
template <class Listing, bool Again = needs_expansion(Listing::outline.view())>
struct expanded : at_full_width<Listing> {};
template <class Listing>
struct expanded<Listing, true> : expanded<expansion<Listing, expanded_types>> {};

template <class Executor, class... Statements>
struct program_for {
  using listing = written<decltype(merged(std::declval<Statements>().bindings...)),
                          decltype(Statements::work)...>;
  using whole = typename expanded<listing>::type;
  using type = program<whole, std::conditional_t<has_steps_to_fuse(whole::outline.view()),
                                                 typename tuning_of<Executor>::type, void>>;
};

/// nvcc nests about 255 function templates. A node takes up to four, or eight if it moves the
/// point.
inline constexpr int most_launch_depth = 48;

/// Whether the tree at a place has more than so many levels.
// NOLINTNEXTLINE(misc-no-recursion): `levels` bounds it
constexpr bool is_deeper(outline_view g, cursor at, int levels) {
  if (levels <= 0) return true;
  const lowered_vertex found = lower_vertex(g, at);
  const vertex& v = g[found.at.id];
  const int below = levels - (found.role == lowered_as::itself && !keeps_point(v) ? 2 : 1);
  for (int place = 0; place < lowered_arity(g, found); ++place) {
    if (is_deeper(g, lowered_child(g, found, place), below)) return true;
  }
  return false;
}

/// The sources of a row launch count as parts of its steps.
constexpr bool is_deep_step(outline_view g, step_entry step) {
  step.rows = -1;
  return is_deeper(g, step_cursor(g, step), most_launch_depth);
}

/// nvcc limits the work of one constant expression, so each step has its own.
template <class Program, int Step>
inline constexpr bool is_too_deep = is_deep_step(Program::graph.view(), Program::graph.steps[Step]);

template <class Program, int... Step>
constexpr bool has_deep_step(std::integer_sequence<int, Step...>) {
  return (is_too_deep<Program, Step> || ...);
}

template <class Program,
          int Suspects =
              (2 * Program::graph.size > most_launch_depth ? Program::graph.step_count : 0)>
inline constexpr bool is_shallow =
    !has_deep_step<Program>(std::make_integer_sequence<int, Suspects>{});

template <class... Statements>
concept are_statements = sizeof...(Statements) > 0 && (is_statement<Statements> && ...);

template <class Executor, class... Statements>
inline constexpr bool have_deep_launch = requires {
  requires are_statements<Statements...> &&
               !is_shallow<typename program_for<Executor, Statements...>::type>;
};

template <bool Shallow>
struct launch_depth {
  static_assert(Shallow,
                "heddle: one launch would be over 48 operators deep; cut the expression in two "
                "with materialize");
  static constexpr bool is_allowed = Shallow;
};

template <class Executor, class... Statements>
auto program_of(const Statements&... statements) {
  return typename program_for<Executor, Statements...>::type(merged(statements.bindings...),
                                                             statements.work...);
}

/// What stands for a program that was refused. `Sound` has it compiled only where it is needed.
template <class Executor, bool Sound>
auto mistaken_program() {
  return program_of<Executor>(assign(mistaken_expression(), constant<Sound>{}));
}

template <class Executor, class... Statements>
auto make_program([[maybe_unused]] const Statements&... statements) {
  constexpr bool sound = are_statements<Statements...>;
  static_assert(sound, "heddle: give one or more statements: assign(...) or accumulate(...)");
  if constexpr (sound) {
    using whole = typename program_for<Executor, Statements...>::type;
    constexpr bool shallow = launch_depth<is_shallow<whole>>::is_allowed;
    if constexpr (shallow) {
      return program_of<Executor>(statements...);
    } else {
      return mistaken_program<Executor, shallow>();
    }
  } else {
    return mistaken_program<Executor, sound>();
  }
}

}  // namespace heddle::detail
