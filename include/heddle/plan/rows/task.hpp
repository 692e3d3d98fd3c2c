// A row launch as a task: its sources and its steps, as plain trees that refer to each other by
// number. plan/rows/fuse.hpp says what a row launch is.
#pragma once

#include <heddle/geometry/anchor.hpp>
#include <heddle/geometry/views.hpp>
#include <heddle/plan/lower.hpp>

namespace heddle::detail {

enum class row_role : std::uint8_t {
  element,  // it has a value at each point of the domain
  row,      // it has one for each row
  fold,     // it folds each row, and has one for each
  across,   // it folds across the rows, or over other axes that include a segment of each
};

/// Unless it is `Stored`, its output only gives its shape.
template <class Task, row_role Role, bool Stored>
struct row_step : Task {
  using task_type = Task;
  static constexpr row_role role = Role;
  static constexpr bool stored = Stored;
};

/// `Inner` is the fastest axis of the `Domain`, and a row is all of the axes `Folded`. Each step
/// comes after those that it reads. Folds across rows also take a row's axes `Segment`.
template <class Domain, class Folded, class Segment, char Inner, class Sources, class Steps>
struct row_task {
  using domain = Domain;
  using folded = Folded;
  using segment = Segment;
  static constexpr char inner = Inner;
  using source_types = Sources;
  using step_types = Steps;

  Sources sources;
  Steps steps;
};

template <class Task>
concept is_row_task = requires { typename Task::step_types; };

template <class Domain, class Folded, class Segment, char Inner, std::size_t... V, class... Sources,
          class Steps>
auto with_sources_as_leaves(
    const row_task<Domain, Folded, Segment, Inner, members<std::index_sequence<V...>, Sources...>,
                   Steps>& rows) {
  auto sources = tuple_of(as_leaf(nth<V>(rows.sources))...);
  return row_task<Domain, Folded, Segment, Inner, decltype(sources), Steps>{sources, rows.steps};
}

template <class Axes, axis_set Set>
struct axes_in;
template <char... A, axis_set Set>
struct axes_in<axes<A...>, Set> {
  using type = joined<axes_if<(bit_of(A) & Set) != 0, axis<A>>...>;
};

/// Where the tree of a source starts.
constexpr cursor source_cursor(outline_view g, int id, int leader) {
  return {id, g[id].cut && g[id].rows.leader != leader ? -1 : 0};
}

/// The type of the row launch whose last step is this one.
template <class Program, int Step>
struct rows_of {
  static constexpr outline_view g = Program::graph.view();
  static constexpr int leader = Program::graph.steps[Step].rows;
  static constexpr row_state state = g[leader].rows;
  static constexpr row_outline outline = row_outline_of<Program, leader>;

  static constexpr row_role role_of(int step) {
    const bool folds = outline.folds[step] >= 0;
    if (g[outline.steps[step]].names == (state.domain & ~state.folded))
      return folds ? row_role::fold : row_role::row;
    return folds ? row_role::across : row_role::element;
  }

  static constexpr int first_fold = [] {
    int step = 0;
    while (role_of(step) != row_role::fold) ++step;
    return outline.folds[step];
  }();
  using domain = typename vertex_type<Program, first_fold + 1>::type::names;
  using folded = typename vertex_type<Program, first_fold>::type::policy_type::summed;

  /// If nothing in memory spans the domain, the lanes are rows: they share what varies along a row,
  /// and keep the rest in registers.
  static constexpr char inner = [] {
    if (state.inner != '\0') return state.inner;
    const stage_traits& rows = *g[first_fold].stage;
    return rows.fastest == '\0' || rows.narrow ? last_letter<folded> : rows.fastest;
  }();

  template <int I>
  struct step {
    static constexpr int number = Step + 1 - outline.step_count + I;
    static constexpr bool stored =
        Program::graph.steps[number].statement >= 0 || g[outline.steps[I]].stored;
    using type = row_step<typename step_task<Program, number>::type, role_of(I), stored>;
  };

  template <int I>
  struct source {
    static constexpr cursor at = source_cursor(g, outline.sources[I], leader);
    using type = typename lowered<Program, at.id, at.local, -1, -1>::type;
  };

  template <int... V, int... S>
  static row_task<domain, folded, typename axes_in<folded, state.segment>::type, inner,
                  tuple<typename source<V>::type...>, tuple<typename step<S>::type...>>
      with(std::integer_sequence<int, V...>, std::integer_sequence<int, S...>);
  using type = decltype(with(std::make_integer_sequence<int, outline.source_count>{},
                             std::make_integer_sequence<int, outline.step_count>{}));
};

/// Collects a row launch's values. `outputs` point to the statements' views.
template <class Rows>
Rows collect_rows(const lowering& values, const step_entry* last, const int* source_ids,
                  const void* const* outputs) {
  using sources = typename Rows::source_types;
  using steps = typename Rows::step_types;
  const auto step_at = [&]<int I>(ordinal<I>) {
    const step_entry& step = last[I + 1 - steps::count];
    using type = nth_type<I, steps>;
    return type{
        values.task_at<typename type::task_type>(step, outputs[greater(step.statement, 0)])};
  };
  return {with_ordinals<sources::count>([&]<int... I>(ordinal<I>...) {
            return tuple_of(values.tree_at<nth_type<I, sources>>(
                source_cursor(values.planned.g, source_ids[I], last->rows))...);
          }),
          with_ordinals<steps::count>([&](auto... i) { return tuple_of(step_at(i)...); })};
}

}  // namespace heddle::detail
