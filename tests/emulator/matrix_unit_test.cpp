// The emulated matrix unit must show faults that leave the results right.
#include "matrix_unit.hpp"

#include <doctest/doctest.h>

#include <array>
#include <cstdint>
#include <stdexcept>

namespace {

using namespace heddle::detail;
using namespace heddle::testing;

enum class slip : std::uint8_t { none, no_wait_for_copy, early_release, unwritten_source };

// Thread 1 fills one stage twice, and thread 0 multiplies it each time.
void hand_over(slip made) {
  constexpr int full = 0;
  constexpr int empty = stage_barrier_bytes / 2;
  constexpr step_operands step{
      .strip = 0, .shift = 0, .stage = tile_rows * line_bytes, .last_copied = 0};
  alignas(vector_bytes) std::array<unsigned char, vector_bytes> source{};
  if (made == slip::unwritten_source) source.fill(0xff);

  run_grid(1, 2, most_shared_bytes, thread_order::reverse, [&](const block& self) {
    const matrix_unit unit(self);
    for (const int barrier : {full, empty}) matrix_unit::prepare(barrier, 1);
    self.barrier();
    tile_sums sums{};
    for (const unsigned lap : {0U, 1U}) {
      if (self.thread() == 1) {
        unit.await(empty, lap ^ 1U);
        unit.copy_unit(matrix_unit::strips() + step.stage,
                       reinterpret_cast<std::uintptr_t>(source.data()), true);
        unit.publish(full, true);
      } else {
        if (made != slip::no_wait_for_copy) unit.await(full, lap);
        unit.multiply<matrix_type::f16, step_shape<1, 32, line_units, tile_layout<false, false>>>(
            step, true, sums);
        if (made != slip::early_release) unit.finish<0>(sums);
        unit.release(empty);
      }
    }
  });
}

}  // namespace

TEST_CASE("emulator: the matrix unit finds races, and copies of workspace that nothing wrote") {
  CHECK_NOTHROW(hand_over(slip::none));
  CHECK_THROWS_WITH_AS(hand_over(slip::no_wait_for_copy),
                       "matrix_unit: a product races with a copy", std::logic_error);
  CHECK_THROWS_WITH_AS(hand_over(slip::early_release), "matrix_unit: a copy races with a product",
                       std::logic_error);
  CHECK_THROWS_WITH_AS(hand_over(slip::unwritten_source),
                       "matrix_unit: a copy reads workspace that nothing wrote", std::logic_error);
}
