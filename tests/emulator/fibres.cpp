// The fibres behind run_grid, and the scheduler that takes a block from barrier to barrier.
#include "fibres.hpp"

#include <sys/mman.h>

#include <cstring>
#include <exception>
#include <memory>
#include <new>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#ifdef __SANITIZE_ADDRESS__
#define HEDDLE_FIBRES_ASAN
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#define HEDDLE_FIBRES_ASAN
#endif
#endif

#ifdef HEDDLE_FIBRES_ASAN
#include <sanitizer/asan_interface.h>
#include <sanitizer/common_interface_defs.h>
#endif

#if defined(__x86_64__) && defined(__ELF__) && !defined(HEDDLE_FIBRES_UCONTEXT)
// Pushes the callee-saved registers, leaves the stack pointer in *from, and pops those of the stack
// `to`. swapcontext also saves the signal mask, a system call that makes it over ten times slower.
extern "C" void heddle_switch_stack(void** from, void* to);
asm(R"(
  .pushsection .text
  .globl heddle_switch_stack
  .hidden heddle_switch_stack
  .type heddle_switch_stack, @function
heddle_switch_stack:
  pushq %rbp
  pushq %rbx
  pushq %r12
  pushq %r13
  pushq %r14
  pushq %r15
  movq %rsp, (%rdi)
  movq %rsi, %rsp
  popq %r15
  popq %r14
  popq %r13
  popq %r12
  popq %rbx
  popq %rbp
  ret
  .size heddle_switch_stack, . - heddle_switch_stack
  .popsection
)");

namespace {

class registers {
 public:
  // Lays out the stack as if `entry` had been called from address 0 and had switched away at once.
  void prepare(char* stack, std::size_t bytes, void (*entry)()) {
    constexpr int saved_registers = 6;
    void** top = reinterpret_cast<void**>(stack + bytes);
    top[-1] = nullptr;
    top[-2] = reinterpret_cast<void*>(entry);
    stack_pointer_ = static_cast<void*>(top - 2 - saved_registers);
  }

  void switch_to(const registers& next) {
    heddle_switch_stack(&stack_pointer_, next.stack_pointer_);
  }

 private:
  void* stack_pointer_ = nullptr;
};

}  // namespace
#else
#include <ucontext.h>

namespace {

class registers {
 public:
  void prepare(char* stack, std::size_t bytes, void (*entry)()) {
    getcontext(&context_);
    context_.uc_stack.ss_sp = stack;
    context_.uc_stack.ss_size = bytes;
    context_.uc_link = nullptr;
    makecontext(&context_, entry, 0);
  }

  void switch_to(const registers& next) { swapcontext(&context_, &next.context_); }

 private:
  ucontext_t context_{};
};

}  // namespace
#endif

namespace heddle::testing {
namespace {

constexpr unsigned max_blocks = 0x7FFFFFFF;
constexpr unsigned max_threads = 1024;
constexpr std::align_val_t shared_alignment{16};

// Unoptimised, instrumented kernels have frames of many kilobytes. Only the pages that are touched
// cost memory.
constexpr std::size_t stack_bytes = std::size_t{1024} * 1024;
// Inaccessible memory below each stack, a whole number of pages on every system, turns an overflow
// into a fault.
constexpr std::size_t stack_guard_bytes = std::size_t{64} * 1024;

// A suspended flow of control, with what AddressSanitizer must be told about its stack.
struct context {
  registers saved;
  const void* stack = nullptr;
  std::size_t bytes = 0;
  void* fake_stack = nullptr;
};

void announce_departure([[maybe_unused]] context& from, [[maybe_unused]] const context& to) {
#ifdef HEDDLE_FIBRES_ASAN
  __sanitizer_start_switch_fiber(&from.fake_stack, to.stack, to.bytes);
#endif
}

void announce_arrival([[maybe_unused]] const context& here, [[maybe_unused]] context& from) {
#ifdef HEDDLE_FIBRES_ASAN
  __sanitizer_finish_switch_fiber(here.fake_stack, &from.stack, &from.bytes);
#endif
}

// Suspends `here` until `there` switches back.
void transfer(context& here, context& there) {
  announce_departure(here, there);
  here.saved.switch_to(there.saved);
  announce_arrival(here, there);
}

// Thrown out of a barrier to unwind a thread whose block has failed.
struct abandoned {};

struct thread_job {
  const std::function<void(const block&)>* body = nullptr;
  unsigned index = 0;
  unsigned thread = 0;
  unsigned char* shared = nullptr;
};

}  // namespace

// A stack that runs one thread after another. It is idle, or holds a thread that waits at a
// barrier.
class fibre {
 public:
  fibre()
      : mapping_(static_cast<char*>(mmap(nullptr, stack_guard_bytes + stack_bytes,
                                         PROT_READ | PROT_WRITE,
                                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0))) {
    if (mapping_ == MAP_FAILED) {
      throw std::bad_alloc();
    }
    mprotect(mapping_, stack_guard_bytes, PROT_NONE);
    own_.stack = mapping_ + stack_guard_bytes;
    own_.bytes = stack_bytes;
    own_.saved.prepare(mapping_ + stack_guard_bytes, stack_bytes, &serve);
    newborn = this;
    transfer(scheduler_, own_);
    newborn = nullptr;
  }

  fibre(const fibre&) = delete;
  fibre(fibre&&) = delete;
  fibre& operator=(const fibre&) = delete;
  fibre& operator=(fibre&&) = delete;

