// The readers of leaves, of elementwise nodes and of shared values.
#pragma once

#include <heddle/cpu/memory.hpp>
#include <heddle/cpu/reader.hpp>
#include <heddle/nodes/elementwise.hpp>

namespace heddle::detail::on_cpu {

template <class T, class Strides, class Value, class Shape, class Scope>
struct block_reader<node<memory<T, Strides>, Value, Shape>, Scope> {
  static lines<T> read(const void* self, const block& b, T* out) {
    const auto& view = static_cast<const node<memory<T, Strides>, Value, Shape>*>(self)->policy;
    return load_block(b, view.data, {b, Strides::names::letters, view.strides.values}, out);
  }
};

template <char A, class Value, class Shape, class Scope>
struct block_reader<node<coordinate<A>, Value, Shape>, Scope> {
  using value = strong<Value>;

  static lines<value> read(const void*, const block& b, value* __restrict out) {
    using number = std::conditional_t<std::is_same_v<value, int>, unsigned, index>;
    const int count = b.count;
    for (int k = 0; k < b.planes; ++k) {
      const auto first = static_cast<number>(b.at(A) + k);
      value* const line = out + (k * b.pitch());
      for (int i = 0; i < count; ++i) line[i] = static_cast<value>(first + i);
    }
    return {out, b.pitch()};
  }
};

template <int Key, class Value, class Shape, class Scope>
struct block_reader<node<known<Key>, Value, Shape>, Scope> {
  static lines<strong<Value>> read(const void*, const block& b, strong<Value>*) {
    return block_binding<Key, strong<Value>, true>::values(b);
  }
};

/// The values of `body`, which finds those of `shared` under the key.
template <class T, class Shared>
lines<T> read_sharing(const block& b, int key, lines<Shared> shared, block_source<T> body, T* out) {
  const bound_value value{key, shared.data, shared.pitch, b.context->bound};
  b.context->bound = &value;
  const lines<T> result = body.read(b, out);
  b.context->bound = value.outer;
  return result;
}

template <int Key, class Value, class Shape, class Shared, class Body, class Scope>
struct block_reader<node<sharing<Key>, Value, Shape, Shared, Body>, Scope> {
  using value = strong<Value>;

  static lines<value> read(const void* self, const block& b, value* out) {
    const auto& n = *static_cast<const node<sharing<Key>, Value, Shape, Shared, Body>*>(self);
    temporaries spare(b);
    auto* const room = spare.take<typename Shared::value_type>();
    const auto shared =
        source_of<Scope>(nth<0>(n.children)).read(b.over(Shared::names::letters), room);
    using inner = typename Scope::template binding_also<Key, Shared>;
    const auto result = read_sharing(b, Key, shared, source_of<inner>(nth<1>(n.children)), out);
    if (result.data != static_cast<const void*>(room)) return result;
    copy_lines(b, result, out);
    return {out, b.pitch()};
  }
};

template <class Value, class Shape, class Child, class Scope>
struct block_reader<node<reshaping, Value, Shape, Child>, Scope> {
  static lines<strong<Value>> read(const void* self, const block& b, strong<Value>* out) {
    const auto& n = *static_cast<const node<reshaping, Value, Shape, Child>*>(self);
    return source_of<Scope>(nth<0>(n.children)).read(b, out);
  }
};

template <class T>
uniform_lines<T> read_uniform(block_source<T> source, const block& b) {
  temporaries spare(b);
  const lines<T> x = source.read(b.with_count(1), spare.take<T>());
  uniform_lines<T> result{};
  for (int k = 0; k < b.planes; ++k) result.values[k] = x.data[k * x.pitch];
  return result;
}

/// The values of a node that is the same for all terms of the current short reduction.
template <class T>
lines<T> read_once(block_source<T> source, const block& b) {
  memo& m = b.context->memo_for(source.node, memo::topic::values);
  const block own = b.over(source.letters);
  T* const kept = m.parts[0].with_room<T>(own.planes * b.pitch());
  if (std::exchange(m.size, b.context->reduction) != b.context->reduction)
    source.read_into({b.context, b.along, own.across, b.count, own.planes}, kept);
  return {kept, own.planes == 1 ? 0 : b.pitch()};
}

/// A child's values as an operand of `apply_to_lines`, for a parent with these axes.
template <class Scope, class Parent, class Node>
auto operand_lines(const Node& n, [[maybe_unused]] const block& b,
                   [[maybe_unused]] temporaries& spare) {
  using value = typename Node::value_type;
  using looped = typename Scope::looped;
  if constexpr (is_number<Node>) {
    const value x = n.policy.held.value;
    return uniform_lines<value>{{x, x, x, x}};
  } else if constexpr (!has_any<typename Node::names, typename Scope::line_axes>) {
    return read_uniform(source_of<Scope>(n), b);
  } else if constexpr (has_any<Parent, looped> && !has_any<typename Node::names, looped> &&
                       !is_known<typename Node::policy_type>) {
    return read_once(source_of<Scope>(n), b);
  } else {
    return source_of<Scope>(n).read(b, spare.take<value>());
  }
}

template <class Function, class Value, class Shape, class... Children, class Scope>
struct block_reader<node<elementwise<Function>, Value, Shape, Children...>, Scope> {
  using value = strong<Value>;
  using node_type = node<elementwise<Function>, Value, Shape, Children...>;

  template <std::size_t... I>
  static lines<value> apply(const void* self, const block& b, value* out) {
    const auto& n = *static_cast<const node_type*>(self);
    temporaries spare(b);
    return apply_to_lines(
        b, n.policy.function, out,
        operand_lines<Scope, typename Shape::names>(nth<I>(n.children), b, spare)...);
  }

  template <std::size_t... I>
  static consteval auto applying(std::index_sequence<I...>) {
    return &apply<I...>;
  }

  /// With `auto`, a mere question about this class would compile it, in whatever scope.
  static constexpr decltype(block_source<value>::reader) read =
      applying(std::index_sequence_for<Children...>{});
};

template <class Function, class Value, class Shape, class... Children, class Scope>
struct block_reader<node<of_one_operand<elementwise<Function>>, Value, Shape, Children...>, Scope> {
  using node_type = node<of_one_operand<elementwise<Function>>, Value, Shape, Children...>;

  static lines<strong<Value>> read(const void* self, const block& b, strong<Value>* out) {
    const auto& n = *static_cast<const node_type*>(self);
    temporaries spare(b);
    const auto x = operand_lines<Scope, typename Shape::names>(nth<0>(n.children), b, spare);
    return apply_to_lines(b, n.policy.function, out, x, x);
  }
};

}  // namespace heddle::detail::on_cpu
