// Saves a pass over the row. Derived gradients end in sums such as that of `a + k * d`, where `k`
// is a value for the row that only the pass before gives. The sums of `a` and of `d` need not wait
// for it. A user's own factors stay where they are, since they may keep a sum from overflowing.
#pragma once

#include <heddle/gpu/staged/rows/program.hpp>
#include <heddle/nodes/product.hpp>

namespace heddle::detail {

/// `Total` gives the sum of a tree from steps that sum each of the `Parts`.
template <class Parts, class Total>
struct distribution {
  static constexpr int count = Parts::count;

  Parts parts;
  Total total;
};

template <class Parts, class Total>
distribution<Parts, Total> distribution_of(const Parts& parts, const Total& total) {
  return {parts, total};
}

template <class Node>
inline constexpr int step_read_by = std::countr_zero(reads_of<Node>);

/// A tree for a task that has so many more steps before the step `First`.
template <int First, int Added, class Node>
auto renumbered(const Node& n) {
  if constexpr ((reads_of<Node> & (step_of<most_row_steps> - step_of<First>)) == 0) {
    return n;
  } else if constexpr (Node::arity == 0) {
    return make_node<typename Node::operand_type>(row_value<step_read_by<Node> + Added, false>{},
                                                  n.shape);
  } else {
    return with_children(n,
                         [](auto, const auto& child) { return renumbered<First, Added>(child); });
  }
}

/// A tree with `value` where it uses what is known under `Key`.
template <int Key, class Node, class Value>
auto with_known(const Node& n, const Value& value) {
  if constexpr (std::is_same_v<typename Node::policy_type, known<Key>>) {
    return value;
  } else if constexpr (!has_known<Node>) {
    return n;
  } else {
    return with_children(n, [&]<int I>(ordinal<I>, const auto& child) {
      if constexpr (I == 1 && std::is_same_v<typename Node::policy_type, sharing<Key>>) {
        return child;
      } else {
        return with_known<Key>(child, value);
      }
    });
  }
}

/// Distributes the sum in the step `S`, so that its parts read none of the steps `Late`.
template <class Task, int S, step_set Late>
class sum_distributor {
  using step = nth_type<S, typename Task::step_types>;
  using fold = anchor_type<typename step::task_type>;
  using value = typename fold::value_type;

 public:
  explicit sum_distributor(const Task& work)
      : work_(work),
        own_(nth<S>(work.steps)),
        fold_(anchor_of(static_cast<const typename step::task_type&>(own_))) {}

  /// The task with a step for each part just before `S`, or `void`.
  [[nodiscard]] auto task() const {
    using found = decltype(of<S>(nth<0>(fold_.children)));
    if constexpr (!std::is_void_v<found> &&
                  std::is_same_v<typename fold::policy_type::operation, summing>) {
      if constexpr (Task::step_types::count + found::count <= most_row_steps) {
        const found sum = of<S>(nth<0>(fold_.children));
        const auto steps = with_ordinals<Task::step_types::count + found::count>(
            [&]<int... I>(ordinal<I>...) { return tuple_of(step_at<I>(sum)...); });
        return row_task<typename Task::domain, typename Task::folded, typename Task::segment,
                        Task::inner, typename Task::source_types,
                        std::remove_const_t<decltype(steps)>>{work_.sources, steps};
      }
    }
  }

 private:
  template <class Node>
  static constexpr bool is_factor =
      !has_any<typename given_type<Node>::names, typename Task::folded> && !has_known<Node>;

  template <class Policy, class... Children>
  [[nodiscard]] auto for_row(const Policy& policy, const Children&... children) const {
    return make_node<typename fold::operand_type>(policy, fold_.shape, children...);
  }

  /// Its first part is the step `First`.
  template <int First, class Node>
  [[nodiscard]] auto of(const Node& n) const {
    using own = typename Node::value_type;
    if constexpr ((reads_of<Node> & Late) == 0 && floating<own>) {
      return distribution_of(tuple_of(n), for_row(row_value<First, false>{}));
    } else if constexpr (!floating<own> || !std::is_same_v<own, value>) {
      return;
    } else if constexpr (Node::arity == 0) {
      if constexpr (nth_type<step_read_by<Node>, typename Task::step_types>::role ==
                    row_role::element)
        return of<First>(nth<step_read_by<Node>>(work_.steps).tree);
    } else if constexpr (std::is_same_v<typename Node::policy_type, reshaping>) {
      return of<First>(nth<0>(n.children));
    } else if constexpr (is_sharing<Node>) {
      return of_sharing<First>(n);
    } else if constexpr (means<Node, meaning::sum> || means<Node, meaning::difference>) {
      return of_both<First>(n);
    } else if constexpr (means<Node, meaning::negation>) {
      return of_operand<First, 0>(n);
    } else if constexpr (means<Node, meaning::times_slope> || means<Node, meaning::over_slope>) {
      if constexpr (is_factor<child_type<Node, 1>>) {
        return of_operand<First, 0>(n);
      } else if constexpr (means<Node, meaning::times_slope> && is_factor<child_type<Node, 0>>) {
        return of_operand<First, 1>(n);
      }
    }
  }

  template <int First, int I, class Node>
  [[nodiscard]] auto of_operand(const Node& n) const {
    if constexpr (!std::is_void_v<decltype(of<First>(nth<I>(n.children)))>) {
      const auto found = of<First>(nth<I>(n.children));
      return distribution_of(
          found.parts, with_ordinals<Node::arity>([&]<int... J>(ordinal<J>...) {
            return for_row(
                n.policy, nth<int{J == I}>(tuple_of(as_given(nth<J>(n.children)), found.total))...);
          }));
    }
  }

