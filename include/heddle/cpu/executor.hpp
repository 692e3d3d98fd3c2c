// The cpu executor.
#pragma once

#include <cstring>
#include <heddle/core/backend.hpp>
#include <heddle/cpu/map.hpp>
#include <heddle/cpu/reduce.hpp>
#include <heddle/cpu/scatter.hpp>
#include <heddle/cpu/sequence.hpp>
#include <heddle/cpu/stencil.hpp>
#include <new>

namespace heddle {

/// Runs on the host, on all cores where OpenMP is on, and returns when the work is done.
struct cpu {};

namespace detail {

template <class Task>
auto host_schedule_for() {
  if constexpr (constexpr kind anchor = anchor_type<Task>::what;
                !is_anchor(anchor) || has_block_reader<anchor_type<Task>>) {
    return std::type_identity<host_map<Task>>{};
  } else if constexpr (anchor == kind::contraction) {
    return std::type_identity<host_stencil<Task>>{};
  } else if constexpr (anchor == kind::reduction) {
    return std::type_identity<host_reduce<Task>>{};
  } else if constexpr (anchor == kind::scatter) {
    return std::type_identity<host_scatter<Task>>{};
  } else if constexpr (anchor == kind::scan) {
    return std::type_identity<host_scan<Task>>{};
  } else {
    return std::type_identity<host_ordering<Task>>{};
  }
}

template <>
struct backend<cpu> {
  template <class Task>
  using schedule = typename decltype(host_schedule_for<Task>())::type;

  static void* allocate(cpu, std::size_t bytes) {
    void* pointer = ::operator new(bytes, std::align_val_t{storage_alignment}, std::nothrow);
    if (pointer == nullptr) fail("cpu", "out of memory: ", bytes, " bytes were asked for");
    return pointer;
  }

  static void release(void* pointer) noexcept {
    ::operator delete(pointer, std::align_val_t{storage_alignment});
  }

  static void* borrow(cpu host, std::size_t bytes) { return allocate(host, bytes); }
  static void give_back(cpu, void* pointer) noexcept { release(pointer); }
  static void wait(cpu) {}

  static std::string obstacle(cpu, const void* pointer) {
    const auto on_device = is_device_tensor.load();
    if (on_device == nullptr || !on_device(pointer)) return {};
    return "a gpu tensor, which cpu cannot reach; copy it with a gpu executor";
  }

  static bool on_host(cpu host, const void* pointer) {
    const std::string where = obstacle(host, pointer);
    if (!where.empty()) fail("copy", "one side is in ", where);
    return true;
  }

  static void transfer(cpu, void* to, const void* from, std::size_t bytes) {
    std::memcpy(to, from, bytes);
  }

  template <class Task>
  static index check(cpu, const Task& work) {
    if constexpr (anchor_type<Task>::what == kind::reduction) {
      // It refuses more terms than 64 bits can count.
      element_count("run", host_reduce<Task>::terms_of(anchor_of(work), INT64_MAX));
    }
    return scratch_bytes<schedule<Task>>(work);
  }

  template <class Task>
  static int describe(cpu, const Task& work, plan::step& step) {
    schedule<Task>::describe(work, step);
    return 1;
  }

  template <class Task>
  static void execute(cpu, const Task& work, void* scratch) {
    schedule<Task>::execute(work, scratch);
  }
};

}  // namespace detail
}  // namespace heddle
