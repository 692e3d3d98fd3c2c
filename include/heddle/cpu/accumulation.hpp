// The readers of what `accumulate` stores.
#pragma once

#include <heddle/cpu/reader.hpp>
#include <heddle/nodes/accumulation.hpp>

namespace heddle::detail::on_cpu {

template <class Working, class Term, class Old>
lines<Working> accumulate_lines(const accumulation<Working>& by, const block& b, lines<Term> terms,
                                block_source<Old> olds, Working* out) {
  if (by.reads) {
    temporaries spare(b);
    const auto sum = [by](Term x, Old old) {
      return by.sum(convert<Working>(x), convert<Working>(old));
    };
    return apply_to_lines(b, sum, out, terms, olds.read(b, spare.take<Old>()));
  }
  if (by.alpha == 1) {
    copy_lines(b, convert_lines(b, terms, out), out);
    return {out, b.pitch()};
  }
  const auto product = [by](Term x) { return wrapping_product(convert<Working>(x), by.alpha); };
  return apply_to_lines(b, product, out, terms);
}

template <class Real, class Term, class Out>
lines<Out> accumulate_lines(const integer_accumulation<Real>& by, const block& b, lines<Term> terms,
                            block_source<Out> olds, Out* out) {
  temporaries spare(b);
  Out* const room = spare.take<Out>();
  if (!by.rounded.reads) fill_lines(b, Out{}, room);
  const auto sum = [by](Term x, Out old) {
    return by.whole ? by.exact(x, old) : by.inexact(x, old);
  };
  return apply_to_lines(b, sum, out, terms,
                        by.rounded.reads ? olds.read(b, room) : lines<Out>{room, b.pitch()});
}

template <class Node, class Scope>
  requires Node::policy_type::accumulates
struct block_reader<Node, Scope> {
  using value = typename Node::value_type;

  static lines<value> read(const void* self, const block& b, value* out) {
    const Node& n = *static_cast<const Node*>(self);
    temporaries spare(b);
    const auto terms = source_of<Scope>(nth<0>(n.children))
                           .read(b, spare.take<typename child_type<Node, 0>::value_type>());
    return accumulate_lines(n.policy, b, terms, source_of<Scope>(nth<1>(n.children)), out);
  }
};

}  // namespace heddle::detail::on_cpu