  template <int First, class Node>
  [[nodiscard]] auto of_both(const Node& n) const {
    using first = decltype(of<First>(nth<0>(n.children)));
    if constexpr (!std::is_void_v<first>) {
      if constexpr (!std::is_void_v<decltype(of<First + first::count>(nth<1>(n.children)))>) {
        const auto a = of<First>(nth<0>(n.children));
        const auto b = of<First + first::count>(nth<1>(n.children));
        const auto parts = [&]<std::size_t... I, std::size_t... J>(std::index_sequence<I...>,
                                                                   std::index_sequence<J...>) {
          return tuple_of(nth<I>(a.parts)..., nth<J>(b.parts)...);
        }(std::make_index_sequence<first::count>{}, std::make_index_sequence<decltype(b)::count>{});
        return distribution_of(parts, for_row(n.policy, a.total, b.total));
      }
    }
  }

  /// A shared value for the row is put where it is used. Any other stays with each part.
  template <int First, class Node>
  [[nodiscard]] auto of_sharing(const Node& n) const {
    const auto& shared = nth<0>(n.children);
    if constexpr (is_factor<child_type<Node, 0>>) {
      return of<First>(with_known<Node::policy_type::key>(nth<1>(n.children), shared));
    } else if constexpr ((reads_of<child_type<Node, 0>> & Late) == 0 &&
                         !std::is_void_v<decltype(of<First>(nth<1>(n.children)))>) {
      const auto found = of<First>(nth<1>(n.children));
      return distribution_of(
          with_ordinals<decltype(found)::count>([&]<int... I>(ordinal<I>...) {
            return tuple_of(make_node<typename nth_type<I, decltype(found.parts)>::operand_type>(
                n.policy, n.shape, shared, nth<I>(found.parts))...);
          }),
          found.total);
    }
  }

  template <row_role Role, bool Stored, class Out, class Tree>
  static auto step_of_tree(const Out& out, const Tree& tree) {
    return row_step<decltype(make_task(out, tree)), Role, Stored>{make_task(out, tree)};
  }

  /// The first of the parts that has the same values as this one.
  template <int I, class Parts>
  static constexpr int first_alike = with_ordinals<I>([]<int... J>(ordinal<J>...) {
    using part = nth_type<I, Parts>;
    return std::min(
        {I, (std::is_same_v<nth_type<J, Parts>, part> && is_told_by_type<part> ? J : I)...});
  });

  template <int I, class Parts, class Total>
  [[nodiscard]] auto step_at([[maybe_unused]] const distribution<Parts, Total>& sum) const {
    constexpr int added = Parts::count;
    if constexpr (I < S) {
      return nth<I>(work_.steps);
    } else if constexpr (I > S + added) {
      using old = nth_type<I - added, typename Task::step_types>;
      const old& later = nth<I - added>(work_.steps);
      return step_of_tree<old::role, old::stored>(later.out, renumbered<S, added>(later.tree));
    } else if constexpr (I == S + added) {
      return step_of_tree<row_role::row, step::stored>(
          own_.out, with_part<anchor_path>(own_.tree, sum.total));
    } else if constexpr (constexpr int first = first_alike<I - S, Parts>; first < I - S) {
      return step_of_tree<row_role::row, false>(own_.out, for_row(row_value<S + first, false>{}));
    } else {
      const auto terms = reshaped(nth<0>(fold_.children).shape, nth<I - S>(sum.parts));
      return step_of_tree<row_role::fold, false>(own_.out, for_row(fold_.policy, terms));
    }
  }

  const Task& work_;
  const step& own_;
  const fold& fold_;
};

/// The task with all of these folds distributed, or `void`. The last comes first, so that the
/// others keep their numbers.
template <step_set Folds, step_set Late, class Task>
auto with_distributed(const Task& work) {
  if constexpr (Folds == 0) {
    return work;
  } else {
    constexpr int last = static_cast<int>(std::bit_width(Folds)) - 1;
    const sum_distributor<Task, last, Late> distributor(work);
    if constexpr (!std::is_void_v<decltype(distributor.task())>)
      return with_distributed<Folds & ~step_of<last>, Late>(distributor.task());
  }
}

/// The values that the last pass with folds is the first to know, and the elements made of them.
constexpr step_set late_steps(const row_passes& passes) {
  step_set late = passes.settled[passes.last - 1];
  for (int i = 0; i < passes.step_count; ++i) {
    if (passes.steps[i].role == row_role::element && (passes.steps[i].reads & late) != 0)
      late |= step_bit(i);
  }
  return late;
}

/// The folds that wait for those.
constexpr step_set late_folds(const row_passes& passes) {
  step_set found = 0;
  for (int i = 0; i < passes.step_count; ++i)
    found |= (passes.steps[i].reads & late_steps(passes)) != 0 ? step_bit(i) : 0;
  return found & passes.folds;
}

/// The task with one pass fewer, or `void`. The passes over a held row share what they compute, and
/// would gain nothing.
template <class Task>
auto without_last_folds([[maybe_unused]] const Task& work) {
  using program = row_program<Task>;
  constexpr int last = program::shifted_passes.last;
  if constexpr (last > 1 && program::held.packs == 0) {
    return with_distributed<late_folds(program::shifted_passes),
                            late_steps(program::shifted_passes)>(work);
  }
}

template <class Task>
inline constexpr bool fits_parameters = sizeof(Task) <= most_joined_bytes;
template <>
inline constexpr bool fits_parameters<void> = false;

template <class Task>
auto with_fewer_passes(const Task& work) {
  using shorter = decltype(without_last_folds(work));
  if constexpr (fits_parameters<shorter>) {
    return without_last_folds(work);
  } else {
    return work;
  }
}

}  // namespace heddle::detail
