// One pass of a chain. An item is a few neighbours in a column, or in a wide pass in a row. A
// thread computes all the pass's stages for its item, in registers, and then writes those that have
// a tile.
#pragma once

#include <heddle/gpu/staged/chain/filter.hpp>
#include <heddle/gpu/staged/chain/rectangle.hpp>
#include <heddle/gpu/staged/chain/tiles.hpp>
#include <heddle/gpu/tuning/chain.hpp>
#include <heddle/nodes/planes.hpp>

namespace heddle::detail {

/// Rows and columns: every value of a pass has those from `first` to before `end`, and meets no
/// padding there. None has any from `outside` on.
struct pass_bounds {
  plane_point first;
  plane_point end;
  plane_point outside;
};

/// `Epilogues` are those of the kernel, and `Plane` a short axis that they loop over.
template <class Chain, class Epilogues, char Plane, int Planes, int Pass>
class chain_pass_of {
  using pass = nth_type<Pass, typename Chain::passes>;
  using stages = typename Chain::stage_types;
  static constexpr int lanes = pass::lanes;
  static constexpr char along = pass::wide ? 'w' : 'h';
  static constexpr int strips = ceil_div(pass::wide ? pass::columns : pass::rows, lanes);
  static constexpr int items = strips * (pass::wide ? pass::rows : pass::columns);
  /// With an odd pitch, `lanes` rows by 32 / `lanes` items are in different banks.
  static constexpr int stacked = pass::rows % lanes == 0 ? lanes : pass::rows;

  template <std::size_t... S, std::size_t... E>
  static constexpr bool any_minds(std::index_sequence<S...>, std::index_sequence<E...>) {
    return ((nth_type<S, stages>::pass == Pass &&
             minds_borders<typename nth_type<S, stages>::tree_type>()) ||
            ...) ||
           ((nth_type<E, Epilogues>::pass == Pass &&
             minds_borders<typename nth_type<E, Epilogues>::values_type>()) ||
            ...);
  }
  using each_stage = std::make_index_sequence<stages::count>;
  using each_epilogue = std::make_index_sequence<Epilogues::count>;
  static constexpr bool is_careful = any_minds(each_stage{}, each_epilogue{});

 public:
  const stages& all;
  const Epilogues& epilogues;
  chain_tiles<Chain, Pass> tiles;
  const pass_bounds& bounds;

  /// `tile` has the coordinates of the other axes. `totals` has one for each epilogue.
  template <class Tile, class Channels, class Totals>
  HEDDLE_DETAIL_DEVICE void run(const Tile& tile, [[maybe_unused]] const Channels& channels,
                                int thread, Totals& totals) {
    const int each = channels.size();
    HEDDLE_DETAIL_UNROLL_BY(1)
    for (int number = thread; number < items * each; number += chain_threads) {
      if constexpr (Chain::channels == 1) {
        take_item(tile, number, totals);
      } else {
        const auto [item, own] = channels.each.divide(number);
        const int channel = (get<Channels::letter>(tile) * each) + own;
        tiles.channel = own;
        if (channel < channels.count)
          take_item(flat_with(tile, put<Channels::letter>(channel)), item, totals);
      }
      if constexpr (items * Chain::channels <= chain_threads) break;
    }
  }

 private:
  template <class Base, class Totals>
  HEDDLE_DETAIL_DEVICE void take_item(const Base& base, int item, Totals& totals) const {
    const plane_point origin = tiles.origins.values[Pass];
    const plane_point place = place_of(item);
    const plane_point first{wrapping_sum(origin.y, place.y), wrapping_sum(origin.x, place.x)};
    const plane_point last{wrapping_sum(first.y, pass::wide ? 0 : lanes - 1),
                           wrapping_sum(first.x, pass::wide ? lanes - 1 : 0)};
    const bool inside = first.y >= bounds.first.y && first.x >= bounds.first.x &&
                        first.y < bounds.end.y - (pass::wide ? 0 : lanes - 1) &&
                        first.x < bounds.end.x - (pass::wide ? lanes - 1 : 0);
    const auto p = with(base, put<'h'>(line_from<!pass::wide>(first.y)),
                        put<'w'>(line_from<pass::wide>(first.x)), put<tiles_key>(tiles),
                        put<style_key>(mergeable_in_loop<plane_axes>{{zero_element()}}));
    if (!inside &&
        (last.y < 0 || last.x < 0 || first.y >= bounds.outside.y || first.x >= bounds.outside.x)) {
      clear(place, each_stage{});
    } else if constexpr (is_careful) {
      if (inside) {
        compute<0, false>(p, place, true, totals);
      } else {
        compute<0, true>(p, place, false, totals);
      }
    } else {
      compute<0, false>(p, place, inside, totals);
    }
  }

  HEDDLE_DETAIL_DEVICE static plane_point place_of(int item) {
    const auto number = static_cast<unsigned>(item);
    if constexpr (pass::wide) {
      const unsigned stack = number / stacked;
      const unsigned layer = stacked == pass::rows ? 0 : stack / strips;
      return {static_cast<int>((layer * stacked) + (number % stacked)),
              static_cast<int>((stack - (layer * strips)) * lanes)};
    } else {
      return {static_cast<int>(number / pass::columns * lanes),
              static_cast<int>(number % pass::columns)};
    }
  }

  template <bool IsRamp>
  HEDDLE_DETAIL_DEVICE static auto line_from(int first) {
    return std::conditional_t<IsRamp, ramp<int, lanes>, int>{first};
  }

