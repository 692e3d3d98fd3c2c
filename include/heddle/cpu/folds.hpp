// The readers of short reductions, and of those of all the taps of a window, such as pools. The
// latter fold the rows first, and then along them.
#pragma once

#include <heddle/cpu/window.hpp>
#include <heddle/nodes/index_map.hpp>

namespace heddle::detail::on_cpu {

/// What a reduction of `Terms` keeps its totals in. An extreme of integers needs no more bits than
/// they have, nor a sum of few narrow ones more than 32. A long floating sum must not drift.
template <class Node, class Extents = decltype(Node::policy_type::extents)>
consteval auto folded_in() {
  using term = typename child_type<Node, 0>::value_type;
  using total = total_type<Node>;
  constexpr bool sums = std::is_base_of_v<summing, typename Node::policy_type::operation>;
  constexpr index terms = static_stride<Extents>(-1);
  constexpr index most_narrow_terms = 1 << 15;
  if constexpr (floating<total>) {
    return std::conditional_t<sums && Node::what == kind::reduction, double, total>{};
  } else if constexpr (!sums && std::is_same_v<term, typename Node::value_type>) {
    return term{};
  } else if constexpr (sums && sizeof(term) <= 2 && terms != dynamic && terms < most_narrow_terms) {
    return std::int32_t{};
  } else {
    return total{};
  }
}

/// Folds the terms at all coordinates of these axes into the totals.
template <class Operation, class Total, class T>
// NOLINTNEXTLINE(misc-no-recursion): once for each axis
void fold_terms(const block& b, block_source<T> terms, const char* letters, const index* extents,
                Total* totals) {
  if (*letters == '\0') {
    temporaries spare(b);
    return fold_lines<Operation>(b, terms.read(b, spare.take<T>()), totals);
  }
  const moved_coordinate term(b, *letters);
  for (index i = 0; i < *extents; ++i) {
    term.set(i);
    fold_terms<Operation>(b, terms, letters + 1, extents + 1, totals);
  }
}

template <class Operation, class Total, class T>
class window_folds {
 public:
  window_folds(Operation, const block& b, Total* out)
      : block_(b), out_(out), spare_(b), columns_(spare_.take<Total>()) {
    fill_lines(b, Operation::template neutral<Total>(), out);
  }

  void add(lines<T> row, index, const window_run& run) {
    const block inputs = block_.with_count(run.places + ((run.taps - 1) * run.gap));
    if (std::exchange(has_rows_, true)) return fold_lines<Operation>(inputs, row, columns_);
    copy_lines(inputs, convert_lines(inputs, row, columns_), columns_);
  }

  void end_rows(const window_run& run) {
    for (index s = 0; s < run.taps; ++s)
      fold_lines<Operation>(block_, lines<Total>{columns_ + (s * run.gap), block_.pitch()}, out_);
    has_rows_ = false;
  }

  void finish() {}

 private:
  block block_;
  Total* out_;
  temporaries spare_;
  Total* columns_;
  bool has_rows_ = false;
};

/// A strict sum is left out, since it must keep the order of its terms.
template <class Node>
inline constexpr bool folds_window = false;
template <class Operation, class Extents, class Value, class Shape, is_window Terms, class... Rest>
inline constexpr bool
    folds_window<node<reduction<Operation, Extents>, Value, Shape, Terms, Rest...>> =
        std::is_same_v<common<tap_axes, typename Extents::names>,
                       common<tap_axes, taps_for<typename Terms::policy_type::sets>>> &&
        has_all<tap_axes, typename Extents::names> && !requires { typename Operation::loose; };

template <class Operation, class Extents, class Value, class Shape, class... Children, class Scope>
struct block_reader<node<reduction<Operation, Extents>, Value, Shape, Children...>, Scope> {
  using value = strong<Value>;
  using node_type = node<reduction<Operation, Extents>, Value, Shape, Children...>;
  using total = decltype(folded_in<node_type>());
  using term = typename child_type<node_type, 0>::value_type;

  static lines<value> read(const void* self, const block& b, value* out) {
    const auto& n = *static_cast<const node_type*>(self);
    const auto& terms = nth<0>(n.children);
    temporaries spare(b);
    auto* const totals = room_for<total>(spare, out);
    if constexpr (folds_window<node_type>) {
      const auto& image = nth<0>(terms.children);
      const block_window window(b, terms.policy.window, image.shape,
                                typename decltype(terms.policy.window)::names{});
      if (window.crosses_planes) return source_of<Scope>(n).read_plane_by_plane(b, out);
      window_walk<window_folds<Operation, total, term>, Operation, term, total>{
          self, source_of<typename Scope::elsewhere>(image), fill_as<term>(terms.policy.outside),
          window, Operation{}}
          .read(b, totals);
    } else {
      fill_lines(b, Operation::template neutral<total>(), totals);
      using inner = typename Scope::template looping_over<typename Extents::names>;
      const index outer = std::exchange(b.context->reduction, ++b.context->reductions);
      fold_terms<Operation>(b, source_of<inner>(terms), Extents::names::letters,
                            n.policy.extents.values, totals);
      b.context->reduction = outer;
    }
    return convert_lines(b, lines<total>{totals, b.pitch()}, out);
  }
};

}  // namespace heddle::detail::on_cpu
