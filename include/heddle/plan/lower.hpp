// Turns a planned program into tasks, one a step. A task is a plain tree without names: a cut has
// become a view of workspace, and a shared value a numbered local. Equal layers thus share a
// kernel. The program's type gives each task's type, which in turn says how to collect its values.
#pragma once

#include <heddle/graph/workspace.hpp>
#include <heddle/nodes/elementwise.hpp>
#include <heddle/nodes/looped_sum.hpp>
#include <heddle/nodes/scatter.hpp>
#include <heddle/plan/program.hpp>
#include <heddle/plan/rows/outline.hpp>

namespace heddle::detail {

template <class Node>
struct stored_view
    : std::type_identity<decltype(packed_view("", std::declval<typename Node::value_type*>(),
                                              std::declval<typename Node::shape_type>()))> {};

/// Whether both operands are one value that each use would compute for itself, as in `d * d`.
constexpr bool has_one_operand(outline_view g, int id) {
  if (g[id].what != kind::elementwise || g[id].arity != 2) return false;
  const int first = behind_references(g, id + 1);
  return first == behind_references(g, child_of(g, id, 1)) && g[first].mixed && !g[first].cut &&
         g[first].arity > 0;
}

/// The type of the tree at a place.
template <class Program, int Id, int Local, int Chain, int Rows = -1>
struct lowered {
  static constexpr lowered_vertex found =
      lower_vertex(Program::graph.view(), {Id, Local, Chain, Rows});
  using self = typename vertex_type<Program, found.at.id>::type;
  static_assert(self::what != kind::reference || found.role != lowered_as::itself,
                "heddle::call: an argument is used outside its function");

  template <int Place>
  struct child {
    static constexpr cursor at = lowered_child(Program::graph.view(), found, Place);
    using type = typename lowered<Program, at.id, at.local, Chain, at.rows>::type;
  };

  template <class Policy, int... Place>
  static node<Policy, typename self::operand_type, typename self::shape_type,
              typename child<Place>::type...>
      with(std::integer_sequence<int, Place...>);

  static auto tag() {
    if constexpr (found.role == lowered_as::stage) {
      constexpr int number = stage_number(Program::graph.vertices[found.at.id], Chain);
      return std::type_identity<decltype(with<held<number>>(std::integer_sequence<int>{}))>{};
    } else if constexpr (found.role == lowered_as::source) {
      constexpr int number = sources_before(Program::graph.view(), found.at.id, Chain);
      return std::type_identity<decltype(with<chain_source<number>>(
          std::integer_sequence<int>{}))>{};
    } else if constexpr (found.role == lowered_as::row_step ||
                         found.role == lowered_as::row_source) {
      using leaf = row_value<row_outline_of<Program, Rows>.number_of(found),
                             found.role == lowered_as::row_source>;
      return std::type_identity<decltype(with<leaf>(std::integer_sequence<int>{}))>{};
    } else if constexpr (found.role == lowered_as::stored) {
      return std::type_identity<decltype(memory_node(
          std::declval<typename stored_view<self>::type>()))>{};
    } else if constexpr (found.role == lowered_as::shared_value) {
      constexpr int key =
          local_key(Program::graph.view(), Program::graph.vertices[found.at.id].from.scope,
                    Program::graph.vertices[found.at.id].local);
      return std::type_identity<decltype(with<known<key>>(std::integer_sequence<int>{}))>{};
    } else if constexpr (found.role == lowered_as::sharing) {
      constexpr int key = local_key(Program::graph.view(), found.at.id, found.at.local);
      return std::type_identity<decltype(with<sharing<key>>(std::integer_sequence<int, 0, 1>{}))>{};
    } else if constexpr (Program::graph.vertices[found.at.id].lengthened) {
      return std::type_identity<decltype(with<lengthened<typename self::policy_type>>(
          std::integer_sequence<int, 0>{}))>{};
    } else if constexpr (Program::graph.vertices[found.at.id].looped) {
      return std::type_identity<
          decltype(with<looped_sum<typename self::policy_type,
                                   Program::graph.vertices[found.at.id].strict>>(
              std::integer_sequence<int, 0>{}))>{};
    } else if constexpr (Program::graph.vertices[found.at.id].is_inner_filter) {
      return std::type_identity<decltype(with<inner_filter<typename self::policy_type>>(
          std::integer_sequence<int, 0, 1>{}))>{};
    } else if constexpr (Program::graph.vertices[found.at.id].is_inner_scatter) {
      return std::type_identity<decltype(with<inner_scatter<typename self::policy_type>>(
          std::make_integer_sequence<int, self::arity>{}))>{};
    } else {
      using policy = typename launched<typename self::policy_type>::type;
      using form = std::conditional_t<Program::graph.vertices[found.at.id].strict,
                                      strict_form<policy>, std::type_identity<policy>>;
      using plain = typename form::type;
      using chosen =
          std::conditional_t<has_one_operand(Program::graph.view(), found.at.id) &&
                                 !is_users_own<plain>,
                             of_one_operand<plain>,
                             std::conditional_t<Program::graph.vertices[found.at.id].is_window_fold,
                                                window_fold<plain>, plain>>;
      return std::type_identity<decltype(with<chosen>(
          std::make_integer_sequence<int, self::arity>{}))>{};
    }
  }

