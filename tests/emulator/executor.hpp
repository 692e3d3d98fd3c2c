// An executor that runs the gpu schedules' own kernels on the host, a fibre to a thread.
#pragma once

#include <cstdint>
#include <heddle/gpu/dispatch.hpp>
#include <heddle/heddle.hpp>

#include "fibres.hpp"

namespace heddle::testing {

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

  static index most_items(emulator device) { return device.max_items; }

  template <class Kernel>
  static void launch(emulator device, const Kernel& kernel, launch_shape shape) {
    if (shape.threads > Kernel::most_threads)
      fail("emulator", "the block is past its launch bounds");
    testing::run_grid(shape.blocks, shape.threads, shape.shared_bytes, device.order,
                      [&](const testing::block& block) { kernel(block); });
  }

  static void* allocate(emulator, std::size_t bytes) { return host::allocate({}, bytes); }
  static void release(void* pointer) noexcept { host::release(pointer); }

  /// Workspace starts as NaN, so that reading a part that nothing wrote shows.
  static void* borrow(emulator device, std::size_t bytes) {
    return std::memset(allocate(device, bytes), 0xff, bytes);
  }

  static void give_back(emulator, void* pointer) noexcept { release(pointer); }
  static bool reaches(emulator, const void*) { return true; }
  static bool on_host(emulator, const void*) { return true; }
  static void wait(emulator) {}

  static void transfer(emulator, void* to, const void* from, std::size_t bytes) {
    host::transfer({}, to, from, bytes);
  }
};
