// What a node's type tells the planner, and what that keeps about a vertex for chains: launches
// that compute several filters one tile of h and w at a time. plan/chain/choose.hpp has their
// method.
#pragma once

#include <bit>
#include <heddle/nodes/banded.hpp>
#include <heddle/nodes/contraction.hpp>
#include <heddle/nodes/product.hpp>
#include <heddle/nodes/reach.hpp>
#include <heddle/nodes/scope.hpp>
#include <heddle/nodes/strict.hpp>
#include <heddle/nodes/window_fold.hpp>

namespace heddle::detail {

/// Evaluated less often than this, a window costs less to compute again than to store and load.
inline constexpr int many_copies = 5;

/// How many elements `Shape` has for each of an operand that has only these axes.
template <class Shape, class Axes>
constexpr int copies_in() {
  index copies = 1;
  for (int i = 0; i < Shape::rank; ++i) {
    if (find_letter(Axes::letters, Shape::names::letters[i]) >= 0) continue;
    const index extent = Shape::statics[i] == dynamic ? many_copies : Shape::statics[i];
    copies = lesser<index>(copies * lesser<index>(extent, many_copies), many_copies);
  }
  return static_cast<int>(copies);
}

/// One bit for each letter.
using axis_set = std::uint64_t;
constexpr axis_set bit_of(char letter) { return axis_set{1} << (letter % 64U); }
template <class Axes>
inline constexpr axis_set set_of = 0;
template <char... A>
inline constexpr axis_set set_of<axes<A...>> = (axis_set{0} | ... | bit_of(A));

static_assert((set_of<joined<axes<no_axis, no_row, no_plane, group_axis, split_axis, entry_axis>,
                             sampled_tap_axes>> &
               ((bit_of('z') << 1U) - bit_of('a') + (bit_of('Z') << 1U) - bit_of('A'))) == 0);

inline constexpr axis_set plane_set = set_of<plane_axes>;
inline constexpr axis_set tap_set = set_of<taps_for<plane_axes>>;

/// A filter of `float` sums on each plane, along one axis or two. It has constant taps with neither
/// stride nor dilation, and each output has its own input among them.
struct plain_window {
  axis_set along = 0;
  int taps[2] = {1, 1};
  int before[2] = {};

  bool operator==(const plain_window&) const = default;
};

/// Which of the three products of such a filter a node is.
enum class filter_role : std::uint8_t { none, forward, transposed, gradient };

/// What a node's type says.
struct stage_traits {
  axis_reach reach[2];  // along h and w
  axis_set touched = 0;
  image_layout layout = image_layout::none;
  bool moves = false;   // it reads its first child elsewhere in the plane, within `reach`
  bool slides = false;  // it lays out a window of h and w as r and s, within `reach`
  bool in_memory = false;
  bool is_constant = false;  // the compiler knows its values
  bool ends_tiles = false;   // it is a plain reduction over h, w and perhaps more
  bool loops_tiles = false;  // it is one over a single other axis, which is no tap
  int folded_taps[2] = {};   // of a fold of r and s that a chain could unroll
  int taps[2] = {};          // of a filter that moves so: those that one output meets
  int blended = 0;           // the inputs of one output, if it interpolates in place
  int rereads = 1;           // see core/node.hpp
  bool reloads = false;      // see core/node.hpp
  int bytes = 0;             // of an element
  bool is_real = false;      // that is a floating number
  int copies = 1;            // its coordinates along the touched axes, up to `many_copies`
  bool combines = false;     // it is a reduction by a `fold_operation`
  bool sums = false;         // and that adds
  bool multiplies = false;
  bool reshapes = false;
  bool repeatable = false;   // it has a strict form
  bool accumulates = false;  // it reads its second child, the old contents, only if it has to
  char last = '\0';          // of its axes
  char fastest = '\0';       // its fastest axis in memory, or in a tensor of it
  bool narrow = false;       // that axis is a constant too short for a thread's lanes
  char long_line = '\0';     // see `long_line_axis`
  char strided_line = '\0';  // see `strided_line_axis`, if no chain can have it
  char plain_line = '\0';    // its axis, if it is a filter along one, neither dense nor transposed
  bool is_window = false;
  bool overlaps_much = false;  // it is a window that moves by one or two pixels
  int window_terms = 0;
  int node_bytes = 0;  // without its children
  filter_role role = filter_role::none;
  plain_window window{};

