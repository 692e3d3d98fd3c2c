// The nearest of all pairs of long vectors, such as descriptors. The plan stores no such pairs, and
// evaluates each one's sum in place; see plan/pair_sums.hpp. But long sums want the tiles of a
// product. So the outputs take turns: one launch leaves their pairs in a *slab* of bounded size,
// and the next folds those.
#pragma once

#include <heddle/gpu/staged/node_search.hpp>
#include <heddle/gpu/tuning/product.hpp>
#include <heddle/graph/workspace.hpp>
#include <heddle/nodes/looped_sum.hpp>
#include <heddle/nodes/slice_map.hpp>
#include <heddle/plan/report.hpp>

namespace heddle::detail {

template <class Policy>
inline constexpr bool is_loose_pair_sum = false;
template <class Sum>
inline constexpr bool is_loose_pair_sum<looped_sum<Sum, false>> = true;

/// Whether a node reads its operands at its own coordinates.
template <class Node>
concept keeps_coordinates =
    Node::what == kind::elementwise ||
    std::is_base_of_v<
        reduction<typename Node::policy_type::operation, decltype(Node::policy_type::extents)>,
        typename Node::policy_type>;

struct pair_sum_finder {
  template <class Node>
  static constexpr bool finds = is_loose_pair_sum<typename Node::policy_type>;

  template <class Node, int>
  static constexpr bool leads = keeps_coordinates<Node>;
};
using pair_sum_search = node_search<pair_sum_finder>;

/// The axes that all nodes have, from this one down to the sum.
template <class Node, int Child = 0>
auto axes_above_pairs() {
  if constexpr (pair_sum_finder::finds<Node>) {
    return typename Node::names{};
  } else if constexpr (pair_sum_search::count<child_type<Node, Child>>() == 0) {
    return axes_above_pairs<Node, Child + 1>();
  } else {
    return common<typename Node::names, decltype(axes_above_pairs<child_type<Node, Child>>())>{};
  }
}

template <class Tree>
using pair_sum_type =
    std::remove_cvref_t<decltype(pair_sum_search::found<0>(std::declval<Tree>()))>;

template <class Task, class Tree = typename Task::tree_type>
constexpr bool suits_slabs() {
  if constexpr (pair_sum_search::count<Tree>() == 1) {
    return decltype(axes_above_pairs<Tree>())::rank > 0 && is_closed<pair_sum_type<Tree>>() &&
           Tree::names::rank == Task::out_type::shape_type::rank;
  }
  return false;
}

/// `choose(task, f)` calls `f(schedule, task)`, as a backend does.
template <class Task, class Choose>
class pair_slabs {
  using sum_type = pair_sum_type<typename Task::tree_type>;
  using kept = decltype(axes_above_pairs<typename Task::tree_type>());
  using folded = without<typename sum_type::names, kept>;
  using value = typename sum_type::value_type;
  using box = decltype(uniform_dims<kept>(index{0}));

 public:
  pair_slabs(const Task& work, const Choose& choose, index most_items)
      : work_(work),
        sum_(pair_sum_search::found<0>(work.tree)),
        choose_(choose),
        each_(element_count("run", arrange<folded>(sum_.shape))),
        whole_(tabulate(kept{}, [&]<char A>(axis<A>) { return index(at<A>(sum_.shape)); })) {
    index outputs = lesser(outputs_per_slab(each_), most_items);
    for (int i = kept::rank - 1; i >= 0; --i) {
      size_.values[i] = bounded<index>(whole_.values[i], 1, greater<index>(outputs, 1));
      outputs /= size_.values[i];
    }
  }

  [[nodiscard]] bool is_wanted() const {
    return !is_empty(sum_.shape) && repays_slabs(element_count("run", sum_.policy.extents), each_);
  }

  [[nodiscard]] index slab_bytes() const {
    return whole_units(element_count("run", size_) * each_ * index{sizeof(value)});
  }