  ~fibre() {
#ifdef HEDDLE_FIBRES_ASAN
    __asan_unpoison_memory_region(own_.stack, own_.bytes);  // the frame of serve() is never left
#endif
    munmap(mapping_, stack_guard_bytes + stack_bytes);
  }

  bool waiting() const { return waiting_; }
  bool paused() const { return waiting_ && pausing_; }

  // Both run the thread up to its next barrier or its end, and rethrow what it throws.
  void start(const thread_job& job) {
    job_ = job;
    resume();
  }

  void resume() {
    transfer(scheduler_, own_);
    if (failure_) {
      std::rethrow_exception(std::exchange(failure_, nullptr));
    }
  }

  // Unwinds a waiting thread, which leaves the fibre idle.
  void abandon() noexcept {
    abandoning_ = true;
    while (waiting_) {
      transfer(scheduler_, own_);
    }
    abandoning_ = false;
    failure_ = nullptr;
  }

  // Called by the thread itself.
  void wait(bool pausing) {
    waiting_ = true;
    pausing_ = pausing;
    transfer(own_, scheduler_);
    waiting_ = false;
    if (abandoning_) {
      throw abandoned{};
    }
  }

 private:
  [[noreturn]] static void serve() {
    fibre& self = *newborn;
    announce_arrival(self.own_, self.scheduler_);
    for (;;) {
      transfer(self.own_, self.scheduler_);
      try {
        (*self.job_.body)(block(self, self.job_.index, self.job_.thread, self.job_.shared));
      } catch (...) {
        self.failure_ = std::current_exception();
      }
    }
  }

  // The argument of serve(), which neither kind of context can pass as a pointer.
  static inline thread_local fibre* newborn = nullptr;

  char* mapping_;
  context own_;
  context scheduler_;
  thread_job job_;
  std::exception_ptr failure_;
  bool waiting_ = false;
  bool pausing_ = false;
  bool abandoning_ = false;
};

void block::barrier() const { owner_->wait(false); }
void block::pause() const { owner_->wait(true); }

namespace {

// Lends fibres to one block at a time. A thread that ends without meeting a barrier hands its fibre
// straight to the next, so a kernel without barriers runs on one warm stack.
class block_scheduler {
 public:
  void run(thread_job job, unsigned threads, thread_order order) {
    try {
      const std::size_t held = start_threads(job, threads, order);
      std::size_t waiting = settle(held);
      while (waiting == threads) {
        for (std::size_t turn = 0; turn < held; ++turn) fibres_[turn]->resume();
        waiting = settle(held);
      }
      if (waiting != 0) {
        throw std::logic_error("run_grid: in block " + std::to_string(job.index) + ", " +
                               std::to_string(threads - waiting) + " of " +
                               std::to_string(threads) +
                               " threads exited while the others wait at a barrier");
      }
    } catch (...) {
      for (const auto& each : fibres_) {
        each->abandon();
      }
      throw;
    }
  }

 private:
  // Both return the number of threads that now wait.
  std::size_t start_threads(thread_job job, unsigned threads, thread_order order) {
    std::size_t waiting = 0;
    for (unsigned turn = 0; turn < threads; ++turn) {
      if (waiting == fibres_.size()) {
        fibres_.push_back(std::make_unique<fibre>());
      }
      job.thread = order == thread_order::forward ? turn : threads - 1 - turn;
      fibres_[waiting]->start(job);
      waiting += fibres_[waiting]->waiting() ? 1 : 0;
    }
    return waiting;
  }

  // Runs the paused threads among the first fibres until each has ended or is at a barrier.
  std::size_t settle(std::size_t held) {
    for (;;) {
      std::size_t waiting = 0;
      bool paused = false;
      for (std::size_t turn = 0; turn < held; ++turn) {
        if (fibres_[turn]->paused()) fibres_[turn]->resume();
        waiting += fibres_[turn]->waiting() ? 1 : 0;
        paused = paused || fibres_[turn]->paused();
      }
      if (!paused) return waiting;
    }
  }

  std::vector<std::unique_ptr<fibre>> fibres_;
};

void check_limit(const char* what, std::size_t value, std::size_t least, std::size_t most) {
  if (value < least || value > most) {
    throw std::invalid_argument("run_grid: a launch takes " + std::to_string(least) + " to " +
                                std::to_string(most) + " " + what + ", not " +
                                std::to_string(value));
  }
}

struct shared_deleter {
  void operator()(unsigned char* memory) const { ::operator delete(memory, shared_alignment); }
};

}  // namespace

void run_grid(unsigned blocks, unsigned threads, std::size_t shared_bytes, thread_order order,
              const std::function<void(const block&)>& body) {
  check_limit("blocks", blocks, 1, max_blocks);
  check_limit("threads", threads, 1, max_threads);
  check_limit("bytes of shared memory", shared_bytes, 0, most_block_bytes);

  static thread_local block_scheduler scheduler;
  const std::unique_ptr<unsigned char, shared_deleter> shared(
      static_cast<unsigned char*>(::operator new(shared_bytes, shared_alignment)));
  for (unsigned turn = 0; turn < blocks; ++turn) {
    std::memset(shared.get(), 0xFF, shared_bytes);
    const unsigned index = order == thread_order::forward ? turn : blocks - 1 - turn;
    scheduler.run({.body = &body, .index = index, .shared = shared.get()}, threads, order);
  }
}

}  // namespace heddle::testing
