// Turns a planned program into tasks, one a step. A task is a plain tree without names: a cut has
// become a view of workspace, and a shared value a numbered local. Equal layers thus share a
// kernel. The program's type gives each task's type, which in turn says how to collect its values.
#pragma once

#include <heddle/nodes/elementwise.hpp>
#include <heddle/plan/program.hpp>
#include <heddle/plan/workspace.hpp>

namespace heddle::detail {

/// A place in a task's tree. It is the vertex `id` as its users see it or, if `local` is not
/// negative, what computes the vertex after the values that it shares from that number on.
struct cursor {
  int id;
  int local = -1;
};

enum class lowered_as : std::uint8_t { stored, shared_value, sharing, itself };

struct lowered_vertex {
  lowered_as role;
  cursor at;
};

/// What stands at a place, past all references and annotations.
constexpr lowered_vertex lower_vertex(outline_view g, cursor at) {
  for (;;) {
    const vertex& v = g[at.id];
    if (at.local < 0 && v.cut) return {lowered_as::stored, at};
    if (at.local < 0 && v.local >= 0) return {lowered_as::shared_value, at};
    at.local = greater(at.local, 0);
    if (at.local < v.shares) return {lowered_as::sharing, at};
    if (v.target < 0 && v.what != kind::annotation) return {lowered_as::itself, at};
    at = {v.target >= 0 ? v.target : at.id + 1};
  }
}

constexpr cursor lowered_child(outline_view g, lowered_vertex parent, int place) {
  if (parent.role == lowered_as::itself) return {child_of(g, parent.at.id, place)};
  if (place == 1) return {parent.at.id, parent.at.local + 1};
  int id = 0;
  while (g[id].local != parent.at.local || g[id].from.scope != parent.at.id) ++id;
  return {id, 0};
}

template <class Node>
struct stored_view
    : std::type_identity<decltype(packed_view("", std::declval<typename Node::value_type*>(),
                                              std::declval<typename Node::shape_type>()))> {};

/// The type of the tree at a place.
template <class Program, int Id, int Local>
struct lowered {
  static constexpr lowered_vertex found = lower_vertex(Program::graph.view(), {Id, Local});
  using self = typename vertex_type<Program, found.at.id>::type;
  static_assert(self::what != kind::reference || found.role != lowered_as::itself,
                "heddle::call: an argument is used outside its function");

  template <int Place>
  struct child {
    static constexpr cursor at = lowered_child(Program::graph.view(), found, Place);
    using type = typename lowered<Program, at.id, at.local>::type;
  };

  template <class Policy, int... Place>
  static node<Policy, typename self::operand_type, typename self::shape_type,
              typename child<Place>::type...>
      with(std::integer_sequence<int, Place...>);

  static auto tag() {
    if constexpr (found.role == lowered_as::stored) {
      return std::type_identity<decltype(memory_node(
          std::declval<typename stored_view<self>::type>()))>{};
    } else if constexpr (found.role == lowered_as::shared_value) {
      constexpr int key = first_local_key + Program::graph.vertices[found.at.id].local;
      return std::type_identity<decltype(with<known<key>>(std::integer_sequence<int>{}))>{};
    } else if constexpr (found.role == lowered_as::sharing) {
      return std::type_identity<decltype(with<sharing<first_local_key + found.at.local>>(
          std::integer_sequence<int, 0, 1>{}))>{};
    } else {
      return std::type_identity<decltype(with<typename self::policy_type>(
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
    return assemble<Tree>(lower_vertex(planned.g, at),
                          std::make_integer_sequence<int, Tree::arity>{});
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
    } else {
      return planned.policy_at<Policy>(id);
    }
  }

  /// `Out` is `void` for a cut.
  template <class Tree, class Out, class F>
  void visit(int step, int id, [[maybe_unused]] const Out* out, const F& f) const {
    if constexpr (std::is_void_v<Out>) {
      if (const auto view = stored_value<Tree>(id); !is_empty(view.shape))
        f(make_task(view, tree_at<Tree>({id, 0})), step);
    } else if (!is_empty(out->shape)) {
      f(make_task(*out, tree_at<Tree>({id})), step);
    }
  }
};

template <class Program, int Step>
struct step_tree : lowered<Program, Program::graph.steps[Step].id,
                           (Program::graph.steps[Step].statement >= 0 ? -1 : 0)> {};

template <int Statement, class Tasks>
const auto* output_of([[maybe_unused]] const Tasks& tasks) {
  if constexpr (Statement < 0) {
    return static_cast<const void*>(nullptr);
  } else {
    return &nth<Statement>(tasks).out;
  }
}

template <class Program, class F, int... Step>
void visit_steps(const Program& source, const lowering& values, const F& f,
                 std::integer_sequence<int, Step...>) {
  (values.visit<typename step_tree<Program, Step>::type>(
       Step, Program::graph.steps[Step].id,
       output_of<Program::graph.steps[Step].statement>(source.tasks()), f),
   ...);
}

/// `f(task, step)` for each step that has anything to write, in order.
template <class Program, class F>
void for_each_task(const Program& source, workspace_map workspace, const F& f) {
  visit_steps(source, {source.planned(), workspace}, f,
              std::make_integer_sequence<int, Program::graph.step_count>{});
}

}  // namespace heddle::detail