  template <class Point, class Shape>
  HEDDLE_DETAIL_DEVICE static mask<lanes> lanes_in(const Point& p, const Shape& shape) {
    return both(within(get<'h'>(p), at<'h'>(shape)), within(get<'w'>(p), at<'w'>(shape)));
  }

  /// Adds this pass's stages from the number `Stage` on to the point, and then finishes.
  template <int Stage, bool Careful, class Point, class Totals>
  HEDDLE_DETAIL_DEVICE void compute(const Point& p, plane_point place, bool inside,
                                    Totals& totals) const {
    if constexpr (Stage == stages::count) {
      finish<Careful>(p, place, inside, totals, each_stage{}, each_epilogue{});
    } else if constexpr (nth_type<Stage, stages>::pass != Pass) {
      compute<Stage + 1, Careful>(p, place, inside, totals);
    } else {
      compute<Stage + 1, Careful>(
          with(p, put<first_held_key + Stage>(value_of<Careful>(nth<Stage>(all).tree, p))), place,
          inside, totals);
    }
  }

  template <bool Careful, class Node, class Point>
  HEDDLE_DETAIL_DEVICE static auto value_of(const Node& n, const Point& p) {
    if constexpr (Node::what == kind::contraction) {
      return unrolled_filter<Node, along, lanes, Careful>::at(n, p);
    } else if constexpr (is_folded_rectangle<Node>) {
      return unrolled_rectangle<along, lanes>(n, p);
    } else if constexpr (is_careful && !Careful) {
      return filled<lanes>(evaluate_inside(n, p));
    } else {
      return filled<lanes>(evaluate(n, guarded<Careful>(p, n.shape)));
    }
  }

  template <bool Careful, class Point, class Shape>
  HEDDLE_DETAIL_DEVICE static auto guarded(const Point& p, [[maybe_unused]] const Shape& shape) {
    if constexpr (Careful) {
      return with(p, put<live_key>(lanes_in(p, shape)));
    } else {
      return with(p);
    }
  }

  template <bool Careful, class Point, class Totals, std::size_t... S, std::size_t... E>
  HEDDLE_DETAIL_DEVICE void finish(const Point& p, plane_point place, bool inside, Totals& totals,
                                   std::index_sequence<S...>, std::index_sequence<E...>) const {
    if (inside) {
      (keep_tile<S, false>(p, place), ...);
    } else {
      (keep_tile<S, true>(p, place), ...);
    }
    (end<Careful>(nth<E>(epilogues), p, place, inside, nth<E>(totals)), ...);
  }

  template <int Stage>
  static constexpr bool has_tile =
      nth_type<Stage, stages>::pass == Pass && nth_type<Stage, stages>::offset >= 0;

  template <int Stage, bool Masked, class Point>
  HEDDLE_DETAIL_DEVICE void keep_tile([[maybe_unused]] const Point& p,
                                      [[maybe_unused]] plane_point place) const {
    if constexpr (has_tile<Stage> && Masked) {
      using value = typename nth_type<Stage, stages>::tree_type::value_type;
      tiles.template write<Stage>(
          place, lanewise([](bool on, value x) { return on ? x : value{}; },
                          lanes_in(p, nth<Stage>(all).tree.shape), get<first_held_key + Stage>(p)));
    } else if constexpr (has_tile<Stage>) {
      tiles.template write<Stage>(place, get<first_held_key + Stage>(p));
    }
  }

  template <std::size_t... S>
  HEDDLE_DETAIL_DEVICE void clear(plane_point place, std::index_sequence<S...>) const {
    (clear_tile<S>(place), ...);
  }
  template <int Stage>
  HEDDLE_DETAIL_DEVICE void clear_tile([[maybe_unused]] plane_point place) const {
    if constexpr (has_tile<Stage>)
      tiles.template write<Stage>(place, typename nth_type<Stage, stages>::tree_type::value_type{});
  }

  /// The lanes that belong to the tile itself, and not to its halo.
  HEDDLE_DETAIL_DEVICE static mask<lanes> own_lanes([[maybe_unused]] plane_point place) {
    if constexpr (pass::rows == Chain::rows && pass::columns == Chain::columns &&
                  items * lanes == Chain::rows * Chain::columns) {
      return {mask<lanes>::below(lanes)};
    } else {
      return both(within(line_from<!pass::wide>(pass::top + place.y), Chain::rows),
                  within(line_from<pass::wide>(pass::left + place.x), Chain::columns));
    }
  }

  template <bool Careful, class Epilogue, class Point, class Total>
  HEDDLE_DETAIL_DEVICE void end([[maybe_unused]] const Epilogue& epilogue,
                                [[maybe_unused]] const Point& p, [[maybe_unused]] plane_point place,
                                [[maybe_unused]] bool inside, [[maybe_unused]] Total& total) const {
    if constexpr (Epilogue::pass == Pass) {
      const auto& n = epilogue.values;
      mask<lanes> live = own_lanes(place);
      if (!inside) live = both(live, lanes_in(p, n.shape));
      const auto values = each_plane<Plane, Planes>::at(n, guarded<Careful>(p, n.shape));
      HEDDLE_DETAIL_UNROLL
      for (int k = 0; k < Planes; ++k)
        epilogue.take(with(p, put<Plane>(k), put<live_key>(live)), values.values[k], total);
    }
  }
};

}  // namespace heddle::detail
