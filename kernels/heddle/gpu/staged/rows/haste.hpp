// Which steps of a pass that only folds are evaluated in haste; see gpu/tile/haste.hpp. A sum keeps
// a NaN, so a thread tests its totals once, and only then makes the pass again with the guards.
#pragma once

#include <heddle/gpu/staged/rows/program.hpp>
#include <heddle/gpu/tile/haste.hpp>

namespace heddle::detail {

/// The steps whose NaN a tree in haste passes on.
template <class Node>
constexpr step_set nans_passed_by() {
  using policy = typename Node::policy_type;
  if constexpr (Node::arity == 0) {
    return floating<typename Node::value_type> ? reads_of<Node> : 0;
  } else if constexpr (is_sharing<Node>) {
    return nans_passed_by<child_type<Node, 1>>() |
           (passes_nan_of<policy::key, child_type<Node, 1>> ? nans_passed_by<child_type<Node, 0>>()
                                                            : 0);
  } else if constexpr (passes_nan<policy>) {
    return with_ordinals<Node::arity>(
        []<int... I>(ordinal<I>...) { return (nans_passed_by<child_type<Node, I>>() | ...); });
  } else {
    return 0;
  }
}

template <class Step>
concept keeps_nan =
    Step::role == row_role::fold && !is_shifted_step<Step> && floating<typename Step::total> &&
    std::is_same_v<typename Step::operation, summing>;

/// The steps that a pass with these goals evaluates in haste: none, if none has a guard to drop.
template <class Program, std::size_t... S, class... Steps>
constexpr step_set find_hasty_steps(step_set goals,
                                    const members<std::index_sequence<S...>, Steps...>*) {
  if ((goals & ~Program::passes.folds) != 0) return 0;
  step_set found = goals & ((keeps_nan<Steps> ? step_of<S> : 0) | ...);
  const step_set passed[] = {nans_passed_by<typename Steps::tree_type>()...};
  for (int i = Program::step_count - 1; i >= 0; --i)
    found |= (found & step_bit(i)) != 0 ? passed[i] & Program::passes.elements : 0;
  return (found & ((is_hastened<typename Steps::tree_type> ? step_of<S> : 0) | ...)) != 0 ? found
                                                                                          : 0;
}

template <class Program, int Pass>
inline constexpr step_set hasty_steps = find_hasty_steps<Program>(
    Program::passes.goals[Pass], static_cast<const typename Program::step_types*>(nullptr));

}  // namespace heddle::detail
