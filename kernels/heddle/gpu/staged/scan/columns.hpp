// Running sums along a slow axis. A thread goes down a pack of columns. Where those are few, it has
// only a strip of rows: a first launch then sums each strip, and the strips' sums are scanned
// alike.
#pragma once

#include <heddle/core/long_sum.hpp>
#include <heddle/geometry/scan.hpp>
#include <heddle/gpu/tuning/scan.hpp>
#include <heddle/graph/workspace.hpp>

namespace heddle::detail {

/// `strips` has a sum for each strip of each column, in the order in which they are taken.
template <class Scanning, char Down, char Inner>
struct column_scan_kernel {
  using total = typename Scanning::total;
  using order = joined<without<typename Scanning::names, axis<Inner>>, axis<Inner>>;
  using box = decltype(uniform_dims<order>(index{0}));
  using strip_view = decltype(packed_view("", std::declval<total*>(), box{}));
  static constexpr int batch = scan_packs(sizeof(total));
  static constexpr int most_threads = 128;
  static constexpr int least_blocks = 1;

  Scanning s;
  strip_view strips;
  grid<int, order::rank> items;
  int rows;        // of a strip
  bool only_sums;  // it writes `strips`, and else reads their running sums there

  template <class Block>
  HEDDLE_DETAIL_DEVICE void operator()(const Block& block) const {
    const unsigned thread = (block.index() * most_threads) + block.thread();
    if (thread >= static_cast<unsigned>(items.count)) return;
    const auto item = point_at(order{}, items.locate(static_cast<int>(thread)));
    const ramp<int, scan_lanes> x{get<Inner>(item) * scan_lanes};
    const auto live = within(x, s.template extent<Inner>());
    const auto strip = flat_with(item, put<Inner>(x), put<style_key>(vector_loads{}));
    const int height = s.template extent<Down>();
    const int top = get<Down>(item) * rows;
    const int end = lesser(top + rows, height);
    long_sum<pack<total, scan_lanes>> sum;
    if (!only_sums && top > 0) {
      sum.add(load(strips.pointer, strips.strides,
                   flat_with(strip, put<Down>(get<Down>(item) - 1), put<live_key>(live))));
    }
    HEDDLE_DETAIL_UNROLL_BY(1)
    for (int first = top; first < end; first += batch) {
      const auto point_of = [&](int k) {
        return flat_with(strip, put<Down>(s.in_turn(first + k, height)));
      };
      pack<total, scan_lanes> terms[batch];
      HEDDLE_DETAIL_UNROLL
      for (int k = 0; k < batch; ++k)
        terms[k] = s.terms_at(point_of(k), both(first + k < end, live));
      sum.end_run();
      HEDDLE_DETAIL_UNROLL
      for (int k = 0; k < batch; ++k) {
        sum.add(terms[k]);
        if (!only_sums) s.store(point_of(k), both(first + k < end, live), sum.value());
      }
    }
    if (only_sums) destination_at(strips, flat_with(strip, put<live_key>(live))).store(sum.value());
  }
};

/// The launches of one such scan.
template <class Scanning, char Down, char Inner>
class column_scan {
  using kernel = column_scan_kernel<Scanning, Down, Inner>;
  using total = typename kernel::total;
  using order = typename kernel::order;

 public:
  /// Without `rows` it chooses the strips itself.
  column_scan(const Scanning& s, void* scratch, index rows = 0)
      : s_(s), scratch_(scratch), box_(domain_of<order>(s.input)) {
    index& height = box_.values[position<order, Down>];
    const double columns = volume(box_) / static_cast<double>(height * scan_lanes);
    rows_ = static_cast<int>(rows != 0 ? rows : column_strip_rows(height, columns));
    height = ceil_div<index>(height, rows_);
  }

  [[nodiscard]] int rows() const { return rows_; }
  [[nodiscard]] auto strips() const {
    return packed_view("run", static_cast<total*>(scratch_), box_);
  }

  // NOLINTBEGIN(misc-no-recursion): each level has at most a thirty-second of the rows
  [[nodiscard]] index scratch_bytes() const {
    return has_strips() ? checked_sum("run", strip_bytes(), of_strips().scratch_bytes()) : 0;
  }

  /// Leaves in `strips` the columns' sums up to the end of each.
  template <class Launch>
  void sum_strips(index most_items, const Launch& launch) const {
    if (!has_strips()) return;
    launch_kernel(true, most_items, launch);
    of_strips().scan(most_items, launch);
  }

  template <class Launch>
  void scan(index most_items, const Launch& launch) const {
    sum_strips(most_items, launch);
    launch_kernel(false, most_items, launch);
  }
  // NOLINTEND(misc-no-recursion)

 private:
  [[nodiscard]] bool has_strips() const { return at<Down>(box_) > 1; }
  [[nodiscard]] index strip_bytes() const { return whole_units(byte_count<total>("run", box_)); }

  [[nodiscard]] auto of_strips() const {
    auto in_place =
        make_scanning<total, false>(storing_into<order>(strips()), memory_node(strips()));
    return column_scan<decltype(in_place), Down, Inner>(in_place,
                                                        bytes_on(scratch_, strip_bytes()));
  }

  template <class Launch>
  void launch_kernel(bool only_sums, index most_items, const Launch& launch) const {
    auto items = box_;
    items.values[order::rank - 1] = ceil_div<index>(at<Inner>(box_), scan_lanes);
    for_each_grid<int>(items, most_items, [&](const auto& part) {
      launch(kernel{s_, strips(), part, rows_, only_sums},
             thread_each(part.count, kernel::most_threads));
    });
  }

  Scanning s_;
  void* scratch_;
  typename kernel::box box_;  // with the strips along `Down`
  int rows_;
};

}  // namespace heddle::detail
