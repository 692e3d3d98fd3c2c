// An executor that runs the gpu schedules' own kernels on the host, a fibre to a thread.
#pragma once

#include <array>
#include <cstdint>
#include <heddle/gpu/backend.hpp>
#include <heddle/heddle.hpp>

#include "fibres.hpp"
#include "matrix_unit.hpp"

namespace heddle::testing {

/// A block with the warp's primitives, which here go through memory between two barriers.
struct cuda_block : block {
  using matrix_unit = testing::matrix_unit;

  unsigned first_blocks;  // that run before a gap
  unsigned skipped;

  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): kernels see only this type
  [[nodiscard]] unsigned index() const {
    return block::index() + (block::index() < first_blocks ? 0 : skipped);
  }

  template <class T>
  T exchange(T value, int distance) const {
    static thread_local std::array<T, 1024> values;
    values.at(thread()) = value;
    barrier();
    value = values.at(thread() ^ static_cast<unsigned>(distance));
    barrier();
    return value;
  }
};

struct emulator {
  thread_order order = thread_order::forward;
  /// The work items past which a schedule splits its grid.
  std::int64_t max_items = INT32_MAX;
  /// If not 0, only so many blocks at each end of a grid are run, since some run backwards.
  unsigned end_blocks = 0;
  /// If not null, the workspace, which must be large enough.
  void* workspace = nullptr;
  int shared_limit = most_block_bytes;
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

  static int shared_limit(emulator device) { return device.shared_limit; }

  /// Few blocks and a short ring, so that small cases go round both; but if only the ends
  /// run, a block for each tile.
  static matrix_hardware hardware(emulator device) {
    return {matrix_path::mma, device.end_blocks == 0 ? 2 : 1 << 24U, 100 << 10U};
  }

  template <kernel_on<testing::cuda_block> Kernel>
  static void launch(emulator device, const Kernel& kernel, launch_shape shape) {
    if (shape.blocks > INT32_MAX || shape.threads > Kernel::most_threads ||
        shape.shared_bytes > greater<std::size_t>(most_shared_bytes, shape.shared_limit))
      fail("emulator", "the launch is past its bounds");
    const unsigned skipped =
        device.end_blocks == 0 ? 0 : shape.blocks - lesser(shape.blocks, 2 * device.end_blocks);
    testing::run_grid(shape.blocks - skipped, shape.threads, shape.shared_bytes, device.order,
                      [&](const testing::block& block) {
                        kernel(testing::cuda_block{block, device.end_blocks, skipped});
                      });
  }

  /// These stand in for CUB's, and overwrite all the memory that CUB might.
  static void launch(emulator, const radix_sort<entry_sort>& sort, launch_shape) {
    std::memset(sort.spare, 0xff, static_cast<std::size_t>(sort.spare_bytes()));
    sort_by_bits(sort.to, std::copy_n(sort.from, sort.rows * sort.length, sort.to), sort.first_bit,
                 sort.end_bit());
  }

  static void launch(emulator, const radix_sort<pair_sort>& sort, launch_shape) {
    std::memset(sort.spare, 0xff, static_cast<std::size_t>(sort.spare_bytes()));
    auto* const both = static_cast<std::uint64_t*>(sort.spare);
    for (int i = 0; i < sort.length; ++i)
      both[i] = (std::uint64_t{sort.from.payloads[i]} << 32U) | sort.from.keys[i];
    sort_by_bits(both, both + sort.length, sort.first_bit, sort.end_bit());
    for (int i = 0; i < sort.length; ++i)
      sort.to.set(i, {static_cast<int>(both[i]), static_cast<std::uint32_t>(both[i] >> 32U)});
  }

  static void sort_by_bits(std::uint64_t* first, std::uint64_t* end, int first_bit, int end_bit) {
    const auto key_of = [&](std::uint64_t x) {
      return x << (64 - end_bit) >> (64 - end_bit + first_bit);
    };
    std::stable_sort(first, end, [&](auto a, auto b) { return key_of(a) < key_of(b); });
  }

  static void* allocate(emulator, std::size_t bytes) { return host::allocate({}, bytes); }
  static void release(void* pointer) noexcept { host::release(pointer); }

  /// Workspace starts as NaN, so that reading a part that nothing wrote shows.
  static void* borrow(emulator device, std::size_t bytes) {
    if (device.workspace != nullptr) return device.workspace;
    return std::memset(allocate(device, bytes), 0xff, bytes);
  }

  static void give_back(emulator device, void* pointer) noexcept {
    if (device.workspace == nullptr) release(pointer);
  }

  static std::string obstacle(emulator, const void*) { return {}; }
  static bool on_host(emulator, const void*) { return true; }
  static void wait(emulator) {}

  static void transfer(emulator, void* to, const void* from, std::size_t bytes) {
    host::transfer({}, to, from, bytes);
  }
};
