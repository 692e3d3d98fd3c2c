// `reader`: an expression as a value that your own kernel or loop reads, one element at a time.
#pragma once

#include <heddle/core/box.hpp>
#include <heddle/cpu/executor.hpp>
#include <heddle/run/accept.hpp>

namespace heddle {
namespace detail {

struct reader_access {
  /// `f(pointer)` for each view with elements that a reader reads.
  template <class Reader, class F>
  static void for_each_operand(const Reader& source, const F& f) {
    for_each_node(source.tree_, [&](const auto& n) { visit(n, f); });
  }

 private:
  template <class Node, class F>
  static void visit([[maybe_unused]] const Node& n, [[maybe_unused]] const F& f) {
    if constexpr (in_memory<Node>) {
      if (!is_empty(n.shape)) f(n.policy.data);
    }
  }
};

namespace exposed {

template <class HiddenTree, class HiddenShape>
class reader {
  using tree_type = typename HiddenTree::type;
  using shape_type = typename HiddenShape::type;
  using names = typename shape_type::names;
  static constexpr int rank = shape_type::rank;
  using coordinates = pack<index, greater(rank, 1)>;

 public:
  using value_type = typename tree_type::value_type;

  reader(const tree_type& tree, const shape_type& extents)
      : tree_(tree), shape_(extents), size_(element_count("reader", extents)) {
    if (size_ <= INT32_MAX) box_ = box_of(extents);
  }

  /// The number of elements.
  [[nodiscard]] HEDDLE_DETAIL_INLINE std::int64_t size() const { return size_; }

  /// The extent of the axis in this place of the layout.
  [[nodiscard]] HEDDLE_DETAIL_INLINE std::int64_t extent(int place) const {
    return shape_.values[place];
  }

  /// The element at these coordinates, in layout order. They are not checked.
  template <integer... Coordinates>
  HEDDLE_DETAIL_INLINE value_type operator()(Coordinates... place) const {
    static_assert(sizeof...(Coordinates) == rank,
                  "heddle: a reader takes one coordinate for each of its axes");
    return read({{static_cast<index>(place)...}});
  }

  /// The element with this number, counted with the last axis fastest.
  HEDDLE_DETAIL_INLINE value_type operator[](std::int64_t number) const {
    coordinates place{};
    if (size_ <= INT32_MAX) {
      const auto digits = box_.decode(static_cast<int>(number));
      HEDDLE_DETAIL_UNROLL
      for (int i = 0; i < rank; ++i) place.values[i] = digits.values[i];
    } else {
      HEDDLE_DETAIL_UNROLL
      for (int i = rank - 1; i >= 0; --i) {
        place.values[i] = number % shape_.values[i];
        number /= shape_.values[i];
      }
    }
    return read(place);
  }

 private:
  friend struct detail::reader_access;

  [[nodiscard]] HEDDLE_DETAIL_INLINE value_type read(const coordinates& place) const {
    return evaluate(tree_, point_at(names{}, place));
  }

  tree_type tree_;
  shape_type shape_;
  index size_;
  numbered_box<rank> box_;
};

}  // namespace exposed

template <class Tree, class Shape>
exposed::reader<hidden<Tree>, hidden<Shape>> make_reader(const Tree& tree, const Shape& extents) {
  return {tree, extents};
}

}  // namespace detail

/// A small, trivially copyable object that computes any element of `x` when it is asked, on the
/// host or on the device, wherever the operands are. `x` must need no launch of its own: it has no
/// convolution, long sum, scatter or `materialize`.
template <detail::shaped X>
auto reader(X&& x) {
  using namespace detail;
  static_assert(report_mistake<X>);
  const auto& e = as_expression(std::forward<X>(x));
  using value = typename decltype(e.root)::value_type;
  const auto nowhere = packed_view("reader", static_cast<value*>(nullptr), e.root.shape);
  const auto source = make_program<cpu>(make_statement("reader", nowhere, e));
  using whole = std::remove_const_t<decltype(source)>;
  using first = typename step_task<whole, 0>::type;
  constexpr bool is_pointwise =
      whole::graph.step_count == 1 && !has_anchor<typename first::tree_type>;
  static_assert(is_pointwise,
                "heddle::reader: the expression needs a launch of its own; eval it first");
  if constexpr (is_pointwise) {
    const lowering values{source.planned(), {}};
    return make_reader(values.task_at<first>(whole::graph.steps[0], &nowhere).tree, e.root.shape);
  } else {
    return make_reader(memory_node(nowhere), e.root.shape);
  }
}

}  // namespace heddle
