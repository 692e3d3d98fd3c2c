// Turns a planned program into tasks, one a launch. A task is a plain tree without names: a cut has
// become a view of workspace, and a shared value a numbered local. Equal layers thus share a
// kernel.
#pragma once

#include <heddle/nodes/elementwise.hpp>
#include <heddle/plan/workspace.hpp>

namespace heddle::detail {

template <class Program>
class lowering {
 public:
  /// `workspace` may be null if the tasks will not be run.
  lowering(const Program& source, const workspace_layout<Program>& layout, void* workspace)
      : source_(&source), layout_(&layout), workspace_(workspace) {}

  /// `f(task, step)` for each step that has anything to write, in order.
  template <class F>
  void for_each_task(F f) const {
    for_each_ordinal<Program::graph.step_count>([&]<int Step>(ordinal<Step>) {
      const auto work = task_for<Step>();
      if (!is_empty(work.out.shape)) f(work, Step);
    });
  }

 private:
  template <int Id>
  static constexpr vertex planned = Program::graph.vertices[Id];

  template <int Step>
  [[nodiscard]] auto task_for() const {
    constexpr step_entry entry = Program::graph.steps[Step];
    const auto& root = source_->template vertex_node<entry.id>();
    if constexpr (entry.statement < 0) {
      return make_task(stored_value<entry.id>(root), computed<entry.id>(root));
    } else {
      return make_task(source_->template out<entry.statement>(), extract<entry.id>(root));
    }
  }

  template <int Id, class Node>
  [[nodiscard]] auto stored_value(const Node& n) const {
    void* start = layout_->value(workspace_, planned<Id>.step);
    return packed_view("run", static_cast<typename Node::value_type*>(start), n.shape);
  }

  /// The vertex as its users see it.
  template <int Id, class Node>
  [[nodiscard]] auto extract(const Node& n) const {
    if constexpr (planned<Id>.cut) {
      return memory_node(stored_value<Id>(n));
    } else if constexpr (planned<Id>.local >= 0) {
      return known_node<first_local_key + planned<Id>.local>(n);
    } else {
      return computed<Id>(n);
    }
  }

  /// The tree that computes the vertex, after the values that it shares from number `Local` on.
  template <int Id, int Local = 0, class Node>
  [[nodiscard]] auto computed(const Node& n) const {
    if constexpr (Local < planned<Id>.shares) {
      constexpr int shared = shared_vertex(Id, Local);
      return make_node<typename Node::operand_type>(
          sharing<first_local_key + Local>{}, n.shape,
          computed<shared>(source_->template vertex_node<shared>()), computed<Id, Local + 1>(n));
    } else if constexpr (Node::what == kind::annotation) {
      return extract<Id + 1>(nth<0>(n.children));
    } else if constexpr (Node::what == kind::reference) {
      static_assert(planned<Id>.target >= 0,
                    "heddle::call: an argument is used outside its function");
      return extract<planned<Id>.target>(source_->template vertex_node<planned<Id>.target>());
    } else {
      return with_children(n, [&]<int I>(ordinal<I>, const auto& child) {
        return this->template extract<child_id<Node, Id, I>>(child);
      });
    }
  }

  static constexpr int shared_vertex(int scope, int local) {
    for (const int* root = Program::graph.roots;; ++root) {
      const vertex& v = Program::graph.vertices[*root];
      if (v.local == local && v.from.scope == scope) return *root;
    }
  }

  const Program* source_;
  const workspace_layout<Program>* layout_;
  void* workspace_;
};

}  // namespace heddle::detail
