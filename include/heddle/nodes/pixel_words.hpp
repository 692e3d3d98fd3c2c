// Loads the narrow, interleaved pixels under a sampler as whole words. The taps along a row all ask
// for the same words, which the compiler loads once.
#pragma once

#include <heddle/nodes/elementwise.hpp>
#include <heddle/nodes/index_map.hpp>

namespace heddle::detail {

/// The words reach no further than this many pixels past the taps.
inline constexpr int pixel_word_margin = 2;

template <class Sampler>
using sampled_image = unconverted_type<child_type<Sampler, 0>>;

/// Whether a node is a sampler whose `Count` planes along `A` may lie side by side, in fewer words
/// than they have elements.
template <class Node, char A, int Count>
HEDDLE_DETAIL_INLINE constexpr bool samples_words() {
  if constexpr (is_sampling<typename Node::policy_type>) {
    using image = sampled_image<Node>;
    if constexpr (in_memory<image> && has<typename image::names, A>) {
      using strides = typename image::policy_type::strides_type;
      constexpr int size = sizeof(typename image::value_type);
      constexpr int elements = Node::policy_type::taps * Count;
      return Count > 1 && size < 4 && ceil_div((elements * size) + 4 - size, 4) < elements &&
             static_at<strides, A> == 1 &&
             (static_at<strides, 'w'> == Count || static_at<strides, 'w'> == dynamic);
    }
  }
  return false;
}

/// The planes of a sampler's image at `q`, which is in its first plane and within the margin.
template <int Count, class Node, class Point>
HEDDLE_DETAIL_INLINE auto load_pixel_words(const Node& sampler, const Point& q) {
  using value = typename Node::value_type;
  using image = sampled_image<Node>;
  using window = words<typename image::value_type, Node::policy_type::taps * Count>;
  constexpr int lanes = lanes_along<Point, typename image::names>;
  const auto& view = unconverted(nth<0>(sampler.children)).policy;
  const int tap = Node::policy_type::template tap_at<'w'>(q);
  const auto first = with(q, put<'w'>(shifted(get<'w'>(q), -tap)));
  pack<pack<value, greater(lanes, 1)>, Count> planes{};
  HEDDLE_DETAIL_UNROLL
  for (int i = 0; i < greater(lanes, 1); ++i) {
    window all = window::load_around(view.data + lane_offset(view.strides, first, i));
    HEDDLE_DETAIL_UNROLL
    for (int k = 0; k < Node::policy_type::taps * Count; ++k) {
      if (k / Count == tap) planes.values[k % Count].values[i] = all.template element_as<value>(k);
    }
  }
  if constexpr (lanes == 0) {
    return lanewise([](const auto& plane) { return plane.values[0]; }, planes);
  } else {
    return planes;
  }
}

}  // namespace heddle::detail
