// The reader of an index map that moves each axis on its own, such as `pad`, `flip` or a nearest
// `resize`. It works out a line's sources once for all rows, and finds the stretches among them.
#pragma once

#include <heddle/cpu/reader.hpp>
#include <heddle/geometry/anchor.hpp>
#include <heddle/nodes/elementwise.hpp>
#include <heddle/nodes/index_map.hpp>

namespace heddle::detail::on_cpu {

/// The source of a coordinate along an axis that the map sets, or -1 if that is outside.
using source_function = index (*)(const void* node, char letter, index coordinate);

/// Neighbouring outputs that are read together.
struct moved_stretch {
  enum class form : std::uint8_t { outside, in_order, picked };

  form how;
  int first, count;
  index first_input;
  int inputs;
};

/// Fewer neighbours than this are not worth a read of their own.
inline constexpr int least_stretch = 32;

/// The stretch of a line's sources that starts at `first`.
inline moved_stretch stretch_from(const index* sources, int first, int count, index most_inputs) {
  using enum moved_stretch::form;
  const auto ordered = [&](int from, int most) {
    int length = 1;
    while (length < most && sources[from + length] == sources[from] + length) ++length;
    return length;
  };
  int end = first + 1;
  if (sources[first] < 0) {
    while (end < count && sources[end] < 0) ++end;
    return {outside, first, end - first, 0, 0};
  }
  if (const int length = ordered(first, count - first);
      length >= lesser(least_stretch, count - first))
    return {in_order, first, length, sources[first], length};
  index low = sources[first];
  index high = low;
  for (; end < count && sources[end] >= 0; ++end) {
    const index next = sources[end];
    if (next < low - least_stretch || next > high + least_stretch ||
        greater(high, next) - lesser(low, next) >= most_inputs ||
        ordered(end, lesser(least_stretch, count - end)) == least_stretch)
      break;
    low = lesser(low, next);
    high = greater(high, next);
  }
  return {picked, first, end - first, low, static_cast<int>(high - low + 1)};
}

/// The stretches of a block's lines, and for each output its place among its stretch's inputs.
inline const memo& stretches_of(const block& b, const void* node, source_function source) {
  const index first = b.at(b.along);
  memo& m = b.context->memo_for(node, memo::topic::columns, first, b.count);
  if (m.size >= 0) return m;
  auto* const places = m.parts[1].with_room<index>(b.count);
  for (int i = 0; i < b.count; ++i) places[i] = source(node, b.along, first + i);
  m.size = 0;
  for (int i = 0; i < b.count; ++m.size) {
    const moved_stretch part = stretch_from(places, i, b.count, b.pitch());
    m.parts[0].with_room<moved_stretch>(m.size + 1)[m.size] = part;
    for (; i < part.first + part.count; ++i) places[i] -= part.first_input;
  }
  return m;
}

/// The elements at these places of each line.
template <class T>
[[gnu::noinline]] void pick_elements(block b, lines<T> x, const index* places, T* __restrict out) {
  const index pitch = b.pitch();
  for (index k = 0; k < b.planes; ++k) {
    const T* const line = x.data + (k * x.pitch);
    for (index i = 0; i < b.count; ++i) out[(k * pitch) + i] = line[places[i]];
  }
}

template <class T>
struct moving_source {
  block_source<T> self;
  block_source<T> child;
  source_function source;
  T fill;

  /// `letters` are the axes that are still to be moved, of those that the map sets.
  // NOLINTNEXTLINE(misc-no-recursion): once for each axis
  lines<T> read(const block& b, const char* letters, bool moves_lines, T* out) const {
    const char letter = *letters;
    if (letter == '\0') return moves_lines ? read_stretches(b, out) : child.read(b, out);
    if (letter == b.along) return read(b, letters + 1, true, out);
    const moved_coordinate place(b, letter);
    place.set(source(self.node, letter, place.original()));
    if (b.at(letter) >= 0) return read(b, letters + 1, moves_lines, out);
    fill_lines(b, fill, out);
    return {out, b.pitch()};
  }

  lines<T> read_stretches(const block& b, T* out) const {
    const memo& m = stretches_of(b, self.node, source);
    const moved_coordinate column(b, b.along);
    for (index i = 0; i < m.size; ++i) {
      const moved_stretch& part = m.parts[0].as<moved_stretch>()[i];
      const block own = b.with_count(part.count);
      column.set(part.first_input);
      if (part.how == moved_stretch::form::outside) {
        fill_lines(own, fill, out + part.first);
      } else if (part.how == moved_stretch::form::picked) {
        temporaries spare(b);
        pick_elements(own, child.read(b.with_count(part.inputs), spare.take<T>()),
                      m.parts[1].as<index>() + part.first, out + part.first);
      } else if (m.size == 1) {
        return child.read(b, out);
      } else {
        child.read_into(own, out + part.first);
      }
    }
    return {out, b.pitch()};
  }
};

/// An anchor's values are there only for the whole block, so a map above one must not part it. A
/// stretch has the inputs between those that are picked too, which a user's functor must not meet.
template <class Map, class Child>
concept moves_each_axis = has_all<typename Map::sets, typename Map::uses> && !has_colour<Map> &&
                          !requires { Map::moves('w'); } && !has_anchor<Child> &&
                          !reads_key<staged_key, Child> && !has_users_functor<Child>;

template <class Map, class Value, class Shape, class Child, class Scope>
  requires moves_each_axis<Map, Child>
struct block_reader<node<index_map<Map>, Value, Shape, Child>, Scope> {
  using value = strong<Value>;
  using node_type = node<index_map<Map>, Value, Shape, Child>;

  template <char... A>
  static index source(const void* self, [[maybe_unused]] char letter, index coordinate) {
    const auto& n = *static_cast<const node_type*>(self);
    const auto& shape = nth<0>(n.children).shape;
    index extent = 0;
    ((letter == A ? void((extent = at<A>(shape),
                          coordinate = n.policy.source(
                              axis<A>{}, make_point<index>(put<A>(coordinate)), extent)))
                  : void()),
     ...);
    return within(coordinate, extent) ? coordinate : -1;
  }

  template <char... A>
  static consteval source_function sources(axes<A...>) {
    return &source<A...>;
  }

  static lines<value> read(const void* self, const block& b, value* out) {
    const auto& n = *static_cast<const node_type*>(self);
    moving_source<value> moving{source_of<Scope>(n),
                                source_of<typename Scope::elsewhere>(nth<0>(n.children)),
                                sources(typename Map::sets{}), value{}};
    if (b.over(Map::sets::letters).across != '\0') return moving.self.read_plane_by_plane(b, out);
    if constexpr (index_map<Map>::fills) moving.fill = fill_as<value>(n.policy.outside);
    return moving.read(b, Map::sets::letters, false, out);
  }
};

}  // namespace heddle::detail::on_cpu
