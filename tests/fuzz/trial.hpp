// One run of a random expression: it draws the sizes, follows the expression step by step with the
// oracle, and judges what an executor wrote.
#pragma once

#include <functional>
#include <random>
#include <string>
#include <vector>

#include "../support/buffer.hpp"
#include "../support/laws.hpp"
#include "spread.hpp"

namespace test {

using oracle::array;

struct drawn_place {
  oracle::list strides;
  int offset;
};

// What the generator knows of the derivative.
struct smoothness {
  bool affine;
  bool rounds_to_half;  // in the adjoint of a dense filter
};

class trial {
 public:
  // Runs `body` until it has found sizes that suit it `runs` times.
  static void repeat(int runs, void (*body)(trial&));

  // Gives up these sizes, unless the condition holds.
  static void need(bool condition);

  int between(int low, int high);
  // Now and then 0 or 1, and seldom more than 12.
  int size(int most);
  drawn_place place(const oracle::list& extents, spread how, bool is_input);

  // Of the result so far.
  int extent(char axis) const { return result_.extent(axis); }
  const array& result() const { return result_; }
  int magnitude() const;  // of its largest element, rounded down

  // The next step. One that `rounds` is not exact in `float`. It reads operands through `values`.
  void then(function step, bool rounds = false);
  const array& values(const buffer& operand) const;

  // Works out how far the steps' rounding can move the result.
  void settle();
  void require_result(const buffer& out) const;

  // Gives `variable` values at which it has no ties, and works out what its gradient must obey.
  void predict(buffer& variable, const buffer& dy, smoothness known);
  void require_gradient(const buffer& gradient) const;

 private:
  struct stage {
    function step;
    bool rounds;
  };

  explicit trial(unsigned seed) : random_(seed) {}
  array replay(double noise);
  array replay_with(const buffer& variable, const array& values);

  std::mt19937 random_;
  std::string drawn_;  // for the report of a failure
  std::vector<stage> stages_;
  array result_ = 0.0;
  double tolerance_ = 0;
  const buffer* replaced_ = nullptr;
  const array* replacement_ = nullptr;
  prediction law_{"no law", 0.0, 0, 0};
};

// What a store or a `cast` gives.
array rounded(const array& x, element type);

}  // namespace test
