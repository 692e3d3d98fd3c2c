// Whether strided views share any byte. That is a bounded linear equation in whole numbers, which
// the strides of real tensors let a short search decide exactly.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <heddle/core/view.hpp>
#include <numeric>

namespace heddle::detail {

/// The memory of a view, without its type. It points into the view.
struct region {
  std::uintptr_t address;
  index element_size;
  int rank;
  const char* letters;
  const index* extents;
  const index* strides;
  std::uintptr_t low = address;
  std::uintptr_t high = address;  // one past the last byte; equal to `low` if there is none

  template <class View>
    requires is_view<View>
  explicit region(const View& v)
      : region(v.pointer, sizeof(*v.pointer), View::shape_type::names::letters, v.shape.values,
               v.strides.values) {}

  region(const void* data, index bytes, const char* names, const index* counts, const index* steps)
      : address(reinterpret_cast<std::uintptr_t>(data)),
        element_size(bytes),
        rank(static_cast<int>(std::strlen(names))),
        letters(names),
        extents(counts),
        strides(steps) {
    if (std::count(extents, extents + rank, 0) != 0) return;
    high += static_cast<std::uintptr_t>(bytes);
    for (int i = 0; i < rank; ++i) {
      const index reach = (extents[i] - 1) * strides[i] * element_size;
      (reach < 0 ? low : high) += static_cast<std::uintptr_t>(reach);
    }
  }

  [[nodiscard]] bool empty() const { return low == high; }
};

/// Decides whether some sum of x * step, with each x from 0 to its `most`, equals a target.
class bounded_sum {
 public:
  void add(index step, index most) {
    if (step == 0 || most == 0) return;
    std::size_t place = 0;
    while (place < count_ && terms_[place].step > step) ++place;
    if (place == count_ || terms_[place].step != step) {
      for (std::size_t i = count_++; i > place; --i) terms_[i] = terms_[i - 1];
      terms_[place] = {step, 0};
    }
    terms_[place].most += most;
  }

  /// Also true if the search runs out of patience, since the caller then has to assume the worst.
  // NOLINTNEXTLINE(misc-no-recursion): one level for each term
  bool can_reach(index target, std::size_t first = 0) {
    if (--patience_ < 0) return true;
    index rest = 0;
    for (std::size_t i = first; i < count_; ++i) rest += terms_[i].step * terms_[i].most;
    if (target <= 0 || target > rest) return target == 0;
    // The large steps make multiples of their common divisor; the small ones must make the
    // remainder.
    index common = 0;
    index small = rest;
    for (std::size_t i = first; i < count_; ++i) {
      common = std::gcd(common, terms_[i].step);
      small -= terms_[i].step * terms_[i].most;
      if (target % common > small) return false;
    }
    const auto [step, most] = terms_[first];
    const index fewest = ceil_div(greater<index>(target - (rest - (step * most)), 0), step);
    for (index x = lesser(most, target / step); x >= fewest; --x) {
      if (can_reach(target - (x * step), first + 1)) return true;
    }
    return false;
  }

 private:
  struct term {
    index step;
    index most;
  };

  /// For two views, each with an axis for every letter, and for the bytes of an element.
  static constexpr int most_terms = (2 * 52) + 1;

  term terms_[most_terms] = {};  // the largest step first
  std::size_t count_ = 0;
  int patience_ = 1 << 20;
};

inline bool overlap(const region& a, const region& b) {
  if (a.empty() || b.empty() || a.high <= b.low || b.high <= a.low) return false;
  // A byte counted up from a's first equals one counted down from b's last.
  bounded_sum sum;
  for (const region* r : {&a, &b}) {
    sum.add(1, r->element_size - 1);
    for (int i = 0; i < r->rank; ++i) {
      if (r->extents[i] > 1) sum.add(std::abs(r->strides[i]) * r->element_size, r->extents[i] - 1);
    }
  }
  return sum.can_reach(static_cast<index>(b.high - 1 - a.low));
}

/// An axis along which two of a region's points are the same element, or 0.
inline char self_overlap(const region& r) {
  for (int i = 0; i < r.rank && !r.empty(); ++i) {
    if (r.extents[i] == 1) continue;
    const index step = std::abs(r.strides[i]);
    const auto for_each_finer = [&](auto f) {
      for (int j = 0; j < r.rank; ++j) {
        const index other = r.extents[j] == 1 ? 0 : std::abs(r.strides[j]);
        if (other < step || (other == step && j > i)) f(other, r.extents[j] - 1);
      }
    };
    index reach = 0;
    for_each_finer([&](index other, index last) { reach += other * last; });
    if (reach < step) continue;
    // One or more steps along this axis equal some move, either way, along the finer ones.
    bounded_sum sum;
    sum.add(step, r.extents[i] - 2);
    for_each_finer([&](index other, index last) { sum.add(other, 2 * last); });
    if (sum.can_reach(reach - step)) return r.letters[i];
  }
  return '\0';
}

/// Whether `input` has, at each of the output's points, that point's own element.
inline bool identical(const region& output, const region& input) {
  if (output.address != input.address || output.element_size != input.element_size) return false;
  for (int i = 0; i < output.rank; ++i) {
    const int place = find_letter(input.letters, output.letters[i]);
    if (output.extents[i] > 1 && (place < 0 || input.strides[place] != output.strides[i])) {
      return false;
    }
  }
  return true;
}

}  // namespace heddle::detail
