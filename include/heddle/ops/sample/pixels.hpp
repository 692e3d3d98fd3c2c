// A gather of the pixels around some points. Its adjoint is one scatter into the whole image.
#pragma once

#include <heddle/core/window.hpp>
#include <heddle/nodes/annotation.hpp>
#include <heddle/ops/scatter_add.hpp>

namespace heddle::detail {

/// The pixel of a NaN coordinate: so far below all others that its taps are too. A border still
/// gives it a pixel to read, but no gradient goes there.
inline constexpr int lost_pixel = -(3 << 29);

template <char... A>
axes<sampled_tap<A>...> name_sampled_taps(axes<A...>);

/// The operands are each point's pixel along the axes `Sets`. Around it lie so many `Taps` on each,
/// or 0 if that varies. `Added` are the axes that take the place of `Sets`, those of the taps too.
template <class Added, class Border, int Taps, class Sets = axes<'h', 'w'>>
struct pixel_map : Border {
  using sets = Sets;
  using uses = common<Added, sampled_tap_axes>;
  static constexpr bool samples = Taps != 0;
  static constexpr bool repeats_pixels = folds<Border>;
  static constexpr int taps = Taps;
  static constexpr int rereads = Taps == 0 ? 1 : Taps * Taps * (Sets::rank == 3 ? Taps : 1);

  static constexpr char moves(char letter) {
    if (letter == last_letter<without<Added, uses>>) return 'w';
    return find_letter(Added::letters, letter) >= 0 ? 'h' : letter;
  }

  template <char A, class Point, class... Pixels>
  HEDDLE_DETAIL_INLINE auto source(axis<A>, const Point& p, index extent,
                                   const Pixels&... pixels) const {
    return lanewise(
        [&](int pixel, auto tap) -> typename Point::index_type {
          return place_at<A>(p, wrapping_sum(pixel, -lead), static_cast<int>(tap),
                             static_cast<int>(extent));
        },
        nth<position<Sets, A>>(tuple<Pixels...>{{pixels}...}), tap_at<A>(p));
  }

  /// Which of its taps a point is.
  template <char A, class Point>
  HEDDLE_DETAIL_INLINE static auto tap_at([[maybe_unused]] const Point& p) {
    if constexpr (Taps == 1) {
      return 0;
    } else {
      return get<sampled_tap<A>>(p);
    }
  }

  HEDDLE_DETAIL_INLINE static int placed(int i, [[maybe_unused]] int extent) {
    if constexpr (folds<Border>) return Border::fold(i, extent);
    return i;
  }

  /// Taps that lie far out in a border read the same pixels as those of some cell, in one order or
  /// the other.
  HEDDLE_DETAIL_INLINE static scatter_cell cell_of(int pixel, int extent) {
    const int first = pixel - lead;
    if (within(first + Taps - 1, extent + Taps - 1)) return {first + Taps - 1};
    if (!folds<Border> || pixel == lost_pixel) return {-1};
    const auto reads_from = [&](int start) {
      bool same = true;
      HEDDLE_DETAIL_UNROLL_BY(1)
      for (int tap = 0; tap < Taps; ++tap)
        same = same && placed(start + tap, extent) == placed(first + tap, extent);
      return same;
    };
    const int low = placed(first, extent);
    const int high = placed(first + Taps - 1, extent);
    if (reads_from(low)) return {low + Taps - 1};
    if (reads_from(high + 1 - Taps)) return {high};
    return {high + Taps - 1, true};
  }

  bool operator==(const pixel_map&) const = default;

 private:
  /// The taps before a point's own pixel.
  static constexpr int lead = (Taps - 1) / 2;

  /// The interior goes by the first tap, so that all taps share the work.
  template <char A, class Point>
  HEDDLE_DETAIL_INLINE static int place_at([[maybe_unused]] const Point& p, int first, int tap,
                                           int extent) {
    if constexpr (reads_interior<pixel_map, Point>) {
      using style = slot_type<style_key, Point>;
      constexpr int margin = A == 'w' ? style::margin : 0;
      const unsigned own = static_cast<unsigned>(first) - margin;
      // The mask shows the compiler that adding a tap cannot wrap.
      const unsigned last = static_cast<unsigned>(extent - Taps - (2 * margin)) & (most_reach - 1);
      if (is_first_tap(p, Sets{})) *get<style_key>(p).near_border |= own > last;
      return static_cast<int>(lesser(own, last) + margin + tap);
    } else {
      return placed(first + tap, extent);
    }
  }

  template <class Point, char... A>
  HEDDLE_DETAIL_INLINE static bool is_first_tap(const Point& p, axes<A...>) {
    return ((tap_at<A>(p) == 0) && ...);
  }
};

template <int Taps, class Sets, class Border, class Image, class... Pixels>
auto pixel_node(const char* operation, const Border& given, const Image& x,
                const Pixels&... pixels) {
  using taps = axes_if<(Taps > 1), decltype(name_sampled_taps(Sets{}))>;
  using kept = without<typename Image::names, Sets>;
  const auto points = meet_all(operation, pixels.shape...);
  using added = joined<without<typename decltype(points)::names, kept>, taps>;
  using names = replaced<without<typename Image::names, without<Sets, axis<'h'>>>, 'h', added>;
  const auto shape =
      arrange<names>(uniform_dims<taps>(constant<Taps>{}),
                     meet<without<names, taps>>(operation, arrange<kept>(x.shape), points));
  auto border = border_for<typename Image::value_type>(operation, given, shape);
  check_range<0>(operation, "extent", arrange<Sets>(x.shape), most_reach);
  check_border<decltype(border)>(operation, arrange<Sets>(x.shape), shape);
  return index_map_node(pixel_map<added, decltype(border), Taps, Sets>{border}, shape, x,
                        pixels...);
}

template <class Added, class Border, int Taps, class Sets, class Dy>
auto adjoint(const pixel_map<Added, Border, Taps, Sets>&, auto, const Dy& dy, const auto&,
             const auto& x, const auto&... pixels) {
  using border = std::conditional_t<folds<Border>, Border, filled_border<zero>>;
  return make_node<summed_type<typename Dy::operand_type>>(
      scatter<Added, pixel_map<Added, border, Taps, Sets>>{}, x.shape, dy,
      annotated<note::exact>(pixels)...);
}

}  // namespace heddle::detail