  [[nodiscard]] constexpr bool is_tiled() const { return layout != image_layout::none; }
  [[nodiscard]] constexpr bool filters() const { return taps[0] != 0; }
  /// A thread then computes neighbours in a row, and else in a column.
  [[nodiscard]] constexpr bool is_wide() const { return taps[1] > 1 && taps[0] == 1; }
};

/// Each thread unrolls all of a stage's products, and with more the code outgrows its cache.
inline constexpr int most_chained_taps = 81;

/// A node's own view, or that of a tensor of it, as far as `fastest_axis` looks.
template <class Shape, class Strides>
struct layout_of {
  using shape_type = Shape;
  using strides_type = Strides;
};
template <class Node, class Shape>
auto stored_form() {
  if constexpr (in_memory<Node>) {
    return layout_of<Shape, typename Node::policy_type::strides_type>{};
  } else {
    return layout_of<Shape, Shape>{};  // without a stride of 1, the last axis is the fastest
  }
}

template <class Window>
consteval void add_window_traits(stage_traits& found) {
  using stride = decltype(Window::stride);
  found.is_window = true;
  found.overlaps_much = std::all_of(stride::statics, stride::statics + stride::rank,
                                    [](index step) { return step == 1 || step == 2; });
  if constexpr (std::is_same_v<typename Window::names, plane_axes>) {
    found.reach[0] = tap_line<Window, 'h', false>::reach;
    found.reach[1] = tap_line<Window, 'w', false>::reach;
    found.slides = found.reach[0].is_bounded() && found.reach[1].is_bounded();
  }
}

template <class Node>
consteval void add_fold_traits(stage_traits& found) {
  if constexpr (!has_filter<Node>) {
    using terms = full_shape<child_type<Node, 0>>;
    if (found.touched == tap_set && found.is_tiled() &&
        greater(terms_in_place<typename Node::policy_type>, found.window_terms) != 0) {
      constexpr index rows = static_at<terms, 'r'>;
      constexpr index columns = static_at<terms, 's'>;
      const bool fits = rows > 0 && columns > 0 && rows <= most_chained_taps / columns;
      found.folded_taps[0] = fits ? static_cast<int>(rows) : 0;
      found.folded_taps[1] = fits ? static_cast<int>(columns) : 0;
    }
    found.loops_tiles = Node::what == kind::reduction && found.combines &&
                        found.layout == image_layout::planes &&
                        std::has_single_bit(found.touched) && (found.touched & tap_set) == 0;
  }
}

template <class Node>
consteval void add_filter_role(stage_traits& found) {
  using policy = typename Node::policy_type;
  using window = typename policy::filtering_type::window_type;
  using sliding = typename window::names;
  if (is_dense<policy> || sliding::rank > 2 || !std::is_same_v<typename Node::value_type, float>)
    return;
  found.window.along = set_of<sliding>;
  for (int i = 0; i < sliding::rank; ++i) {
    const index taps = decltype(window::taps)::statics[i];
    const index before = decltype(window::before)::statics[i];
    if (decltype(window::stride)::statics[i] != 1 || decltype(window::dilation)::statics[i] != 1 ||
        before < 0 || before >= taps || taps > most_chained_taps)
      return;
    found.window.taps[i] = static_cast<int>(taps);
    found.window.before[i] = static_cast<int>(before);
  }
  found.role =
      requires { requires policy::transposed; } ? filter_role::transposed : filter_role::forward;
  if (Node::what == kind::reduction) found.role = filter_role::gradient;
}

template <class Node, class Shape>
consteval stage_traits find_stage_traits() {
  using policy = typename Node::policy_type;
  stage_traits found{
      .reach = {reach_of<policy, 'h'>, reach_of<policy, 'w'>},
      .touched = set_of<typename touched_axes<policy>::type>,
      .layout = layout_of_image<Shape>,
      .in_memory = in_memory<Node>,
      .is_constant = has_constant_values<Node>,
      .blended = blended_taps<policy>,
      .rereads = rereads<policy>,
      .reloads = reloads<policy>,
      .bytes = sizeof(typename Node::value_type),
      .is_real = floating<typename Node::value_type>,
      .copies =
          copies_in<Shape, without<typename Shape::names, typename touched_axes<policy>::type>>()};
  found.moves = found.is_tiled() && found.touched != 0 && (found.touched & ~plane_set) == 0 &&
                found.reach[0].is_bounded() && found.reach[1].is_bounded();
  found.ends_tiles = Node::what == kind::reduction && !has_filter<Node> &&
                     (found.touched & plane_set) == plane_set;
  found.combines = requires { typename policy::operation; };
  found.sums = requires { requires std::is_same_v<typename policy::operation, summing>; };
  found.multiplies = multiplies<Node>;
  found.reshapes = std::is_same_v<policy, reshaping>;
  found.repeatable = has_strict_form<policy>;
  found.accumulates = requires { requires policy::accumulates; };
  constexpr char fastest = fastest_axis<decltype(stored_form<Node, Shape>())>;
  found.last = last_letter<typename Shape::names>;
  found.fastest = fastest;
  found.narrow =
      static_at<Shape, fastest> != dynamic && static_at<Shape, fastest> < least_wide_axis;
  found.node_bytes = sizeof(policy) + sizeof(Shape) + (2 * sizeof(index));
  found.long_line = long_line_axis<policy>;
  if constexpr (has_filter<Node>) add_filter_role<Node>(found);
  if constexpr (is_window<Node>) add_window_traits<decltype(policy::window)>(found);
  if constexpr (Node::what == kind::reduction) found.window_terms = window_terms<policy>();
  if constexpr (terms_in_place<policy> != 0 || Node::what == kind::reduction)
    add_fold_traits<Node>(found);
  if constexpr (Node::what == kind::contraction) {
    const int rows = policy::template line<'h'>::count;
    const int columns = policy::template line<'w'>::count;
    found.moves = found.moves && rows * columns <= most_chained_taps && found.long_line == '\0';
    if (policy::touched::rank == 1 && !policy::transposed && !is_dense<policy>)
      found.plain_line = last_letter<typename policy::touched>;
    found.strided_line = found.moves ? '\0' : strided_line_axis<Node>;
    found.taps[0] = found.moves ? rows : 0;
    found.taps[1] = found.moves ? columns : 0;
  }
  return found;
}
template <class Node, class Shape>
inline constexpr stage_traits stage_traits_of = find_stage_traits<Node, Shape>();

/// Where in a chain a value is wanted.
struct chain_place {
  int root = -1;        // of a launch; -1 if no tile can serve
  int frame = -1;       // the nearest user that does more than shift by a constant, or -1
  int copies = 1;       // how often it is computed, for axes that it lacks
  axis_set pinned = 0;  // axes on which a user on the way chose the coordinate
  int fold = -1;        // the fold of taps whose term it is a part of, or -1
  double share = 1;     // its elements for each of the root's
};

/// What one round of planning finds.
struct chain_state {
  bool unchainable = false;  // an anchor in its launch is one that no chain can have
  bool reaches = false;      // a filter that may be chained is beneath it, or is it
  bool has_window = false;   // one that a tile could serve is evaluated at its point
  bool folds = false;        // it is a fold of that window's taps, which a chain can compute
  int uses = 0;
  chain_place from{};  // where its users want it
  chain_place here{};  // where it is computed: a cut starts afresh

  // Of a launch's root.
  int leader = -1;      // a root of the same chain; the first has itself
  int end = -1;         // the vertex whose values are stored or reduced
  axis_set looped = 0;  // the axis that its end is folded along, if h and w are kept
  bool marked = false;
  bool weighed = false;  // this round has looked for where to split its chain

  bool held = false;            // it is a stage: computed once for the tile, and kept on chip
  bool copied = false;          // it is cut, and its users' chain loads a tile of it as a stage
  bool inlined = false;         // a filter computes it from stages as it reads
  bool contains_stage = false;  // it is a stage, or has one beneath
  bool streams = false;         // it reads whole rows of device memory, other than through a stage
  int stages = 0;               // that it reads
  int level = 0;    // stages of one level need no barrier between them; odd ones are wide
  int number = -1;  // as a stage
  int copy_number = -1;
  std::uint64_t bit = 0;        // of a leader; the chains after the first 64 have none
  std::uint64_t source_of = 0;  // the bits of the chains whose filters share its loads
};

}  // namespace heddle::detail
