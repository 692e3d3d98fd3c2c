// The reader of a view at coordinates that are data, as under `gather` and the samplers. One loop
// finds the offsets, which all planes share, and only the one that loads the elements is scalar.
#pragma once

#include <heddle/cpu/elementwise.hpp>
#include <heddle/cpu/moves.hpp>

namespace heddle::detail::on_cpu {

/// A line of offsets into a view. One that is not `inside` is 0.
struct gathered_places {
  index* offsets;
  std::uint8_t* inside;
};

template <class T>
[[gnu::noinline]] void fill_outside(const std::uint8_t* inside, index count, T fill,
                                    T* __restrict line) {
  for (index i = 0; i < count; ++i) {
    const T own = line[i];
    line[i] = inside[i] != 0 ? own : fill;
  }
}

template <class Image>
using unconverted_type = std::remove_cvref_t<decltype(unconverted(std::declval<Image>()))>;

template <class Map, class Image, char Along>
concept gathers_from_view =
    in_memory<unconverted_type<Image>> && !has<typename Map::uses, Along> &&
    !has<typename colour_axes<Map>::type, Along>;

template <class Map, class Value, class Shape, class Image, class... Operands, class Scope>
  requires(sizeof...(Operands) > 0 && gathers_from_view<Map, Image, Scope::along>)
struct block_reader<node<index_map<Map>, Value, Shape, Image, Operands...>, Scope> {
  using value = strong<Value>;
  using element = typename unconverted_type<Image>::value_type;
  using node_type = node<index_map<Map>, Value, Shape, Image, Operands...>;
  using kept = without<typename Image::names, typename Map::sets>;
  static constexpr bool needs_usual_axis = has_colour<Map>;

  static lines<value> read(const void* self, const block& b, value* out) {
    read_with(*static_cast<const node_type*>(self), b, out, std::index_sequence_for<Operands...>{});
    return {out, b.pitch()};
  }

 private:
  template <std::size_t... I>
  static void read_with(const node_type& n, const block& b, value* out, std::index_sequence<I...>) {
    temporaries spare(b);
    gather(n, b, out, operand_lines<Scope, typename Shape::names>(nth<I + 1>(n.children), b, spare)...);
  }

  template <class... Lines>
  static void gather(const node_type& n, const block& b, value* out, Lines... operands) {
    const auto& view = unconverted(nth<0>(n.children));
    const auto strides = arrange<kept>(view.policy.strides);
    const block_place place(b, kept::letters, strides.values);
    const bool has_elements = !is_empty(view.shape);
    const bool planes_differ = b.over(Map::uses::letters).across != '\0' ||
                               ((b.over(Operands::names::letters).across != '\0') || ...);
    const block part = planes_differ ? block{b.context, b.along, '\0', b.count, 1} : b;
    temporaries spare(b);
    const gathered_places places{spare.take<index>(), spare.take<std::uint8_t>()};
    auto* const loaded = spare.take<element>();
    const moved_coordinate plane(b, b.across);
    bool all_inside = false;
    for (int k = 0; k < b.planes; ++k, out += b.pitch()) {
      plane.set(plane.original() + k);
      if (k % part.planes == 0) {
        all_inside = find_places(n, typename Map::sets{}, b, k, place.step, places.offsets,
                                 places.inside, operands...);
        if (has_elements) {
          const element* const first = view.policy.data + place.offset + (k * place.apart);
          const index apart = planes_differ ? 0 : place.apart;
          if constexpr (std::is_same_v<element, value>) {
            load_pixels(part, first, apart, {0, places.offsets}, out);
          } else {
            load_pixels(part, first, apart, {0, places.offsets}, loaded);
            convert_lines(part, lines<element>{loaded, b.pitch()}, out);
          }
        }
      }
      if constexpr (index_map<Map>::fills) {
        const auto p = first_point(typename colour_axes<Map>::type{}, b);
        if (!all_inside)
          fill_outside(places.inside, b.count, index_map<Map>::template filling<value>(n.policy, p), out);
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
