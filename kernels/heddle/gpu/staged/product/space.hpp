// What the kernels for matrix products share: the numbers of rows, columns and terms, the splits of
// a sum among blocks, and the way of a result to its place.
#pragma once

#include <heddle/gpu/staged/product/roles.hpp>
#include <heddle/gpu/staged/reduce/schedule.hpp>
#include <heddle/gpu/tile/pack_box.hpp>
#include <heddle/gpu/tile/partials.hpp>
#include <heddle/gpu/tuning/product.hpp>
#include <heddle/graph/workspace.hpp>

namespace heddle::detail {

/// The outputs that a task wants of its product, along each of the anchor's axes.
template <class Task>
auto wanted_shape(const Task& work) {
  const auto end = epilogue_of(work);
  return tabulate(typename anchor_type<Task>::names{},
                  [&]<char A>(axis<A>) { return index(end.template count<A>()); });
}

/// In packs of so many lanes.
template <class Task>
product_problem product_problem_of(const Task& work, int row_lanes, int lanes) {
  using roles = product_roles<Task>;
  const auto shape = wanted_shape(work);
  const auto packs = [](const auto& box, int each) {
    const index width = box.values[box.rank - 1];
    return width == 0 ? 0
                      : volume(box) / static_cast<double>(width) *
                            static_cast<double>(ceil_div(width, each));
  };
  const auto terms = arrange<typename roles::terms>(anchor_of(work).policy.extents);
  return {volume(arrange<typename roles::batch>(shape)),
          packs(arrange<typename roles::rows>(shape), row_lanes),
          packs(arrange<typename roles::columns>(shape), lanes), packs(terms, lanes),
          volume(shape) * volume(terms)};
}

/// Coordinates here count from the first output that is wanted.
template <class Task, int RowLanes, int Lanes>
struct product_space {
  using roles = product_roles<Task>;
  using anchor = typename roles::anchor;
  using total = typename roles::total;
  using names = typename anchor::names;
  /// The tiles' rows and columns are numbered along stand-ins.
  using order = joined<typename roles::batch, axes<split_axis, no_row, no_plane>>;
  using partial_names = joined<axis<split_axis>, typename roles::batch, typename roles::rows,
                               typename roles::columns>;

  decltype(epilogue_of(std::declval<Task>())) end;
  anchor node;
  decltype(uniform_dims<names>(index{0})) origin;
  pack_box<typename roles::rows, RowLanes> rows;
  pack_box<typename roles::columns, Lanes> columns;
  pack_box<typename roles::terms, Lanes> terms;
  int share;  // the packs of terms in one split
  partials_view<total, partial_names> partials;

  product_space(const Task& work, index each, void* scratch)
      : end(epilogue_of(work)),
        node(anchor_of(work)),
        origin(tabulate(names{}, [&]<char A>(axis<A>) { return index(end.template first<A>()); })),
        rows(decltype(rows)::of(wanted_shape(work))),
        columns(decltype(columns)::of(wanted_shape(work))),
        terms(decltype(terms)::of(node.policy.extents)),
        share(static_cast<int>(each)),
        partials(partials_in<total, partial_names>(
            scratch, ceil_div<index>(terms.packs.count, each), wanted_shape(work))) {
    end.offsets = {};
  }

  [[nodiscard]] HEDDLE_DETAIL_INLINE bool is_split() const { return share < terms.packs.count; }

  [[nodiscard]] index scratch_bytes() const {
    return is_split() ? whole_units(byte_count<total>("run", partials.shape)) : 0;
  }

  /// For tiles of so many packs.
  [[nodiscard]] auto tile_box(int row_packs, int column_packs) const {
    return arrange<order>(
        make_dims<axes<no_row, no_plane>>(ceil_div<index>(rows.packs.count, row_packs),
                                          ceil_div<index>(columns.packs.count, column_packs)),
        partials.shape);
  }

  template <class Launch>
  void combine(index most_items, const Launch& launch) const {
    if (is_split()) combine_partials<anchor>(end, partials, most_items, launch);
  }

  /// The packs of terms in a tile's split end here.
  template <class Tile>
  [[nodiscard]] HEDDLE_DETAIL_INLINE int terms_end(const Tile& tile) const {
    return lesser((get<split_axis>(tile) + 1) * share, terms.packs.count);
  }

  /// `p` with the anchor's own coordinates along these axes.
  template <class Point, char... A>
  [[nodiscard]] HEDDLE_DETAIL_INLINE auto in_anchor(const Point& p, axes<A...>) const {
    return flat_with(p, put<A>(shifted(get<A>(p), at<A>(origin)))...);
  }

  template <class Point, class Mask, class Values>
  HEDDLE_DETAIL_INLINE void store_partial(const Point& p, const Mask& live,
                                          const Values& values) const {
    destination_at(partials, flat_with(p, put<live_key>(live))).store(values);
  }

  /// One output's sum over a split, term by term and with the product's guards. It stops at the
  /// first NaN, so factors that are all NaN take little time.
  template <class Point>
  [[nodiscard]] HEDDLE_DETAIL_DEVICE total guarded_sum(const Point& output) const {
    constexpr char along = decltype(terms)::inner;
    const auto p = in_anchor(output, names{});
    double sum = 0;
    HEDDLE_DETAIL_UNROLL_BY(1)
    for (int i = get<split_axis>(p) * share; i < terms_end(p) && !is_nan(sum); ++i) {
      const auto q = terms.at_pack(p, i);
      HEDDLE_DETAIL_UNROLL_BY(1)
      for (int k = get<along>(q); k < lesser(get<along>(q) + Lanes, terms.width); ++k)
        sum += anchor::policy_type::term(node, flat_with(q, put<along>(k)));
    }
    return static_cast<total>(sum);
  }
};

}  // namespace heddle::detail
