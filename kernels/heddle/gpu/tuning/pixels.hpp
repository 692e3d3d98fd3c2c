// Which outputs take the pixels kernel, and what its threads and blocks own. The numbers suit an
// H100.
#pragma once

#include <heddle/gpu/tuning/map.hpp>

namespace heddle::detail {

/// A tile's rows, and its packs of pixels along a row, as powers of two.
struct pixel_tile {
  int row_bits;
  int pack_bits;
};

/// Whether a few planes are blends of the narrow channels of one pixel, as by a colour matrix.
template <class Task>
constexpr bool mixes_into_planes() {
  using map = map_blocking<Task>;
  constexpr preference wishes = map::wishes;
  const bool reads_pixels = wishes.loads > 0 && !wishes.along && wishes.pixels_across == '\0';
  return map::planes > 1 && reads_pixels && wishes.widest < 4 && wishes.loads <= most_channels &&
         keeps_axis<map::inner, typename Task::tree_type>;
}

template <class Task>
struct pixel_axes {
  using out_type = typename Task::out_type;
  using names = typename out_type::shape_type::names;
  /// Whether the output is planar, and so an input is interleaved.
  static constexpr bool to_planes =
      map_blocking<Task>::wishes.blends ? mixes_into_planes<Task>() : deinterleaves<Task>();
  static constexpr char channel = to_planes ? map_blocking<Task>::plane : inner_axis<out_type>;
  static constexpr char column =
      to_planes ? inner_axis<out_type>
                : last_letter<joined<axis<no_axis>, without<names, axis<channel>>>>;
  static constexpr preference wishes = prefers<typename Task::tree_type, column>;

  /// Whether an input's neighbouring pixels lie in neighbouring rows of the output.
  static constexpr bool turns = wishes.pixels_across != '\0' && wishes.pixels_across != channel &&
                                wishes.most_lanes == any_lanes;
};

/// Whether the types show that all views with these axes have their pixels side by side.
template <class Node, char Channel, char Column>
constexpr bool has_packed_pixels() {
  if constexpr (in_memory<Node> && has<typename Node::names, Channel>) {
    using strides = typename Node::policy_type::strides_type;
    return static_at<strides, Channel> == 1 &&
           static_at<strides, Column> == static_at<typename Node::shape_type, Channel>;
  } else {
    return with_ordinals<Node::arity>([]<int... I>(ordinal<I>...) {
      return (has_packed_pixels<child_type<Node, I>, Channel, Column>() && ...);
    });
  }
}

/// Pixels that lie alike in all views are just elements to the map kernel, and so are those that it
/// stores as one wide vector.
template <class Task>
constexpr bool suits_pixels() {
  using roles = pixel_axes<Task>;
  using out = typename Task::out_type;
  constexpr index channels = static_at<typename out::shape_type, roles::channel>;
  if constexpr (channels < 2 || channels > most_channels || roles::column == no_axis) {
    return false;
  } else {
    constexpr index columns = static_at<typename out::shape_type, roles::column>;
    constexpr index bytes = channels * sizeof(typename out::value_type);
    const bool is_flat =
        may_fold<typename Task::tree_type, roles::channel, roles::column>() &&
        has_packed_pixels<typename Task::tree_type, roles::channel, roles::column>() &&
        has_packed_pixels<decltype(memory_node(std::declval<out>())), roles::channel,
                          roles::column>();
    return bytes <= vector_bytes && (columns == dynamic || columns >= warp_size) &&
           (roles::turns || roles::to_planes || (!is_flat && bytes % 8 != 0));
  }
}

template <class Task>
struct pixel_blocking : pixel_axes<Task> {
  using roles = pixel_axes<Task>;
  using value = typename Task::out_type::value_type;
  using others = without<typename roles::names, axes<roles::channel, roles::column>>;
  static constexpr char row =
      roles::turns ? roles::wishes.pixels_across : last_letter<joined<axis<no_row>, others>>;
  using order = joined<without<others, axis<row>>, axes<row, roles::column>>;
  static constexpr int channels =
      static_cast<int>(static_at<typename Task::out_type::shape_type, roles::channel>);

  /// Neighbouring threads' loads of interleaved bytes then fall in different banks of the cache.
  static constexpr int lanes = 4;
  static constexpr int threads = roles::turns ? 256 : 128;
  static constexpr int items = greater<int>(4 / sizeof(value), 1);
  /// The packs whose loads are in flight together.
  static constexpr int batch = static_cast<int>(std::bit_floor(static_cast<unsigned>(
      bounded(24 / (lanes * channels * greater(roles::wishes.loads, 1)), 1, items))));

  /// A turned tile is square. An input that is blended from several rows gets a few.
  static pixel_tile choose(index height, index width) {
    constexpr int bits = std::bit_width(unsigned{threads * items}) - 1;
    constexpr int least_pack_bits = 2;  // a row is whole vectors
    constexpr int unturned = roles::wishes.blends ? 4 : 2;
    const int wanted = roles::turns ? (bits / 2) + 1 : unturned;
    const int for_narrow = bits - greater(bits_for(ceil_div<index>(width, lanes)), least_pack_bits);
    const int row_bits = lesser(greater(wanted, for_narrow), bits_for(height));
    return {row_bits, bits - row_bits};
  }
};

}  // namespace heddle::detail
