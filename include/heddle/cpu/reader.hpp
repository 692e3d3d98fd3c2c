// A reader gives a node's values for a block. The one here serves any node that has a value at a
// point; its specialisations serve whole kinds of node with loops over lines.
#pragma once

#include <heddle/cpu/loops.hpp>
#include <heddle/cpu/parallel.hpp>
#include <heddle/nodes/leaf.hpp>

namespace heddle::detail::on_cpu {

/// A node without its type, so that what is done with its values is compiled only once.
template <class T>
struct block_source {
  const void* node;
  const char* letters;
  /// The block has no axis that the node lacks. The result lies in `out`, or outlasts the call.
  lines<T> (*reader)(const void* node, const block& b, T* out);

  /// The values for any block, with all of its elements even where they are equal.
  lines<T> read(const block& b, T* out) const {
    const block own = b.over(letters);
    lines<T> x = reader(node, own, out);
    if (own.count != b.count) {
      for (int k = 0; k < own.planes; ++k) {
        fill_lines({b.context, b.along, '\0', b.count, 1}, x.data[k * x.pitch],
                   out + (k * b.pitch()));
      }
      x = {out, b.pitch()};
    }
    return {x.data, own.planes == 1 ? 0 : x.pitch};
  }

  void read_into(const block& b, T* out) const { copy_lines(b, read(b, out), out); }

  /// For a node that does not treat all the block's planes alike.
  lines<T> read_plane_by_plane(const block& b, T* out) const {
    const moved_coordinate plane(b, b.across);
    for (int k = 0; k < b.planes; ++k) {
      plane.set(plane.original() + k);
      read_into({b.context, b.along, '\0', b.count, 1}, out + (k * b.pitch()));
    }
    return {out, b.pitch()};
  }
};

/// A source whose values are converted to `To`. This object must outlive it.
template <class To, class From>
struct converted_source {
  block_source<From> original;

  [[nodiscard]] block_source<To> source() const {
    if constexpr (std::is_same_v<To, From>) {
      return original;
    } else {
      return {this, original.letters, read};
    }
  }

  static lines<To> read(const void* self, const block& b, To* out) {
    temporaries spare(b);
    const auto& from = static_cast<const converted_source*>(self)->original;
    return convert_lines(b, from.read(b, spare.take<From>()), out);
  }
};

/// A shared value that a node above has bound. It `Varies` along the lines or is uniform.
template <int Key, class T, bool Varies>
struct block_binding {
  static constexpr int key = Key;

  static lines<T> values(const block& b) {
    const bound_value* found = b.context->bound;
    while (found->key != Key) found = found->outer;
    return {static_cast<const T*>(found->data), found->pitch};
  }

  /// As a point holds it, for the lanes from `first` on.
  static auto lanes([[maybe_unused]] const block& b, int plane, [[maybe_unused]] int first) {
    const lines<T> x = values(b);
    const T* const line = x.data + (plane * x.pitch);
    if constexpr (Varies) {
      pack<T, host_lanes> result{};
      if (b.count - first >= host_lanes) {
        std::memcpy(static_cast<void*>(&result), line + first, sizeof result);
      } else {
        std::memcpy(static_cast<void*>(&result), line + first, (b.count - first) * sizeof(T));
      }
      return result;
    } else {
      return *line;
    }
  }
};

/// What a reader knows at compile time. Lines lie along one of the axes `Lines`, as a rule the
/// first. `Looped` are the axes of the short reduction whose terms are being read.
template <class Lines, class Looped = axes<>, class... Bindings>
struct block_scope {
  using line_axes = Lines;
  using looped = Looped;
  static constexpr char along = letter_at<Lines, 0>;

