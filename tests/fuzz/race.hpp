// Times a random expression at sizes past the cache, fused and with every value in memory, and
// checks that the two agree.
#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <random>
#include <string>
#include <vector>

#include "../support/element.hpp"
#include "../support/harness.hpp"

namespace test {

// Packed elements in the executor's memory. While sizes are being tried it holds none.
class large_buffer {
 public:
  using place = std::map<char, int>;

  large_buffer(element type, std::string axes, std::vector<int> extents, bool held);

  void* data() const { return memory_.get(); }
  int stride(std::size_t axis) const;
  std::string shape() const;

  // Some thousand elements from all over it.
  std::vector<double> samples() const;

  // Whole numbers from `low` to `high`.
  void randomise(int low, int high) const;
  void set(const std::function<double(place&)>& value_at) const;

 private:
  std::size_t count() const;
  // Repeats the first `period` values of `next` to the end.
  void fill(std::size_t period, const std::function<double()>& next) const;

  element type_;
  std::string axes_;
  std::vector<int> extents_;
  std::unique_ptr<void, void (*)(void*)> memory_;
};

// What one launch has to do at the least.
struct workload {
  double bytes;
  double operations;
};

// One form of the expression, at one draw of its sizes.
class race {
 public:
  using form = void (*)(race&);

  // Finds sizes at which the largest value has about `bytes`, and prints what both forms take.
  // The floor comes from the rate of `copy`.
  static void run(form fused, form stepwise, form copy, double bytes);

  // These draw as those of `trial` do.
  static void need(bool condition);
  int between(int low, int high);
  int size(int most) { return between((most + 1) / 2, most); }
  static int magnitude() { return 9; }

  // An extent that grows until the expression is large enough.
  int side() { return size(side_); }

  // Whether the buffers are real, and `time` measures.
  bool is_timed() const { return timed_; }

  // An operand or a step's result has so many bytes.
  void note(double bytes);
  void note_operand(const large_buffer& operand) { operands_ += ' ' + operand.shape(); }

  void time(action enqueue, const large_buffer& output, std::string plan,
            const std::vector<workload>& launches);

 private:
  race(unsigned seed, int side, bool timed) : random_(seed), side_(side), timed_(timed) {}

  std::mt19937 random_;
  int side_;
  bool timed_;
  double largest_ = 0;
  double seconds_ = 0;
  std::string operands_;
  std::string plan_;
  std::vector<double> samples_;
  double least_bytes_ = 0;  // with arithmetic counted as the bytes that take as long
};

}  // namespace test
