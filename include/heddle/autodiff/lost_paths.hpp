// Refuses a gradient whose value `y` has the named value by a path that the gradient cannot follow.
//
//   grad<"x">(x * view)                         `x` names `view`, which also occurs without a name
//   grad<"x">(call(f, a))                       `f` captures `x`, and so has a private copy of it
//   call([&](auto a) { grad<"x">(x * a) }, x)   the gradient is in the copy, and `a` is the
//   original
//
// A view under another name is another variable, whatever memory the two share.
#pragma once

#include <heddle/core/growing_list.hpp>
#include <heddle/graph/sites.hpp>
#include <string_view>

namespace heddle::detail {

/// It is a template, so that only a file with a gradient compiles it.
template <class = void>
class lost_paths {
 public:
  /// Checks the gradient at this vertex.
  static void check(const site_table& table, int gradient) {
    lost_paths(table, child_of(table.g, gradient, 1)).walk_from(gradient + 1);
  }

  /// A gradient inside a `call` is made before its arguments are known, so `run` checks it again.
  static void check_in_calls(const site_table& table) {
    int scope_end = 0;
    for (int id = 0; id < table.size(); ++id) {
      if (table.g[id].what == kind::scope) scope_end = greater(scope_end, id + table.g[id].size);
      if (table.g[id].what == kind::gradient && id < scope_end) check(table, id);
    }
  }

 private:
  /// What a vertex stands for, and whether the references on the way include a name or an argument.
  struct source {
    int id;
    bool named = false;
    bool passed = false;
  };

  lost_paths(const site_table& table, int reference)
      : table_(table),
        name_(table.sites[reference].name),
        target_(table.g[reference].target),
        variable_(source_of(reference)),
        reached_(table.size()),
        twins_(table.size()) {
    for (int& twin : twins_) twin = -1;
  }

  [[nodiscard]] source source_of(int id) const {
    source found{id};
    for (; table_.g[found.id].target >= 0; found.id = table_.g[found.id].target)
      (table_.sites[found.id].name != nullptr ? found.named : found.passed) = true;
    return found;
  }

  /// Visits what `y` depends on other than through the name, `stop_grad` or a saved view.
  void walk_from(int y) {
    const outline_view& g = table_.g;
    growing_list<int> pending;
    const auto visit = [&](int id) {
      if (id != target_ && reached_[id] == 0) pending.push(id);
      reached_[id] = 1;
    };
    const auto use = [&](int id) {
      check_view(source_of(id));
      visit(id);
    };
    for (use(y); pending.size() > 0;) {
      const int id = pending.pop();
      if (g[id].target >= 0) {
        check_copy(id);
        visit(g[id].target);
      } else if (g[id].what == kind::scope || g[id].says == note::saved) {
        use(child_of(g, id, g[id].arity - 1));
      } else if (g[id].says != note::stopped) {
        g.for_each_operand(id, [&](int operand, int) { use(operand); });
      }
    }
  }

  /// Inside a function, two arguments are two variables as well.
  void check_view(const source& other) const {
    if (other.named || (other.passed && variable_.passed && other.id != variable_.id)) return;
    if (table_.reads_memory(variable_.id) && table_.reads_memory(other.id) &&
        overlap(table_.region_at(variable_.id), table_.region_at(other.id))) {
      fail("grad", "the view named \"", name_,
           "\" also occurs without a name, so its gradient would be lost there; use that name or "
           "another, or say stop_grad");
    }
  }

  void check_copy(int reference) {
    const char* name = table_.sites[reference].name;
    const int other = table_.g[reference].target;
    if (name != nullptr && std::string_view(name) == name_ && other != target_ &&
        are_twins(target_, other)) {
      fail("grad", "a function given to call captures \"", name_,
           "\", so its gradient would be lost there; pass it as an argument, or say stop_grad");
    }
  }

  /// Whether two vertices are the same expression. A scope's arguments come before their uses, so
  /// those are twins only if the scopes are.
  // NOLINTNEXTLINE(misc-no-recursion): one level for each of the expression's
  bool are_twins(int a, int b) {
    if (a == b || twins_[a] == b) return true;
    const outline_view& g = table_.g;
    if (!table_.sites[a].is_same_node(table_.sites[b]) || g[a].arity != g[b].arity) return false;
    if (const int mine = g[a].target, theirs = g[b].target; mine != theirs) {
      if (mine < 0 || theirs < 0) return false;
      const bool is_argument = table_.sites[a].name == nullptr;
      if (is_argument ? twins_[mine] != theirs : !are_twins(mine, theirs)) return false;
    }
    for (int i = 0; i < g[a].arity; ++i) {
      if (!are_twins(child_of(g, a, i), child_of(g, b, i))) return false;
    }
    twins_[a] = b;
    return true;
  }

  site_table table_;
  const char* name_;
  int target_;
  source variable_;
  growing_list<int> reached_;
  growing_list<int> twins_;
};

}  // namespace heddle::detail