  /// `f(schedule, task)` for both tasks of each slab in turn.
  template <class F>
  void for_each_task(void* memory, const F& f) const {
    for (box start{};;) {
      box size = size_;
      for (int i = 0; i < kept::rank; ++i)
        size.values[i] = lesser(size.values[i], whole_.values[i] - start.values[i]);
      const window part{start, size};
      const auto slab = packed_view("run", static_cast<value*>(memory),
                                    arrange<joined<kept, folded>>(size, sum_.shape));
      const typename sum_type::policy_type::original& plain = sum_.policy;
      choose_(make_task(slab, make_node<typename sum_type::operand_type>(
                                  plain, part.of_shape(sum_.shape),
                                  part.of(nth<0>(sum_.children), nullptr))),
              f);
      choose_(make_task(part.of_view(work_.out), part.of(work_.tree, memory_node(slab))), f);
      int i = kept::rank - 1;
      for (; i >= 0 && (start.values[i] += size_.values[i]) >= whole_.values[i]; --i)
        start.values[i] = 0;
      if (i < 0) return;
    }
  }

 private:
  /// Some of the outputs.
  struct window {
    box start;
    box size;

    template <class Shape>
    [[nodiscard]] auto of_shape(const Shape& shape) const {
      return updated(shape, arrange<common<kept, typename Shape::names>>(size));
    }

    template <class View>
    [[nodiscard]] auto of_view(const View& v) const {
      index offset = 0;
      for_each_axis(kept{},
                    [&]<char A>(axis<A>) { offset += at<A>(start) * at_or<A>(v.strides, 0); });
      return make_view(v.pointer + offset, of_shape(v.shape), v.strides);
    }

    /// The part of a tree, with `slab` for its sum.
    template <class Node, class Slab>
    [[nodiscard]] auto of(const Node& n, [[maybe_unused]] const Slab& slab) const {
      using own = common<kept, typename Node::names>;
      if constexpr (pair_sum_finder::finds<Node> && !std::is_null_pointer_v<Slab>) {
        return slab;
      } else if constexpr (own::rank == 0) {
        return n;
      } else if constexpr (in_memory<Node>) {
        return memory_node(of_view(leaf_view(n)));
      } else if constexpr ((keeps_coordinates<Node> || is_known<typename Node::policy_type>) &&
                           !has_any<typename touched_axes<typename Node::policy_type>::type,
                                    kept>) {
        return with_ordinals<Node::arity>([&]<int... I>(ordinal<I>...) {
          return make_node<typename Node::operand_type>(n.policy, of_shape(n.shape),
                                                        of(nth<I>(n.children), slab)...);
        });
      } else {
        using map = slice_map<decltype(arrange<own>(start)), decltype(uniform_dims<own>(one{}))>;
        return index_map_node(map{arrange<own>(start), {}}, of_shape(n.shape), n);
      }
    }
  };

  const Task& work_;
  const sum_type& sum_;
  const Choose& choose_;
  index each_;  // the pairs of one output
  box whole_;
  box size_{};
};

struct slab_schedule {
  template <class Slabs>
  static index scratch_bytes(const Slabs& slabs, index most_items) {
    index most = 0;
    slabs.for_each_task(nullptr, [&]<class Schedule>(const Schedule&, const auto& part) {
      most = greater(most, detail::scratch_bytes<Schedule>(part, most_items));
    });
    return slabs.slab_bytes() + most;
  }

  template <class Slabs>
  static void describe(const Slabs& slabs, plan::step& step) {
    bool is_first = true;
    slabs.for_each_task(nullptr, [&](const auto& schedule, const auto& part) {
      if (std::exchange(is_first, false)) schedule.describe(part, step);
    });
    if (!step.tile.ends_with(" in slabs")) step.tile += " in slabs";
  }

  template <class Slabs, class Launch>
  static void for_each_launch(const Slabs& slabs, void* scratch, index most_items,
                              const Launch& launch) {
    void* const rest = bytes_on(scratch, slabs.slab_bytes());
    slabs.for_each_task(scratch, [&](const auto& schedule, const auto& part) {
      schedule.for_each_launch(part, rest, most_items, launch);
    });
  }
};

}  // namespace heddle::detail