  /// For a child that is read at other coordinates.
  using elsewhere = block_scope<Lines>;
  template <class Axes>
  using looping_over = block_scope<Lines, Axes, Bindings...>;
  template <int Key, class Node>
  using binding_also =
      block_scope<Lines, Looped,
                  block_binding<Key, typename Node::value_type, has<typename Node::names, along>>,
                  Bindings...>;
};

/// The point of a block's first element.
template <char... A>
auto first_point(axes<A...>, [[maybe_unused]] const block& b) {
  return make_point<index>(put<A>(b.at(A))...);
}

/// Evaluates the node and all beneath it in packs of lanes. The lines must lie along `Along`.
template <class Node, class Scope>
struct pack_reader;

template <class Node, char Along, class... Bindings>
struct pack_reader<Node, block_scope<axis<Along>, axes<>, Bindings...>> {
  using value = typename Node::value_type;

  [[gnu::flatten]] static lines<value> read(const void* node, const block& given,
                                            value* __restrict out) {
    const block b = given;
    const moved_coordinate plane(b, b.across);
    const index first = b.at(Along);
    for (int k = 0; k < b.planes; ++k) {
      plane.set(plane.original() + k);
      const auto row = first_point(without<typename Node::names, axis<Along>>{}, b);
      value* const line = out + (k * b.pitch());
      for (int i = 0; i < b.count; i += host_lanes) {
        const int live = lesser(b.count - i, host_lanes);
        const auto x = evaluate(
            *static_cast<const Node*>(node),
            with(row, put<Along>(ramp<index, host_lanes>{first + i}),
                 put<live_key>(mask<host_lanes>{mask<host_lanes>::below(live)}),
                 put<style_key>(host_access{}), put<Bindings::key>(Bindings::lanes(b, k, i))...));
        if (live == host_lanes) {
          for (int j = 0; j < host_lanes; ++j) line[i + j] = lane(x, j);
        } else {
          for (int j = 0; j < live; ++j) line[i + j] = lane(x, j);
        }
      }
    }
    return {out, b.pitch()};
  }
};

/// Whether a tree reads the value under this key.
template <int Key, class Node>
inline constexpr bool reads_key = false;
template <int Key, class Policy, class Value, class Shape, class... Children>
inline constexpr bool reads_key<Key, node<Policy, Value, Shape, Children...>> =
    std::is_same_v<Policy, known<Key>> || (reads_key<Key, Children> || ...);

/// `Scope` with only the bindings that a tree reads, and of equal keys the innermost, after `Kept`.
template <class Node, class Scope, class Kept = block_scope<axis<Scope::along>>>
struct needed_scope : std::type_identity<Kept> {};
template <class Node, class Lines, class Looped, class First, class... Rest, class Along,
          class... Kept>
struct needed_scope<Node, block_scope<Lines, Looped, First, Rest...>,
                    block_scope<Along, axes<>, Kept...>>
    : needed_scope<
          Node, block_scope<Lines, Looped, Rest...>,
          std::conditional_t<reads_key<First::key, Node> && ((First::key != Kept::key) && ...),
                             block_scope<Along, axes<>, Kept..., First>,
                             block_scope<Along, axes<>, Kept...>>> {};

/// A specialisation has `read`, as `block_source` calls it.
template <class Node, class Scope>
struct block_reader : pack_reader<Node, typename needed_scope<Node, Scope>::type> {
  static constexpr bool needs_usual_axis = true;
};

template <class Scope, class Node>
block_source<typename Node::value_type> source_of(const Node& n) {
  return {&n, Node::names::letters, block_reader<Node, Scope>::read};
}

/// Whether the lines of a tree's blocks may lie along `A` too.
template <char A, class Node, class Scope>
inline constexpr bool reads_along = true;
template <char A, class Policy, class Value, class Shape, class... Children, class Scope>
  requires has<typename Shape::names, A>
inline constexpr bool reads_along<A, node<Policy, Value, Shape, Children...>, Scope> = !requires {
  requires block_reader<node<Policy, Value, Shape, Children...>, Scope>::needs_usual_axis;
} && (reads_along<A, Children, Scope> && ...);

}  // namespace heddle::detail::on_cpu
