// The memory that many statements read and write, and a search for a write that overlaps anything.
//
// Regions are split into clusters by their addresses, and again by those addresses modulo a stride,
// which tells apart the tiles of one image or the channels of one tensor. Only what no such step
// separates is compared pair by pair.
#pragma once

#include <heddle/graph/overlap.hpp>
#include <span>
#include <vector>

namespace heddle::detail {

template <class Label>
class region_set {
 public:
  /// It copies the extents and the strides.
  void add(const region& r, bool written, const Label& label) {
    if (r.empty()) return;
    items_.push_back({r.low, r.high, entries_.size()});
    entries_.push_back({r, numbers_.size(), written, label});
    for (const index* numbers : {r.extents, r.strides}) {
      for (int i = 0; i < r.rank; ++i) numbers_.push_back(numbers[i]);
    }
  }

  void reserve(std::size_t count) {
    items_.reserve(count);
    entries_.reserve(count);
    numbers_.reserve(count * 2 * usual_rank);
  }

  struct entry {
    region memory;
    std::size_t first_number;
    bool written;
    Label label;
  };

  /// In the order in which they were added.
  std::span<const entry> entries() {
    for (entry& e : entries_) {
      e.memory.extents = numbers_.data() + e.first_number;
      e.memory.strides = e.memory.extents + e.memory.rank;
    }
    return entries_;
  }

  /// `f(written, other)` for pairs that overlap.
  template <class F>
  void for_each_overlap(const F& f) {
    entries();
    search(items_, f);
  }

 private:
  static constexpr std::size_t usual_rank = 4;

  /// An entry's bytes lie from `low` to `high`, perhaps modulo a stride.
  struct item {
    std::uintptr_t low;
    std::uintptr_t high;
    std::size_t entry;
  };

  // NOLINTBEGIN(misc-no-recursion): each level has fewer regions
  template <class F>
  void search(std::span<item> cluster, const F& f) {
    const auto writer =
        std::ranges::find_if(cluster, [&](const item& i) { return entries_[i.entry].written; });
    if (cluster.size() < 2 || writer == cluster.end()) return;
    const region& sample = entries_[writer->entry].memory;
    if (search_parts(cluster, 0, f)) return;
    for (int i = 0; i < sample.rank; ++i) {
      if (sample.extents[i] > 1 && search_parts(cluster, step_of(sample, i), f)) return;
    }
    project(cluster, 0);
    for (auto a = cluster.begin(); a != cluster.end(); ++a) {
      for (auto b = a + 1; b != cluster.end() && b->low < a->high; ++b)
        compare(entries_[a->entry], entries_[b->entry], f);
    }
  }

  /// Searches the parts of a cluster, if it has several. Modulo a period they lie on a circle.
  template <class F>
  bool search_parts(std::span<item> cluster, std::uintptr_t period, const F& f) {
    const std::uintptr_t end = project(cluster, period);
    std::uintptr_t reach = period != 0 && end > period ? end - period : 0;
    std::vector<std::size_t> starts;
    for (std::size_t i = 0; i < cluster.size(); ++i) {
      if (cluster[i].low >= reach) starts.push_back(i);
      reach = greater(reach, cluster[i].high);
    }
    if (starts.size() < 2) return false;
    const std::size_t turn = starts.front();
    std::ranges::rotate(cluster, cluster.begin() + static_cast<index>(turn));
    starts.push_back(cluster.size() + turn);
    for (std::size_t i = 1; i < starts.size(); ++i)
      search(cluster.subspan(starts[i - 1] - turn, starts[i] - starts[i - 1]), f);
    return true;
  }
  // NOLINTEND(misc-no-recursion)

  /// Sorts the items by their places modulo `period`, unless that is 0. Returns their last end.
  std::uintptr_t project(std::span<item> cluster, std::uintptr_t period) const {
    std::uintptr_t end = 0;
    for (item& i : cluster) {
      const region& r = entries_[i.entry].memory;
      i.low = period == 0 ? r.low : r.low % period;
      i.high = i.low + (r.high - r.low);
      for (int axis = 0; period != 0 && axis < r.rank; ++axis) {
        if (step_of(r, axis) % period == 0) i.high -= step_of(r, axis) * (r.extents[axis] - 1);
      }
      end = greater(end, i.high);
    }
    std::ranges::stable_sort(cluster, {}, &item::low);
    return end;
  }

  static std::uintptr_t step_of(const region& r, int axis) {
    return r.extents[axis] == 1 ? 0 : std::abs(r.strides[axis]) * r.element_size;
  }

  template <class F>
  static void compare(const entry& a, const entry& b, const F& f) {
    if ((a.written || b.written) && overlap(a.memory, b.memory)) a.written ? f(a, b) : f(b, a);
  }

  std::vector<item> items_;
  std::vector<entry> entries_;
  std::vector<index> numbers_;
};

}  // namespace heddle::detail
