// The search for sizes, the buffers and the clock of a race.
#include "race.hpp"

#include <doctest/doctest.h>
#include <sys/file.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <iostream>
#include <numeric>
#include <utility>

#include "../support/memory.hpp"

namespace test {
namespace {

struct unsuitable {};

constexpr int most_side = 1 << 26;
constexpr unsigned draws_for_each_side = 200;
// A prime, so that no two rows are equal.
constexpr std::size_t random_period = 262'139;

// An H100 does so many `float` operations in the time that it moves a byte.
constexpr double operations_a_byte = 22;

constexpr std::size_t sampled_elements = 10'000;

constexpr int rounds = 3;
constexpr double seconds_a_round = 0.005;

// Programs that run in one folder fill their buffers side by side, but time alone.
std::unique_ptr<std::FILE, int (*)(std::FILE*)> take_turn() {
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> folder(std::fopen(".", "r"), std::fclose);
  REQUIRE((folder && flock(fileno(folder.get()), LOCK_EX) == 0));
  return folder;
}

// Rounding may differ, and now and then that decides a comparison or an index.
void require_agreement(const std::vector<double>& fused, const std::vector<double>& stepwise) {
  double largest = 1;
  for (const double x : stepwise)
    largest = std::isfinite(x) ? std::max(largest, std::abs(x)) : largest;
  std::size_t differing = 0;
  for (std::size_t i = 0; i < fused.size(); ++i) {
    const bool both_lost = !std::isfinite(fused[i]) && !std::isfinite(stepwise[i]);
    if (!both_lost && !(std::abs(fused[i] - stepwise[i]) <= largest / 64)) ++differing;
  }
  REQUIRE(differing <= fused.size() / 50);
}

// The least time of a call. Reading `output` waits for the GPU.
double seconds_of(action enqueue, const void* output) {
  const auto mean_of = [&](int calls) {
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < calls; ++i) enqueue();
    std::byte first{};
    memory::download(&first, output, 1);
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / calls;
  };
  const auto turn = take_turn();
  mean_of(1);
  double least = mean_of(1);
  const int calls = static_cast<int>(std::min(seconds_a_round / least, 100.0));
  for (int i = 0; i < rounds && least < 1; ++i) least = std::min(least, mean_of(calls + 1));
  return least;
}

}  // namespace

large_buffer::large_buffer(element type, std::string axes, std::vector<int> extents, bool held)
    : type_(type),
      axes_(std::move(axes)),
      extents_(std::move(extents)),
      memory_(held ? memory::allocate((count() + 1) * type.bytes) : nullptr, memory::release) {}

std::size_t large_buffer::count() const {
  return std::accumulate(extents_.begin(), extents_.end(), std::size_t{1}, std::multiplies<>());
}

int large_buffer::stride(std::size_t axis) const {
  const auto faster = extents_.begin() + static_cast<std::ptrdiff_t>(axis) + 1;
  return std::accumulate(faster, extents_.end(), 1, std::multiplies<>());
}

std::string large_buffer::shape() const {
  std::string result = axes_;
  for (std::size_t i = 0; i < extents_.size(); ++i)
    result += (i == 0 ? ':' : 'x') + std::to_string(extents_[i]);
  return result;
}

std::vector<double> large_buffer::samples() const {
  const auto size = static_cast<std::size_t>(type_.bytes);
  std::vector<std::byte> bytes(count() * size);
  memory::download(bytes.data(), data(), bytes.size());
  std::minstd_rand random(static_cast<unsigned>(count()));
  std::vector<double> result(sampled_elements);
  for (double& value : result) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, &bytes[random() % count() * size], size);
    value = type_.decode(bits);
  }
  return result;
}

void large_buffer::fill(std::size_t period, const std::function<double()>& next) const {
  if (!memory_) return;
  const auto size = static_cast<std::size_t>(type_.bytes);
  std::vector<std::byte> bytes(count() * size);
  const std::size_t drawn = std::min(period, count()) * size;
  for (std::size_t at = 0; at < drawn; at += size) {
    const std::uint64_t bits = type_.encode(next());
    std::memcpy(&bytes[at], &bits, size);
  }
  for (std::size_t at = drawn; at < bytes.size(); at += drawn)
    std::memcpy(&bytes[at], bytes.data(), std::min(drawn, bytes.size() - at));
  memory::upload(data(), bytes.data(), bytes.size());
}

void large_buffer::randomise(int low, int high) const {
  std::minstd_rand random(static_cast<unsigned>(count()));
  std::uniform_int_distribution<int> values(low, high);
  fill(random_period, [&] { return values(random); });
}

void large_buffer::set(const std::function<double(place&)>& value_at) const {
  place at;
  fill(count(), [&] {
    const double value = value_at(at);
    for (std::size_t i = axes_.size(); i > 0; --i) {
      int& coordinate = at[axes_[i - 1]];
      coordinate = (coordinate + 1) % extents_[i - 1];
      if (coordinate != 0) break;
    }
    return value;
  });
}

void race::need(bool condition) {
  if (!condition) throw unsuitable{};  // NOLINT(*-exception-baseclass): no failure, so no catch-all
}

int race::between(int low, int high) {
  need(low <= high);
  return std::uniform_int_distribution<int>(low, high)(random_);
}

void race::note(double bytes) {
  need(bytes > 0 && bytes < 0x1p31);
  largest_ = std::max(largest_, bytes);
}

void race::time(action enqueue, const large_buffer& output, std::string plan,
                const std::vector<workload>& launches) {
  seconds_ = seconds_of(enqueue, output.data());
  samples_ = output.samples();
  plan_ = std::move(plan);
  for (const workload& launch : launches)
    least_bytes_ += std::max(launch.bytes, launch.operations / operations_a_byte);
}

void race::run(form fused, form stepwise, form copy, double bytes) {
  const auto suits = [&](unsigned seed, int side) {
    race tried(seed, side, false);
    try {
      stepwise(tried);
    } catch (const unsuitable&) {
      return false;
    }
    return tried.largest_ >= bytes && tried.largest_ <= 2 * bytes;
  };
  for (int side = 16; side <= most_side; side += side / 4) {
    for (unsigned seed = 0; seed < draws_for_each_side; ++seed) {
      if (!suits(seed, side)) continue;
      race together(seed, side, true);
      race apart(seed, side, true);
      race copied(seed, side, true);
      fused(together);
      stepwise(apart);
      copy(copied);
      std::cout << "operands" << together.operands_ << '\n';
      require_agreement(together.samples_, apart.samples_);
      if (apart.least_bytes_ < bytes / 2) {
        std::cout << "it reads too little of its operands to leave the cache\n";
        return;
      }
      const double floor = copied.seconds_ * apart.least_bytes_ / copied.least_bytes_;
      std::cout << "fused " << together.seconds_ << " s: " << together.plan_ << "\nstepwise "
                << apart.seconds_ << " s: " << apart.plan_ << "\nfloor " << floor << " s\n";
      return;
    }
  }
  std::cout << "no sizes suit it\n";
}

}  // namespace test
