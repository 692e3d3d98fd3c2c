// The workspace of a `run` that is given none.
//
// It comes from a memory pool of heddle's own. The device's default pool hands its memory back at
// each synchronisation, and to get it again takes longer than most runs.
//
// In a capture an allocation would become a node, and a graph with such a node cannot be cloned,
// nested, or instantiated twice. So the memory is allocated at once, and the graph owns it.
#pragma once

#include <atomic>
#include <forward_list>
#include <heddle/gpu/runtime/driver.cuh>
#include <heddle/gpu/runtime/stream_blocks.hpp>
#include <mutex>

#pragma GCC visibility push(hidden)
namespace heddle::detail {

/// While it lives, this thread may make the calls that a capture, on any thread, would forbid.
class beside_captures {
 public:
  beside_captures() { exchange(); }
  beside_captures(const beside_captures&) = delete;
  beside_captures& operator=(const beside_captures&) = delete;
  ~beside_captures() { exchange(); }

 private:
  void exchange() {
    try_cuda([&] { return cudaThreadExchangeStreamCaptureMode(&mode_); });
  }

  cudaStreamCaptureMode mode_ = cudaStreamCaptureModeRelaxed;
};

/// Any number of threads may use it.
class workspace_pool {
 public:
  /// It is never destroyed, since a graph may outlive any static object.
  static workspace_pool& get() {
    static auto* const only = new workspace_pool;
    return *only;
  }

  void* borrow(cudaStream_t stream, std::size_t bytes) {
    const unsigned long long context = enter_context();
    capture into{.stream = stream};
    cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
    check_cuda([&] { return cudaStreamGetCaptureInfo(stream, &status, &into.id, &into.graph); },
               "asking about the stream");
    if (status == cudaStreamCaptureStatusInvalidated) {
      fail("gpu", "an earlier error has invalidated the stream's capture");
    }
    const beside_captures relaxed;
    const std::scoped_lock lock(mutex_);
    source& from = source_of(context);
    if (from.pool == nullptr) from.pool = make_pool();
    free_abandoned(from);
    if (status == cudaStreamCaptureStatusNone) return borrow_now(from, stream, bytes);
    void* const shared = take_turn(into, bytes);
    return shared != nullptr ? shared : add_block(from, into, bytes);
  }

  void give_back(cudaStream_t stream, void* pointer) noexcept {
    const std::scoped_lock lock(mutex_);
    for (source& from : sources_) {
      if (from.kept.put_back(pointer)) return;
    }
    const beside_captures relaxed;
    for (graph_block& block : blocks_) {
      if (block.pointer != pointer) continue;
      const auto mark = [&] { return cudaEventRecord(block.last_use, stream); };
      block.is_idle = try_cuda(mark).status == cudaSuccess;
      return;
    }
    try_cuda([&] { return cudaFreeAsync(pointer, stream); });
  }

 private:
  /// Where the memory of one context comes from.
  struct source {
    unsigned long long context = 0;
    cudaMemPool_t pool = nullptr;
    cudaStream_t side = nullptr;  // allocates and frees the graphs' blocks, and is never captured
    stream_blocks kept;
  };

  struct capture {
    cudaStream_t stream = nullptr;
    unsigned long long id = 0;
    cudaGraph_t graph = nullptr;

    bool operator==(const capture&) const = default;
  };

  /// Memory that a graph owns. The runs that are captured from one stream take turns at it.
  struct graph_block {
    const source* from = nullptr;
    capture owner;
    void* pointer = nullptr;
    std::size_t bytes = 0;
    cudaEvent_t last_use = nullptr;
    bool is_idle = false;
    std::atomic<bool> is_owned = false;
  };

  source& source_of(unsigned long long context) {
    for (source& each : sources_) {
      if (each.context == context) return each;
    }
    sources_.emplace_front().context = context;
    return sources_.front();
  }

