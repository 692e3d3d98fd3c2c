// Annotations: nodes that give their first child's value, and only say how to plan or to
// differentiate it. No launch sees one.
#pragma once

#include <heddle/core/node.hpp>

namespace heddle::detail {

enum class note : std::uint8_t {
  none,
  stopped,       // no gradient flows through it
  saved,         // the gradient flows to the second child, which is never evaluated
  materialized,  // it goes through workspace
  exact,         // all uses of the child see the same bits, however a compiler fuses arithmetic
};

template <note Note>
struct annotation {
  static constexpr kind what = kind::annotation;
  static constexpr note says = Note;

  bool operator==(const annotation&) const = default;
};

template <>
inline constexpr bool is_constant_in<annotation<note::stopped>, 0> = true;
template <>
inline constexpr bool is_constant_in<annotation<note::saved>, 0> = true;

template <note Note>
auto adjoint(annotation<Note>, auto, const auto& dy, const auto&...) {
  return dy;
}

template <note Note, class Node, class... Others>
auto annotated(const Node& x, const Others&... others) {
  return make_node<typename Node::operand_type>(annotation<Note>{}, x.shape, x, others...);
}

}  // namespace heddle::detail
