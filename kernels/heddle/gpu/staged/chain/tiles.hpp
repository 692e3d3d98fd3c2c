// The tiles that a chain's stages leave in shared memory, row by row, with 0 outside the image.
#pragma once

#include <heddle/plan/chain/task.hpp>

namespace heddle::detail {

struct plane_point {
  int y;
  int x;
};

/// The channels that a block has along the axis `A` of a channels-last image. Neighbouring threads
/// take neighbouring ones.
template <char A, index Each>
struct channel_group {
  static constexpr char letter = A;

  divisor<Each> each;
  int count;  // in the image

  [[nodiscard]] HEDDLE_DETAIL_INLINE int size() const {
    return static_cast<int>(Each == dynamic ? each.value : Each);
  }
};

/// The tiles as the pass `Pass` sees them. A stage of that pass is in the point instead.
template <class Chain, int Pass>
struct chain_tiles {
  template <int Stage>
  using stage_type = nth_type<Stage, typename Chain::stage_types>;
  template <int Stage>
  using pass_type = nth_type<stage_type<Stage>::pass, typename Chain::passes>;
  template <int Stage>
  using value_type = typename stage_type<Stage>::tree_type::value_type;

  /// Spare lanes read entries that were never written, which need not be valid as a `bool`.
  template <int Stage>
  using entry_type =
      std::conditional_t<std::is_same_v<value_type<Stage>, bool>, std::uint8_t, value_type<Stage>>;

  unsigned char* shared;
  pack<plane_point, Chain::passes::count> origins;  // of each pass
  const typename Chain::source_types* sources;
  int channel = 0;  // among those of the block

  template <int Stage, class Point>
  HEDDLE_DETAIL_INLINE auto read(const Point& p) const {
    if constexpr (stage_type<Stage>::pass == Pass) {
      return get<first_held_key + Stage>(p);
    } else {
      using pass = pass_type<Stage>;
      const plane_point origin = origins.values[stage_type<Stage>::pass];
      const auto ys = shifted(get<'h'>(p), wrapping_product(origin.y, -1));
      const auto xs = shifted(get<'w'>(p), wrapping_product(origin.x, -1));
      if constexpr (stage_type<Stage>::clamps) {
        return lanewise(
            [&](int y, int x) {
              return load<Stage>(bounded(y, 0, pass::rows - 1), bounded(x, 0, pass::columns - 1));
            },
            ys, xs);
      } else {
        return lanewise([&](int y, int x) { return load<Stage>(y, x); }, ys, xs);
      }
    }
  }

  /// `first` counts from the origin of the pass.
  template <int Stage, class Values>
  HEDDLE_DETAIL_INLINE void write(plane_point first, const Values& values) const {
    using pass = pass_type<Stage>;
    entry_type<Stage>* entry = at<Stage>(first.y, first.x);
    HEDDLE_DETAIL_UNROLL
    for (int i = 0; i < pass::lanes; ++i)
      entry[index{i} * (pass::wide ? 1 : pass::pitch) * Chain::channels] =
          static_cast<entry_type<Stage>>(lane(values, i));
  }

  template <int Stage>
  [[nodiscard]] HEDDLE_DETAIL_INLINE value_type<Stage> load(int y, int x) const {
    if constexpr (std::is_same_v<value_type<Stage>, bool>) {
      return *at<Stage>(y, x) != 0;
    } else {
      return *at<Stage>(y, x);
    }
  }

  template <int Stage>
  [[nodiscard]] HEDDLE_DETAIL_INLINE entry_type<Stage>* at(int y, int x) const {
    return reinterpret_cast<entry_type<Stage>*>(shared + stage_type<Stage>::offset) +
           ((((y * pass_type<Stage>::pitch) + x) * Chain::channels) + channel);
  }
};

}  // namespace heddle::detail
