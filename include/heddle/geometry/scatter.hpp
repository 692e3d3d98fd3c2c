// A scatter, with any that it scatters again, as values and one *key* for each: the number of the
// place that the value goes to, among all that the indices can name.
#pragma once

#include <heddle/geometry/anchor.hpp>
#include <heddle/graph/workspace.hpp>
#include <heddle/nodes/index_map.hpp>
#include <heddle/nodes/scatter.hpp>

namespace heddle::detail {

template <class Map>
inline constexpr int scattered_taps = 1;
template <is_sampling Map>
inline constexpr int scattered_taps<Map> = Map::taps;

/// The index for the axis `A`.
template <char A, class Map, class Indices>
struct scatter_index {
  static constexpr char target = A;
  using map_type = Map;
  using names = typename Indices::names;

  Indices indices;
  int extent;

  [[nodiscard]] HEDDLE_DETAIL_INLINE int cells() const { return extent + scattered_taps<Map> - 1; }

  template <class Point>
  HEDDLE_DETAIL_INLINE auto cell_at(const Point& p) const {
    return lanewise([&](auto i) { return Map::cell_of(i, extent); }, evaluate(indices, p));
  }
};

/// A value's cells along all targets as one number, or -1.
struct scatter_place {
  int number = 0;
  unsigned mirrored = 0;  // a bit for each target, the last lowest
};

template <class Summed, class Values, class... Indices>
struct flat_scatter {
  using values_type = Values;
  using targets = axes<Indices::target...>;
  /// Only the last targets can have taps.
  using map_type = typename nth_type<sizeof...(Indices) - 1, tuple<Indices...>>::map_type;
  using tapped = axes_if<(scattered_taps<map_type> > 1), typename map_type::sets>;
  using summed = common<typename Values::names, Summed>;
  /// The axes of the indices. Each coordinate of those that are not summed has places of its own.
  using order = common<typename Values::names, joined<typename Indices::names...>>;
  using lists = without<order, Summed>;

  Values values;
  tuple<Indices...> indices;

  template <class Point>
  HEDDLE_DETAIL_INLINE auto place_at(const Point& p) const {
    return place_from<0>(p, scatter_place{});
  }

  /// The cells along each target.
  [[nodiscard]] auto cells() const {
    return with_ordinals<sizeof...(Indices)>([&]<int... I>(ordinal<I>...) {
      return make_dims<targets>(index{nth<I>(indices).cells()}...);
    });
  }

 private:
  template <int I, class Point, class Places>
  HEDDLE_DETAIL_INLINE auto place_from([[maybe_unused]] const Point& p,
                                       const Places& so_far) const {
    if constexpr (I == sizeof...(Indices)) {
      return so_far;
    } else {
      const auto& own = nth<I>(indices);
      const auto further = [&](scatter_place place, scatter_cell cell) {
        if (I == 0) return scatter_place{cell.number, unsigned{cell.mirrored}};
        const bool dropped = place.number < 0 || cell.number < 0;
        return scatter_place{dropped ? -1 : (place.number * own.cells()) + cell.number,
                             (place.mirrored << 1U) | unsigned{cell.mirrored}};
      };
      return place_from<I + 1>(p, lanewise(further, so_far, own.cell_at(p)));
    }
  }
};

/// Keys have 30 bits.
inline constexpr index most_scattered = index{1} << 30;

/// `Summed` and `outer` are those of the scatters above.
template <class Summed = axes<>, class Node, class... Outer>
auto flattened(const Node& n, const Outer&... outer) {
  using policy = typename Node::policy_type;
  if constexpr (sizeof...(Outer) == 0 || requires { policy::is_inner_scatter; }) {
    using map = typename policy::map_type;
    return [&]<char... A>(axes<A...> sets) {
      check_range<0>("run", "a scatter's size", arrange<decltype(sets)>(n.shape), most_scattered);
      return flattened<joined<Summed, typename policy::summed>>(
          nth<0>(n.children), outer...,
          scatter_index<A, map, child_type<Node, 1 + position<axes<A...>, A>>>{
              nth<1 + position<axes<A...>, A>>(n.children), static_cast<int>(at<A>(n.shape))}...);
    }(typename map::sets{});
  } else {
    return flat_scatter<Summed, Node, Outer...>{n, tuple_of(outer...)};
  }
}

/// The number of keys: all cells for each point of the axes `Lists`. It refuses too many.
template <class Lists, class Flat>
index checked_places(const Flat& flat) {
  const index lists = element_count("scatter_add", arrange<Lists>(flat.values.shape));
  const index cells = element_count("scatter_add", flat.cells());
  if (lists != 0 && cells > most_scattered / lists) {
    fail("scatter_add", "the indices can name ", lists, " x ", cells, " places, but the most is ",
         most_scattered);
  }
  return lists * cells;
}

/// Integers need no order, so each is added to its total in scratch memory. That has all `targets`
/// for each coordinate of the `others`.
template <class Task>
struct integer_scatter {
  using anchor = anchor_type<Task>;
  using flat_type = decltype(flattened(std::declval<anchor>()));
  using targets = typename flat_type::targets;
  using others = without<typename anchor::names, targets>;

  static auto totals(const Task& work, void* scratch) {
    checked_places<axes<>>(flattened(anchor_of(work)));
    return packed_view("run", static_cast<typename anchor::value_type*>(scratch),
                       arrange<joined<others, targets>>(anchor_of(work).shape));
  }

  static index scratch_bytes(const Task& work) {
    return byte_count<std::uint64_t>("run", totals(work, nullptr).shape);
  }

  static auto final_task(const Task& work, void* scratch) {
    return with_anchor(work, memory_node(totals(work, scratch)));
  }
};

template <class Task>
concept scatters_integers = std::is_integral_v<typename anchor_type<Task>::value_type>;

}  // namespace heddle::detail
