// Cuts an output into blocks, and visits them on all cores.
#pragma once

#include <heddle/cpu/block.hpp>
#include <heddle/cpu/parallel.hpp>

namespace heddle::detail::on_cpu {

/// Blocks go down a strip for `band` rows before they move along, so that they find the inputs of
/// their neighbours in the cache. No result depends on that order, or on the number of threads.
struct block_walk {
  const char* letters;
  const index* extents;
  char along;
  char across;  // or 0, like `down`
  char down;
  int band;
  int most_elements;  // in a block
  int cost;           // of an element, in loads and stores

  [[nodiscard]] index extent(char letter) const {
    const int place = find_letter(letters, letter);
    return letter == '\0' || place < 0 ? 1 : extents[place];
  }

  [[nodiscard]] int planes() const {
    return static_cast<int>(bounded<index>(extent(across), 1, most_planes));
  }

  /// The elements of a line: whole vectors, and about as many in each strip.
  [[nodiscard]] int strip() const {
    const auto width = greater<index>(extent(along), 1);
    const index even = ceil_div(width, ceil_div<index>(width, most_elements / planes()));
    return static_cast<int>(lesser(next_multiple<index>(even, whole_vector), width));
  }

  /// `write(task, block)` for each block.
  void visit(const void* task, void (*write)(const void*, const block&)) const {
    const int length = strip();
    const auto rows = bounded<index>(extent(down), 1, band);
    // The digits of a block's number, from the fastest, with the coordinates that each is worth.
    digit digits[most_digits] = {{down, rows, 1},
                                 {along, ceil_div<index>(extent(along), length), length},
                                 {down, ceil_div(extent(down), rows), rows},
                                 {across, ceil_div<index>(extent(across), planes()), planes()}};
    int rank = 4;
    for (auto i = static_cast<int>(std::strlen(letters)) - 1; i >= 0; --i) {
      if (letters[i] != along && letters[i] != across && letters[i] != down)
        digits[rank++] = {letters[i], extents[i], 1};
    }
    index count = 1;
    for (int i = 0; i < rank; ++i) count *= digits[i].count;
    const auto least = ceil_div<index>(batch_elements, index{length} * planes() * cost);
    const index share = greater(ceil_div(count, most_threads()), least);
    for_each_batch(ceil_div(count, share), [&](index batch) {
      // There is room for the inputs of a strided window, or of a resize that shrinks.
      block_context context(next_multiple(3 * length, whole_vector) + least_pitch, planes());
      visit_some(context, digits, rank, batch * share, lesser(share, count - (batch * share)), task,
                 write);
    });
  }

 private:
  static constexpr int whole_vector = 64;
  static constexpr int least_pitch = 5 * whole_vector;
  static constexpr int most_digits = 64;

  struct digit {
    char letter;
    index count;
    index worth;
  };

  void visit_some(block_context& context, const digit* digits, int rank, index first, index count,
                  const void* task, void (*write)(const void*, const block&)) const {
    const index width = extent(along);
    const index depth = extent(across);
    const index height = extent(down);
    index here[most_digits];
    for (int i = 0; i < rank; first /= digits[i++].count) here[i] = first % digits[i].count;
    for (; count > 0; --count) {
      for (int i = 1; i < rank; ++i) context.at(digits[i].letter) = here[i] * digits[i].worth;
      const index row = (here[2] * digits[2].worth) + here[0];
      context.at(down) = row;
      const auto part = [&](int i, index end) {
        return static_cast<int>(lesser(digits[i].worth, end - (here[i] * digits[i].worth)));
      };
      if (row < height) write(task, {&context, along, across, part(1, width), part(3, depth)});
      for (int i = 0; i < rank && ++here[i] == digits[i].count; ++i) here[i] = 0;
    }
  }
};

}  // namespace heddle::detail::on_cpu