  using type = typename decltype(tag())::type;
};

/// Collects the values of tasks.
struct lowering {
  site_table planned;
  workspace_map workspace;

  template <class Tree>
  [[nodiscard]] auto stored_value(int id) const {
    return packed_view("run",
                       static_cast<typename Tree::value_type*>(workspace.value(planned.g[id].step)),
                       planned.shape_at<typename Tree::shape_type>(id));
  }

  template <class Tree>
  [[nodiscard]] Tree tree_at(cursor at) const {
    return assemble<Tree>(lower_vertex(planned.g, at), places_of<Tree>{});
  }

  template <class Tree, int... Place>
  [[nodiscard]] Tree assemble(lowered_vertex found, std::integer_sequence<int, Place...>) const {
    using policy = typename Tree::policy_type;
    const int id = found.at.id;
    if constexpr (in_memory<Tree>) {
      if constexpr (std::is_same_v<Tree, decltype(memory_node(stored_value<Tree>(id)))>) {
        if (found.role == lowered_as::stored) return memory_node(stored_value<Tree>(id));
      }
    }
    return {policy_at<policy>(id),
            planned.shape_at<typename Tree::shape_type>(id),
            {{tree_at<child_type<Tree, Place>>(lowered_child(planned.g, found, Place))}...}};
  }

  /// The policies that lowering adds are empty.
  template <class Policy>
  [[nodiscard]] Policy policy_at([[maybe_unused]] int id) const {
    if constexpr (std::is_empty_v<Policy>) {
      return {};
    } else if constexpr (requires { typename Policy::original; }) {
      return {policy_at<typename Policy::original>(id)};
    } else if constexpr (requires { typename Policy::operation::loose; }) {
      using loose = reduction<typename Policy::operation::loose, decltype(Policy::extents)>;
      return {planned.policy_at<loose>(id).extents};
    } else {
      return planned.policy_at<Policy>(id);
    }
  }

  /// `out` points to the view that the step writes, if it is a statement's.
  template <class Task>
  [[nodiscard]] Task task_at(const step_entry& step, const void* out) const {
    using tree = typename Task::tree_type;
    const tree values = tree_at<tree>(step_cursor(planned.g, step));
    if constexpr (std::is_same_v<typename Task::out_type, decltype(stored_value<tree>(0))>) {
      if (step.statement < 0) return {stored_value<tree>(step.id), values};
    }
    return {*static_cast<const typename Task::out_type*>(out), values};
  }
};

template <class Program, int Step>
struct step_task {
  static constexpr step_entry entry = Program::graph.steps[Step];
  static constexpr cursor root = step_cursor(Program::graph.view(), entry);
  using tree = typename lowered<Program, root.id, root.local, root.chain, root.rows>::type;
  using out = typename std::conditional_t<
      (entry.statement < 0), stored_view<tree>,
      typename Program::template out<greater(entry.statement, 0)>>::type;
  using type = task<out, tree>;
};

}  // namespace heddle::detail
