// The emulator is itself tested: it must show the faults of a kernel that a GPU would hide.
#include "fibres.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <memory>
#include <numeric>
#include <stdexcept>
#include <utility>
#include <vector>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#endif

namespace {

using heddle::testing::block;
using heddle::testing::run_grid;
using heddle::testing::thread_order;

constexpr std::array both_orders{thread_order::forward, thread_order::reverse};

// Thread t publishes t, then reads what thread t - 1 published; thread 0 reads its own.
std::vector<float> read_left_neighbour(thread_order order, bool with_barrier) {
  std::vector<float> seen(4);
  run_grid(1, 4, 4 * sizeof(float), order, [&](const block& self) {
    auto* tile = reinterpret_cast<float*>(self.shared());
    tile[self.thread()] = static_cast<float>(self.thread());
    if (with_barrier) {
      self.barrier();
    }
    seen[self.thread()] = tile[std::max(self.thread(), 1U) - 1];
  });
  return seen;
}

}  // namespace

TEST_CASE("emulator: every thread of every block runs once, in the order asked for") {
  std::vector<std::pair<unsigned, unsigned>> expected{{0, 0}, {0, 1}, {0, 2},
                                                      {1, 0}, {1, 1}, {1, 2}};
  for (const thread_order order : both_orders) {
    std::vector<std::pair<unsigned, unsigned>> before;
    std::vector<std::pair<unsigned, unsigned>> after;
    run_grid(2, 3, 0, order, [&](const block& self) {
      before.emplace_back(self.index(), self.thread());
      self.barrier();
      after.emplace_back(self.index(), self.thread());
    });
    CHECK(before == expected);
    CHECK(after == expected);
    std::ranges::reverse(expected);
  }
}

TEST_CASE("emulator: barriers order a tree reduction over 1024 threads") {
  constexpr unsigned threads = 1024;
  for (const thread_order order : both_orders) {
    std::vector<unsigned> sums(3);
    run_grid(3, threads, threads * sizeof(unsigned), order, [&](const block& self) {
      auto* partial = reinterpret_cast<unsigned*>(self.shared());
      partial[self.thread()] = self.thread() + self.index();
      for (unsigned half = threads / 2; half > 0; half /= 2) {
        self.barrier();
        if (self.thread() < half) {
          partial[self.thread()] += partial[self.thread() + half];
        }
      }
      if (self.thread() == 0) {
        sums[self.index()] = partial[0];
      }
    });
    CHECK(sums == std::vector<unsigned>{523776, 524800, 525824});
  }
}

TEST_CASE("emulator: a missing barrier that forward order hides shows in reverse") {
  const std::vector<float> right{0, 0, 1, 2};
  CHECK(read_left_neighbour(thread_order::forward, true) == right);
  CHECK(read_left_neighbour(thread_order::reverse, true) == right);
  CHECK(read_left_neighbour(thread_order::forward, false) == right);
  CHECK(std::isnan(read_left_neighbour(thread_order::reverse, false)[3]));
}

TEST_CASE("emulator: shared memory is aligned, and starts each block as 0xFF") {
  constexpr int bytes = 37;
  run_grid(3, 1, bytes, thread_order::forward, [&](const block& self) {
    CHECK(reinterpret_cast<std::uintptr_t>(self.shared()) % 16 == 0);
    CHECK(std::count(self.shared(), self.shared() + bytes, 0xFF) == bytes);
    std::memset(self.shared(), 0, bytes);
#ifdef __SANITIZE_ADDRESS__
    CHECK(__asan_address_is_poisoned(self.shared() + bytes) != 0);
#endif
  });
}

TEST_CASE("emulator: each thread keeps a large frame of its own across a barrier") {
  run_grid(1, 8, 0, thread_order::forward, [](const block& self) {
    std::array<unsigned, 50000> frame{};
    std::iota(frame.begin(), frame.end(), self.thread());
    self.barrier();
    CHECK(frame.front() == self.thread());
    CHECK(frame.back() == self.thread() + frame.size() - 1);
  });
}

TEST_CASE(
    "emulator: threads that exit while others wait are an error, and the waiting ones are "
    "unwound") {
  for (const thread_order order : both_orders) {
    for (const int shared_barriers : {0, 2}) {
      const auto token = std::make_shared<int>();
      const auto kernel = [&](const block& self) {
        const std::vector held{token};
        for (int i = 0; i < shared_barriers; ++i) {
          self.barrier();
        }
        if (self.index() == 0 || self.thread() >= 3) {
          self.barrier();
        }
      };
      CHECK_THROWS_WITH_AS(
          run_grid(2, 8, 0, order, kernel),
          "run_grid: in block 1, 3 of 8 threads exited while the others wait at a barrier",
          std::logic_error);
      CHECK(token.use_count() == 1);
    }
  }
}

TEST_CASE("emulator: an exception from a thread reaches the caller, and the next grid runs") {
  const auto kernel = [](const block& self) {
    self.barrier();
    if (self.thread() == 2) {
      throw std::runtime_error("from thread 2");
    }
    self.barrier();
  };
  CHECK_THROWS_WITH_AS(run_grid(1, 4, 0, thread_order::forward, kernel), "from thread 2",
                       std::runtime_error);
  CHECK(read_left_neighbour(thread_order::forward, true) == std::vector<float>{0, 0, 1, 2});
}

TEST_CASE("emulator: a launch past CUDA's limits is refused") {
  constexpr std::size_t most_shared = std::size_t{227} * 1024;
  unsigned calls = 0;
  const auto launch = [&](unsigned blocks, unsigned threads, std::size_t shared_bytes) {
    run_grid(blocks, threads, shared_bytes, thread_order::forward, [&](const block&) { ++calls; });
  };
  CHECK_THROWS_AS(launch(0, 32, 0), std::invalid_argument);
  CHECK_THROWS_AS(launch(0x80000000U, 32, 0), std::invalid_argument);
  CHECK_THROWS_AS(launch(1, 0, 0), std::invalid_argument);
  CHECK_THROWS_AS(launch(1, 1025, 0), std::invalid_argument);
  CHECK_THROWS_AS(launch(1, 32, most_shared + 1), std::invalid_argument);
  CHECK(calls == 0);
  launch(1, 1024, most_shared);
  CHECK(calls == 1024);
}
