// The reader of a view at coordinates that are data, as under `gather` and the samplers. One loop
// finds the offsets, which all planes share, and only the one that loads the elements is scalar.
#pragma once

#include <heddle/cpu/elementwise.hpp>
#include <heddle/cpu/moves.hpp>

namespace heddle::detail::on_cpu {

/// The offsets of a line's elements in a view. One that is not `inside` is 0. With a `count` of 1,
/// the whole line moves by the one offset.
struct gathered_places {
  index* offsets;
  std::uint8_t* inside;
  int count;
  bool are_inside = false;
};

template <class Out, class T>
void load_gathered(const block& b, const T* data, block_place place, const gathered_places& places,
                   Out* out) {
  temporaries spare(b);
  T* const room = room_for<T>(spare, out);
  lines<T> loaded{room, b.pitch()};
  if (places.count == 1) {
    place.offset += places.offsets[0];
    loaded = load_block(b, data, place, room);
  } else {
    load_pixels(b, data + place.offset, place.apart, {0, places.offsets}, room);
  }
  copy_lines(b, convert_lines(b, loaded, out), out);
}

template <class T>
[[gnu::noinline]] void fill_outside(gathered_places places, index count, T fill,
                                    T* __restrict line) {
  if (places.are_inside) return;
  if (places.count == 1) {
    for (index i = 0; i < count; ++i) line[i] = fill;
    return;
  }
  for (index i = 0; i < count; ++i) {
    const T own = line[i];
    line[i] = places.inside[i] != 0 ? own : fill;
  }
}

template <class Map, class Image, class Lines>
concept gathers_from_view =
    in_memory<unconverted_type<Image>> && !has_any<typename Map::uses, Lines> &&
    !has_any<typename colour_axes<Map>::type, Lines>;

template <class Map, class Value, class Shape, class Image, class... Operands, class Scope>
  requires(sizeof...(Operands) > 0 && gathers_from_view<Map, Image, typename Scope::line_axes>)
struct block_reader<node<index_map<Map>, Value, Shape, Image, Operands...>, Scope> {
  using value = strong<Value>;
  using node_type = node<index_map<Map>, Value, Shape, Image, Operands...>;
  using placing = joined<typename Map::uses, typename Operands::names...>;
  using kept = without<typename Image::names, typename Map::sets>;

  static lines<value> read(const void* self, const block& b, value* out) {
    read_with(*static_cast<const node_type*>(self), b, out, std::index_sequence_for<Operands...>{});
    return {out, b.pitch()};
  }

 private:
  template <std::size_t... I>
  static void read_with(const node_type& n, const block& b, value* out, std::index_sequence<I...>) {
    temporaries spare(b);
    gather(n, b, out,
           operand_lines<Scope, typename Shape::names>(nth<I + 1>(n.children), b, spare)...);
  }

  /// Planes that share their places are loaded together.
  template <class... Lines>
  static void gather(const node_type& n, const block& b, value* out, Lines... operands) {
    const auto& view = unconverted(nth<0>(n.children));
    const auto strides = arrange<kept>(view.policy.strides);
    const block differing = b.over(placing::letters);
    const block part = differing.planes > 1 ? block{b.context, b.along, '\0', b.count, 1} : b;
    temporaries spare(b);
    gathered_places places{spare.take<index>(), spare.take<std::uint8_t>(), differing.count};
    const moved_coordinate plane(b, b.across);
    for (int k = 0; k < b.planes; ++k, out += b.pitch()) {
      plane.set(plane.original() + k);
      if (k % part.planes == 0) {
        const block_place place(part, kept::letters, strides.values);
        places.are_inside = find_places(n, typename Map::sets{}, differing, k, place.step,
                                        places.offsets, places.inside, operands...);
        if (!is_empty(view.shape)) load_gathered(part, view.policy.data, place, places, out);
      }
      if constexpr (index_map<Map>::fills) {
        const auto p = first_point(typename colour_axes<Map>::type{}, b);
        fill_outside(places, b.count, index_map<Map>::template filling<value>(n.policy, p), out);
      }
    }
  }

  /// Returns whether all are inside. `step` is the view's own along the line.
  template <char... A, class... Lines>
  [[gnu::noinline, gnu::flatten]] static bool find_places(const node_type& n, axes<A...>, block b,
                                                          int plane, index step,
                                                          index* __restrict offsets,
                                                          std::uint8_t* __restrict inside,
                                                          Lines... operands) {
    const auto view = unconverted(nth<0>(n.children));
    const auto p = first_point(typename Map::uses{}, b);
    std::uint8_t all = 1;
    for (index i = 0; i < b.count; ++i) {
      index offset = i * step;
      std::uint8_t found = 1;
      const auto add = [&](index source, index extent, index stride) {
        found &= std::uint8_t{within(source, extent)};
        offset = wrapping_sum(offset, wrapping_product(source, stride));
      };
      (add(n.policy.source(axis<A>{}, p, at<A>(view.shape), line_element(operands, plane, i)...),
           at<A>(view.shape), at<A>(view.policy.strides)),
       ...);
      offsets[i] = offset & -index{found};
      inside[i] = found;
      all &= found;
    }
    return all != 0;
  }
};

}  // namespace heddle::detail::on_cpu
