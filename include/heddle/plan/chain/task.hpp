// A chain as a task: its stages and its epilogues as plain trees, with the tiling in their types.
#pragma once

#include <heddle/geometry/anchor.hpp>
#include <heddle/plan/lower.hpp>

namespace heddle::detail {

/// A pass covers `Rows` by `Columns` points from `Top` and `Left` on. Those count from the first
/// input of the stage `Mover`, or if that is -1 from the tile's corner.
template <int Level, int Lanes, int Top, int Left, int Rows, int Columns, int Pitch, int Mover>
struct chain_pass {
  static constexpr int level = Level;
  static constexpr int lanes = Lanes;
  static constexpr int top = Top;
  static constexpr int left = Left;
  static constexpr int rows = Rows;
  static constexpr int columns = Columns;
  static constexpr int pitch = Pitch;
  static constexpr int mover = Mover;
  static constexpr bool wide = Level % 2 == 1;
};

/// `Offset` is where its tile lies in shared memory, or -1 if only its own pass reads it.
template <class Tree, int Pass, int Offset, bool Clamps>
struct chain_stage {
  using tree_type = Tree;
  static constexpr int pass = Pass;
  static constexpr int offset = Offset;
  static constexpr bool clamps = Clamps;
  Tree tree;
};

/// A task whose only anchor, if it has one, is a reduction.
template <class Task, int Pass>
struct chain_epilogue : Task {
  using task_type = Task;
  static constexpr int pass = Pass;
  static constexpr bool reduces = has_anchor<typename Task::tree_type>;
};

/// `Bytes` of shared memory hold the stages' tiles, of so many `Channels` side by side.
template <int Rows, int Columns, int Channels, int Bytes, class Passes, class Stages,
          class Epilogues, class Sources>
struct chain_task {
  static constexpr int rows = Rows;
  static constexpr int columns = Columns;
  static constexpr int channels = Channels;
  static constexpr int bytes = Bytes;
  using passes = Passes;
  using stage_types = Stages;
  using epilogue_types = Epilogues;
  using source_types = Sources;
  Stages stages;
  Epilogues epilogues;
  Sources sources;
};

template <class Task>
concept is_chain = requires { typename Task::passes; };

constexpr int source_at(outline_view g, int chain, int number) {
  int id = 0;
  while (!is_source(g, id, chain) || number-- > 0) ++id;
  return id;
}

/// The type of the chain whose last step is this one.
template <class Program, int Step>
struct chain_of {
  static constexpr outline_view g = Program::graph.view();
  static constexpr int leader = Program::graph.steps[Step].chain;
  static constexpr chain_outline outline{g, leader};
  static constexpr chain_tiling tiling = best_tiling(outline);
  static constexpr int first_step = Program::graph.steps[Step].first;

  template <int I>
  struct pass {
    static constexpr pass_region region = tiling.regions[I];
    using type = chain_pass<outline.passes[I].level, region.lanes, region.first[0], region.first[1],
                            region.extent(0), region.extent(1), region.pitch(),
                            outline.stage_of(outline.passes[I].frame)>;
  };
  template <int I>
  struct stage {
    static constexpr stage_outline planned = outline.stages[I];
    using tree =
        typename lowered<Program, planned.id, planned.is_copy ? cursor::stored : 0, leader>::type;
    using type = chain_stage<tree, planned.pass, tiling.offsets[I], planned.clamps>;
  };
  template <int I>
  struct epilogue {
    static constexpr int number =
        outline.pass_of(epilogue_level(g, Program::graph.steps[first_step + I].id), -1);
    using type = chain_epilogue<typename step_task<Program, first_step + I>::type, number>;
  };

  template <int I>
  struct source : lowered<Program, source_at(g, leader, I), -1, -1> {};

  template <int... P, int... S, int... E, int... V>
  static chain_task<tiling.tile[0], tiling.tile[1], outline.channels, tiling.bytes,
                    tuple<typename pass<P>::type...>, tuple<typename stage<S>::type...>,
                    tuple<typename epilogue<E>::type...>, tuple<typename source<V>::type...>>
      with(std::integer_sequence<int, P...>, std::integer_sequence<int, S...>,
           std::integer_sequence<int, E...>, std::integer_sequence<int, V...>);
  using type = decltype(with(
      std::make_integer_sequence<int, outline.passes.count>{},
      std::make_integer_sequence<int, outline.stages.count>{},
      std::make_integer_sequence<int, Step + 1 - first_step>{},
      std::make_integer_sequence<int, sources_before(g, Program::graph.size, leader)>{}));
};

/// Collects a chain's values. `outputs` point to the statements' views.
template <class Chain>
Chain collect_chain(const lowering& values, const step_entry* last, const void* const* outputs) {
  using stages = typename Chain::stage_types;
  using epilogues = typename Chain::epilogue_types;
  using sources = typename Chain::source_types;
  cursor places[stages::count] = {};
  for (int id = 0; id < values.planned.size(); ++id) {
    const vertex& v = values.planned.g[id];
    const int number = stage_number(v, last->chain);
    const bool is_computed = v.chain.held && v.chain.here.root == last->chain;
    if (number >= 0) places[number] = {id, is_computed ? 0 : cursor::stored, last->chain};
  }
  const auto epilogue_at = [&]<int I>(ordinal<I>) {
    const step_entry& step = last[I + 1 - epilogues::count];
    using type = nth_type<I, epilogues>;
    return type{
        values.task_at<typename type::task_type>(step, outputs[greater(step.statement, 0)])};
  };
  return {with_ordinals<stages::count>([&]<int... I>(ordinal<I>...) {
            return tuple_of(nth_type<I, stages>{
                values.tree_at<typename nth_type<I, stages>::tree_type>(places[I])}...);
          }),
          with_ordinals<epilogues::count>([&](auto... i) { return tuple_of(epilogue_at(i)...); }),
          with_ordinals<sources::count>([&]<int... I>(ordinal<I>...) {
            return tuple_of(values.tree_at<nth_type<I, sources>>(
                {source_at(values.planned.g, last->chain, I)})...);
          })};
}

}  // namespace heddle::detail
