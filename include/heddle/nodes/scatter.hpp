// Scatters: the adjoint of an index map whose sources are data. One has no value at a single point
// until its indices have been inverted, which geometry/scatter.hpp does.
#pragma once

#include <heddle/core/node.hpp>

namespace heddle::detail {

/// Where an index sends its values along one axis. With several taps they go to neighbours: cell 0
/// has its last tap at coordinate 0, and the last cell its first tap at the last coordinate.
struct scatter_cell {
  int number;             // or -1, if the values are dropped
  bool mirrored = false;  // its taps lie in reverse order
};

/// The children are the values, and an index for each of the axes that `Map` sets. The values along
/// `Summed` are added up, each where `Map` would read it. For that it has `cell_of(index, extent)`;
/// and if it samples, `taps` and `placed(coordinate, extent)`.
template <class Summed, class Map>
struct scatter {
  static constexpr kind what = kind::scatter;
  using summed = Summed;
  using map_type = Map;
  using touched = united<Summed, typename Map::sets>;

  Map map;

  bool operator==(const scatter&) const = default;
};

/// A scatter whose result another scatters again. It is no anchor, since the two are done as one.
template <class Scatter>
struct inner_scatter : Scatter {
  using original = Scatter;
  static constexpr kind what = kind::index_map;
  static constexpr bool is_inner_scatter = true;
};

}  // namespace heddle::detail