  [[gnu::cold]] static cudaMemPool_t make_pool() {
    if (device_attribute(cudaDevAttrMemoryPoolsSupported) == 0) {
      fail("run", "device ", current_device(),
           " has no memory pools to take workspace from; give the executor some, as in "
           "gpu{stream, workspace(pointer, bytes)}");
    }
    cudaMemPoolProps wanted{};
    wanted.allocType = cudaMemAllocationTypePinned;
    wanted.location.type = cudaMemLocationTypeDevice;
    wanted.location.id = current_device();
    cudaMemPool_t made = nullptr;
    const char* const doing = "making a memory pool, for want of a workspace(pointer, bytes),";
    check_cuda([&] { return cudaMemPoolCreate(&made, &wanted); }, doing);
    const auto set = [&](cudaMemPoolAttr attribute, auto value) {
      check_cuda([&] { return cudaMemPoolSetAttribute(made, attribute, &value); }, doing);
    };
    set(cudaMemPoolAttrReleaseThreshold, std::uint64_t{UINT64_MAX});
    // No stream is to wait for another's workspace.
    set(cudaMemPoolReuseAllowInternalDependencies, 0);
    return made;
  }

  static void* allocate(const source& from, cudaStream_t stream, std::size_t bytes) {
    void* pointer = nullptr;
    check_cuda([&] { return cudaMallocFromPoolAsync(&pointer, bytes, from.pool, stream); },
               "allocating ", bytes, " bytes of workspace");
    return pointer;
  }

  static void* borrow_now(source& from, cudaStream_t stream, std::size_t bytes) {
    unsigned long long id = 0;
    check_cuda([&] { return cudaStreamGetId(stream, &id); }, "asking about the stream");
    const auto fresh = [&](std::size_t size) { return allocate(from, stream, size); };
    const auto release = [&](void* old) { try_cuda([&] { return cudaFreeAsync(old, stream); }); };
    void* const kept = from.kept.take(id, bytes, fresh, release);
    return kept != nullptr ? kept : fresh(bytes);
  }

  /// A block that the capture has already, or null.
  void* take_turn(const capture& into, std::size_t bytes) {
    for (graph_block& block : blocks_) {
      if (block.owner != into || !block.is_idle || block.bytes < bytes) continue;
      // The stream's order is not enough, since a capture's dependencies can be replaced.
      check_cuda([&] { return cudaStreamWaitEvent(into.stream, block.last_use, 0); },
                 "ordering the uses of workspace");
      block.is_idle = false;
      return block.pointer;
    }
    return nullptr;
  }

  /// If it throws, the block is left unowned, and so is freed later.
  [[gnu::cold]] void* add_block(source& from, const capture& into, std::size_t bytes) {
    const char* const doing = "giving workspace to a graph";
    if (from.side == nullptr) {
      check_cuda([&] { return cudaStreamCreateWithFlags(&from.side, cudaStreamNonBlocking); },
                 doing);
    }
    void* const pointer = allocate(from, from.side, bytes);
    graph_block& block = blocks_.emplace_front();
    block.from = &from;
    block.owner = into;
    block.pointer = pointer;
    block.bytes = bytes;
    check_cuda([&] { return cudaStreamSynchronize(from.side); }, doing);
    check_cuda([&] { return cudaEventCreateWithFlags(&block.last_use, cudaEventDisableTiming); },
               doing);

    // CUDA calls this once the graph, its clones and their launches are gone. It may not call CUDA.
    const cudaHostFn_t abandon = [](void* own) {
      static_cast<graph_block*>(own)->is_owned = false;
    };
    cudaUserObject_t object = nullptr;
    check_cuda(
        [&] {
          return cudaUserObjectCreate(&object, &block, abandon, 1, cudaUserObjectNoDestructorSync);
        },
        doing);
    block.is_owned = true;
    const cuda_outcome retained =
        try_cuda([&] { return cudaGraphRetainUserObject(into.graph, object, 1, 0); });
    try_cuda([&] { return cudaUserObjectRelease(object, 1); });
    if (retained.status != cudaSuccess) fail_cuda(retained, {part_of(doing)});
    return pointer;
  }

  void free_abandoned(const source& from) {
    blocks_.remove_if([&](const graph_block& block) {
      if (block.is_owned || block.from != &from) return false;
      try_cuda([&] { return cudaFreeAsync(block.pointer, from.side); });
      if (block.last_use != nullptr) try_cuda([&] { return cudaEventDestroy(block.last_use); });
      return true;
    });
  }

  std::mutex mutex_;
  std::forward_list<source> sources_;
  std::forward_list<graph_block> blocks_;
};

}  // namespace heddle::detail
#pragma GCC visibility pop
