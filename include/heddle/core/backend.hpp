// What the library needs of an executor.
#pragma once

#include <atomic>
#include <cstddef>

namespace heddle::detail {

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
/// and `runs_chains`, if a task may be one. If the host cannot use its tensors, it has
/// `has_own_memory`, and `device_of(pointer)`, which takes no executor.
template <class Executor>
struct backend;

template <class Executor>
concept executor = requires { sizeof(backend<Executor>); };

template <class Executor>
inline constexpr bool runs_chains = requires { requires backend<Executor>::runs_chains; };

template <class Executor>
inline constexpr bool has_own_memory = requires { requires backend<Executor>::has_own_memory; };

/// Whether a pointer is into a tensor on a device. It is null until there has been one.
inline std::atomic<bool (*)(const void*)> is_device_tensor = nullptr;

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
