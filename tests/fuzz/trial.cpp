// Drawing sizes, and deciding how far a result may be from the oracle's.
#include "trial.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <iostream>
#include <numeric>
#include <utility>

namespace test {
namespace {

struct unsuitable {};

constexpr std::size_t most_elements = 40'000;
constexpr int draws_for_each_run = 300;

// Whole numbers stay so far below 2^24 that their partial sums are exact in float too.
constexpr double largest_value = 1 << 19;

// How many roundings of its largest number a step may be off by.
constexpr double roundings = 64;
constexpr double float_rounding = 0x1p-24;

double largest(const array& x) {
  double most = 0;
  for (const double value : x.values())
    most = std::isnan(value) ? HUGE_VAL : std::max(most, std::abs(value));
  return most;
}

double total_magnitude(const array& x) {
  double total = 0;
  for (const double value : x.values()) total += std::abs(value);
  return total;
}

}  // namespace

array rounded(const array& x, element type) {
  return oracle::apply(x, [&](double value) { return type.decode(type.encode(value)); });
}

void trial::repeat(int runs, void (*body)(trial&)) {
  int done = 0;
  for (int draw = 0; done < runs && draw < runs * draws_for_each_run; ++draw) {
    trial t(static_cast<unsigned>(draw));
    INFO("with", t.drawn_);
    try {
      body(t);
      ++done;
    } catch (const unsuitable&) {
      continue;
    }
  }
  std::cout << done << " runs\n";
}

void trial::need(bool condition) {
  if (!condition) throw unsuitable{};  // NOLINT(*-exception-baseclass): no failure, so no catch-all
}

int trial::between(int low, int high) {
  need(low <= high);
  return low + static_cast<int>(random_() % static_cast<unsigned>(high - low + 1));
}

int trial::size(int most) {
  const int kind = between(0, 39);
  if (kind < 5) return kind == 0 ? 0 : 1;
  return between(2, kind < 29 ? std::min(most, 12) : most);
}

drawn_place trial::place(const oracle::list& extents, spread how, bool is_input) {
  need(std::accumulate(extents.begin(), extents.end(), 1.0, std::multiplies<>()) <= most_elements);
  oracle::list order(extents.size());  // the fastest axis first
  std::iota(order.rbegin(), order.rend(), 0);
  for (int i = 1; how == spread::strided && std::cmp_less(i, order.size()); ++i)
    std::swap(order[static_cast<std::size_t>(i)], order[static_cast<std::size_t>(between(0, i))]);

  drawn_place result{oracle::list(extents.size()), between(0, 1) * between(0, 17)};
  int stride = how == spread::strided ? between(1, 2) : 1;
  for (const int axis : order) {
    const auto i = static_cast<std::size_t>(axis);
    const int sign = how == spread::strided ? between(is_input ? -1 : 0, 5) : 5;
    result.strides[i] = sign < 0 ? 0 : stride * (sign < 2 ? -1 : 1);
    stride = stride * extents[i] + (how == spread::packed ? 0 : between(0, 1) * between(0, 9));
  }
  drawn_ += is_input ? "\n  an input of" : "\n  an output of";
  for (std::size_t i = 0; i < extents.size(); ++i)
    drawn_ += " " + std::to_string(extents[i]) + " (" + std::to_string(result.strides[i]) + ")";
  drawn_ += " at offset " + std::to_string(result.offset);
  return result;
}

int trial::magnitude() const { return static_cast<int>(largest(result_)); }

void trial::then(function step, bool rounds) {
  result_ = step(result_);
  need(result_.form().count() <= most_elements && largest(result_) <= largest_value);
  stages_.push_back({std::move(step), rounds});
}

const array& trial::values(const buffer& operand) const {
  return &operand == replaced_ ? *replacement_ : operand.values();
}

// Every step that rounds is off by `noise` times the largest number that it saw.
array trial::replay(double noise) {
  array x = 0.0;
  for (const stage& each : stages_) {
    const double before = largest(x);
    x = each.step(x);
    if (!each.rounds || noise == 0) continue;
    const double error = noise * std::max(before, largest(x));
    x = oracle::apply(x, [&](double value) { return value + (between(0, 1) * 2 - 1) * error; });
  }
  return x;
}

void trial::settle() {
  if (std::ranges::none_of(stages_, &stage::rounds)) return;
  for (int i = 0; i < 3; ++i)
    tolerance_ = std::max(tolerance_, largest(replay(roundings * float_rounding) - result_));
}

void trial::require_result(const buffer& out) const {
  const array low = rounded(result_ - tolerance_, out.type());
  const array high = rounded(result_ + tolerance_, out.type());
  const array written = out.load();
  out.require(array(result_.form(), [&](const oracle::point& at) {
    return written[at] >= low[at] && written[at] <= high[at] ? written[at] : result_[at];
  }));
}

array trial::replay_with(const buffer& variable, const array& values) {
  replaced_ = &variable;
  replacement_ = &values;
  array result = replay(0);
  replaced_ = nullptr;
  replacement_ = nullptr;
  return result;
}

// The slopes on either side of x differ where there is a kink, and the gradient may be either.
void trial::predict(buffer& variable, const buffer& dy, smoothness known) {
  if (!known.affine) variable.randomise_reals(-3, 3);
  const array& x = variable.values();
  const array here = replay(0);
  const double step = known.affine ? 1 : 1e-5;
  const array direction(x.form(), [&](const oracle::point&) {
    return (between(0, 1) * 2 - 1) * between(500, 1000) / 1000.0;
  });
  const array right = (replay_with(variable, x + direction * step) - here) * dy.values() / step;
  const array left = (here - replay_with(variable, x - direction * step)) * dy.values() / step;
  const double precision = known.rounds_to_half ? 0x1p-8 : roundings * float_rounding;
  law_ = {known.affine ? "the adjoint law" : "a finite difference", direction,
          oracle::dot(right + left, 0.5), precision,
          total_magnitude(right - left) + precision * total_magnitude(right)};
}

void trial::require_gradient(const buffer& gradient) const {
  const array written = gradient.load();
  gradient.require(written);  // its guard bands
  const std::string fault = law_.difference(written);
  INFO(fault);
  REQUIRE(fault.empty());
}

}  // namespace test
