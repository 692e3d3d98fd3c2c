// How a thread reads its pack of a row, with a few elements on either side of it.
#pragma once

#include <heddle/nodes/index_map.hpp>

namespace heddle::detail {

/// `read(ordinal<Count>, offset, style)` gives a pack of so many elements, from an offset to the
/// thread's own. If they are `Adjacent` in memory, its own are one load.
template <class Sum, int Before, int Lanes, int After, char Along, bool Adjacent, class Read>
HEDDLE_DETAIL_INLINE pack<Sum, Before + Lanes + After> with_margins(const Read& read) {
  if constexpr (Adjacent) {
    // The pack comes last, since its load is waited for at once.
    const auto first = read(ordinal<greater(Before, 1)>{}, -Before, scalar_loads{});
    const auto last = read(ordinal<greater(After, 1)>{}, Lanes, scalar_loads{});
    const auto own = read(ordinal<Lanes>{}, 0, looping<axis<Along>>{});
    return lanewise(
        [&](int i) {
          if (i < Before) return convert<Sum>(first.values[i]);
          return convert<Sum>(i < Before + Lanes ? own.values[i - Before]
                                                 : last.values[i - Before - Lanes]);
        },
        ramp<int, Before + Lanes + After>{0});
  } else {
    return convert_lanes<Sum>(read(ordinal<Before + Lanes + After>{}, -Before, scalar_loads{}));
  }
}

/// Those of an image at `p`, whose lanes lie along an axis. They are 0 past its ends, and unless
/// the point is live.
template <class Sum, int Before, int After, char Along, bool Adjacent, class Image, class Point>
HEDDLE_DETAIL_INLINE auto row_with_margins(const Image& image, const Point& p) {
  return with_margins<Sum, Before, lanes_of<slot_type<Along, Point>>, After, Along, Adjacent>(
      [&]<int Count>(ordinal<Count>, int offset, auto style) {
        const ramp<typename Point::index_type, Count> x{get<Along>(p).base + offset};
        return filled<Count>(evaluate_or_zero(
            image, with(p, put<Along>(x), put<live_key>(always{}), put<style_key>(style)),
            both(any(get<live_key>(p)), within(x, at<Along>(image.shape)))));
      });
}

/// A thread that sweeps down a strip waits for memory in each row. So it asks for the row that is
/// so many further on.
inline constexpr int prefetched_rows = 3;

/// Asks for one element of an image's row `y`, so many columns past the corner. Between them, the
/// threads of a warp ask for all that they will read.
template <char Row, char Column, class Image, class Corner>
HEDDLE_DETAIL_INLINE void prefetch_row(const Image& image, const Corner& corner, int y, int past) {
  const ramp<int, 1> x{get<Column>(corner) + past};
  evaluate(image, with(corner, put<Row>(y), put<Column>(x), put<style_key>(prefetches{}),
                       put<live_key>(both(within(y, at_or<Row>(image.shape, 1)),
                                          within(x, at_or<Column>(image.shape, 1))))));
}

}  // namespace heddle::detail
