// What the library needs of an executor.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace heddle::detail {

/// Some bytes of memory, or none.
struct allocation {
  std::uintptr_t first = 0;
  std::size_t bytes = 0;

  [[nodiscard]] bool has(std::uintptr_t address) const { return address - first < bytes; }
};

/// Each executor specialises this, with static members that take the executor first:
///
///   allocate(bytes), release(pointer)  storage for a tensor; `release` takes no executor
///   borrow(bytes), give_back(pointer)  workspace, for work that is enqueued between the two
///   obstacle(pointer)                  words for memory that its kernels cannot use; else empty
///   on_host(pointer)                   whether the host can use this memory
///   transfer(to, from, bytes), wait()  copies in order with other work; waits for all of it
///   check(task)                        refuses a task past a limit; returns its scratch bytes
///   describe(task, step)               fills in a step of `explain`, and returns its launches
///   execute(task, scratch)             runs or enqueues a task
///
/// and, if a task may be a chain or a row launch, a type `tuning` with a `chain_model`. If the host
/// cannot use its tensors, it has `has_own_memory`, and `place_of(pointer)`. If `obstacle` is slow,
/// it has `usable_around(address)`: the allocation there, if its kernels can use that.
///
/// Its kernels then depend on the flags of a source file, so it leaves all but the storage and
/// `obstacle` to the backend of `in_file<File>(executor)`; see `in_this_file`.
template <class Executor>
struct backend;

template <class Executor>
concept executor = requires { sizeof(backend<Executor>); };

template <class Executor>
struct tuning_of {
  using type = void;
};
template <class Executor>
  requires requires { typename backend<Executor>::tuning; }
struct tuning_of<Executor> {
  using type = typename backend<Executor>::tuning;
};

template <class Executor>
inline constexpr bool has_own_memory = requires { requires backend<Executor>::has_own_memory; };

namespace {  // NOLINT(misc-anonymous-namespace-in-header): it is to differ in each file
struct this_file {};
}  // namespace

/// The executor that does the work. Its type may be private to the source file, and then so is all
/// code that is made for it: the linker cannot swap in that of a file with other flags. For the
/// same reason, every function on the way from a user's call to this one is `static`.
template <class Executor>
static auto in_this_file(const Executor& executor) {
  if constexpr (has_own_memory<Executor>) {
    return backend<Executor>::template in_file<this_file>(executor);
  } else {
    return executor;
  }
}

enum class memory_kind : std::uint8_t { pageable, pinned, managed, device };

struct memory_place {
  memory_kind kind = memory_kind::pageable;
  int device = 0;  // only for a device's own memory
};

/// Whether a pointer is into a tensor on a device. It is null until there has been one.
[[gnu::visibility("default")]] inline std::atomic<bool (*)(const void*)> is_device_tensor = nullptr;

/// Workspace and tensors start on a boundary of this many bytes, as `cudaMalloc` does.
inline constexpr std::size_t storage_alignment = 256;

/// Workspace that is held for one call.
template <executor Executor>
class scratch {
 public:
  scratch(const Executor& owner, std::size_t bytes)
      : owner_(owner), pointer_(bytes == 0 ? nullptr : backend<Executor>::borrow(owner, bytes)) {}
  scratch(const scratch&) = delete;
  scratch& operator=(const scratch&) = delete;
  ~scratch() {
    if (pointer_ != nullptr) backend<Executor>::give_back(owner_, pointer_);
  }

  [[nodiscard]] void* data() const { return pointer_; }

 private:
  Executor owner_;
  void* pointer_;
};

}  // namespace heddle::detail
