// An executor that runs the gpu schedules' own kernels on the host, a fibre to a thread.
#pragma once

#include <array>
#include <cstdint>
#include <heddle/gpu/dispatch.hpp>
#include <heddle/heddle.hpp>

#include "fibres.hpp"
#include "matrix_unit.hpp"

namespace heddle::testing {

/// A block with the warp's primitives, which here go through memory between two barriers.
struct cuda_block : block {
  using matrix_unit = testing::matrix_unit;

  template <class T, class Operation>
  T reduce_teams(T value, Operation operation, int team) const {
    static thread_local std::array<T, 1024> values;
    values.at(thread()) = value;
    barrier();
    for (int i = 1; thread() % team == 0 && i < team; ++i)
      value = operation(value, values.at(thread() + i));
    barrier();
    return value;
  }
};

struct emulator {
  thread_order order = thread_order::forward;
  /// The work items past which a schedule splits its grid.
  std::int64_t max_items = INT32_MAX;
};

}  // namespace heddle::testing

template <>
struct heddle::detail::backend<heddle::testing::emulator> : gpu_backend<testing::emulator> {
  using host = backend<cpu>;
  using emulator = testing::emulator;

#ifdef HEDDLE_NO_TENSOR_CORES
  static constexpr tensor_cores matrix_code = tensor_cores::never;
#else
  static constexpr tensor_cores matrix_code = tensor_cores::always;
#endif

  static index most_items(emulator device) { return device.max_items; }

  /// Few blocks and a short ring, so that small cases go round both.
  static matrix_hardware hardware(emulator) { return {matrix_path::mma, 2, 100 << 10U}; }

  template <class Kernel>
  static void launch(emulator device, const Kernel& kernel, launch_shape shape) {
    if (shape.threads > Kernel::most_threads ||
        shape.shared_bytes > greater<std::size_t>(most_shared_bytes, shape.shared_limit))
      fail("emulator", "the block is past its launch bounds");
    testing::run_grid(shape.blocks, shape.threads, shape.shared_bytes, device.order,
                      [&](const testing::block& block) { kernel(testing::cuda_block{block}); });
  }

  static void* allocate(emulator, std::size_t bytes) { return host::allocate({}, bytes); }
  static void release(void* pointer) noexcept { host::release(pointer); }

  /// Workspace starts as NaN, so that reading a part that nothing wrote shows.
  static void* borrow(emulator device, std::size_t bytes) {
    return std::memset(allocate(device, bytes), 0xff, bytes);
  }

  static void give_back(emulator, void* pointer) noexcept { release(pointer); }
  static std::string obstacle(emulator, const void*) { return {}; }
  static bool on_host(emulator, const void*) { return true; }
  static void wait(emulator) {}

  static void transfer(emulator, void* to, const void* from, std::size_t bytes) {
    host::transfer({}, to, from, bytes);
  }
};
