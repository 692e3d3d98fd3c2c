// The gpu executor: launches, memory and copies.
#pragma once

#include <cuda_runtime.h>

#include <heddle/gpu/runtime/pointers.cuh>
#include <heddle/gpu/runtime/pool.cuh>
#include <heddle/gpu/runtime/sort.cuh>
#include <heddle/gpu/runtime/tensors.hpp>
#include <heddle/heddle.hpp>

// A shared library exports no schedule, since another that is built from the same source may have
// other flags. `file_gpu` is not enough: g++ gives the lambdas in a member the visibility of its
// class.
#pragma GCC visibility push(hidden)
#include <heddle/gpu/backend.hpp>
#include <heddle/gpu/gemm/instructions.cuh>
#include <heddle/gpu/runtime/launch.cuh>
#pragma GCC visibility pop

#ifdef HEDDLE_NVTX
#include <nvtx3/nvtx3.hpp>
#endif

namespace heddle {
namespace detail {

struct lent_memory {
  void* pointer = nullptr;
  std::size_t bytes = 0;
  bool given = false;
};

}  // namespace detail

/// Device memory for a `gpu` executor to use as workspace. It starts on a 16-byte boundary, and
/// `explain` says how many bytes a `run` needs.
inline detail::lent_memory workspace(void* pointer, std::size_t bytes) {
  return {pointer, bytes, true};
}

/// Enqueues work on a stream of the current device, and does not wait for it. Without a
/// `workspace`, a `run` that needs some takes it from a memory pool of heddle's own.
class gpu {
 public:
  gpu() = default;
  explicit gpu(cudaStream_t stream, detail::lent_memory memory = {})
      : stream_(stream), memory_(memory) {}

  [[nodiscard]] cudaStream_t stream() const { return stream_; }

 private:
  friend struct detail::backend<gpu>;

  cudaStream_t stream_ = nullptr;
  detail::lent_memory memory_;
};

#pragma GCC visibility push(hidden)
namespace detail {

struct cuda_block {
  using matrix_unit = cuda_matrix_unit;

  [[nodiscard]] HEDDLE_DETAIL_DEVICE static unsigned thread() { return threadIdx.x; }
  [[nodiscard]] HEDDLE_DETAIL_DEVICE static unsigned index() { return blockIdx.x; }
  HEDDLE_DETAIL_DEVICE static void barrier() { __syncthreads(); }

  [[nodiscard]] HEDDLE_DETAIL_DEVICE static unsigned char* shared() {
    extern __shared__ __align__(16) unsigned char heddle_shared_memory[];
    return heddle_shared_memory;
  }

  /// The values of the thread whose number differs from this one's in the bit `distance`, which is
  /// within a warp. All threads of the block call this. CUB's header for a warp's reduction
  /// would add 12 s to the time that nvcc takes for every file.
  template <class T, int Lanes>
  HEDDLE_DETAIL_DEVICE static pack<T, Lanes> exchange(const pack<T, Lanes>& values, int distance) {
    return lanewise([&](T x) { return static_cast<T>(__shfl_xor_sync(~0U, x, distance)); }, values);
  }
};

static_assert(thread_block<cuda_block>);

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 800
#define HEDDLE_DETAIL_PATH matrix_path::none
#else
#define HEDDLE_DETAIL_PATH tile_multiplier::path
#endif

template <class Kernel>
inline constexpr int thread_bound =
    uses_matrix_unit<Kernel> ? multiplying_threads + tile_multiplier::loaders
                             : Kernel::most_threads;

// As a grid constant the kernel is read in place; a copy would put taps into local memory.
// Kernels are static, so that each source file launches the code that its own flags made.
template <class Kernel>
static __global__ void __launch_bounds__(thread_bound<Kernel>, Kernel::least_blocks)
    entry(const __grid_constant__ Kernel kernel) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  cudaGridDependencySynchronize();  // see `launcher`
#endif
  if constexpr (HEDDLE_DETAIL_PATH != matrix_path::none || !uses_matrix_unit<Kernel>)
    kernel(cuda_block{});
}

/// Never launched. Its bound tells the host which of the compiled paths the device would run.
template <class>
static __global__ void __launch_bounds__(warp_size * (1 + static_cast<int>(HEDDLE_DETAIL_PATH)))
    path_probe() {}
#undef HEDDLE_DETAIL_PATH

#ifdef HEDDLE_NVTX
struct profiler_domain {
  static constexpr const char* name = "heddle";
};
#endif

/// A `gpu` as one source file sees it. `gpu` itself is one type in all files, so that they can pass
/// executors and tensors to each other.
template <class File>
struct file_gpu {
  cudaStream_t stream;  // never 0, whose meaning depends on the file
  lent_memory memory;
};

template <>
struct [[gnu::visibility("hidden")]] backend<gpu> {
  using tuning = chain_tuning;
  static constexpr bool has_own_memory = true;

  template <class File>
  static file_gpu<File> in_file(const gpu& device) {
    static_cast<void>(&path_probe<File>);  // the device's pass skips what `explain` does with it
    if (device.stream_ != nullptr) return {device.stream_, device.memory_};
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
    return {cudaStreamPerThread, device.memory_};
#else
    return {cudaStreamLegacy, device.memory_};
#endif
  }

  // A tensor may outlive the stream that it was made on, so its memory is not stream-ordered.
  static void* allocate(const gpu&, std::size_t bytes) {
    void* pointer = nullptr;
    check_cuda([&] { return cudaMalloc(&pointer, bytes); }, "allocating ", bytes, " bytes");
    device_tensors::add(pointer, bytes);
    return pointer;
  }

  static void release(void* pointer) noexcept {
    device_tensors::remove(pointer);
    static_cast<void>(cudaFree(pointer));
  }

  static std::string obstacle(const gpu& device, const void* pointer) {
    return obstacle_for_device(pointer, capturable_stream(device));
  }

  static memory_place place_of(const gpu& device, const void* pointer) {
    if (pointer == nullptr) return {memory_kind::device, current_device()};
    return detail::place_of(pointer, capturable_stream(device));
  }

 private:
  /// Of the two default streams, only the thread's can be captured.
  static cudaStream_t capturable_stream(const gpu& device) {
    return device.stream_ != nullptr ? device.stream_ : cudaStreamPerThread;
  }
};

template <class File>
struct backend<file_gpu<File>> : gpu_backend<file_gpu<File>> {
  using device_type = file_gpu<File>;

  static constexpr bool has_own_memory = true;

  template <class>
  static device_type in_file(const device_type& device) {
    return device;
  }

#if defined(HEDDLE_NO_TENSOR_CORES) || !defined(__CUDA_ARCH_LIST__)
  static constexpr tensor_cores matrix_code = tensor_cores::never;
#else
  static constexpr tensor_cores matrix_code = [] {
    if (std::max({__CUDA_ARCH_LIST__}) < 800) return tensor_cores::never;
    return std::min({__CUDA_ARCH_LIST__}) < 800 ? tensor_cores::sometimes : tensor_cores::always;
  }();
#endif

  static index most_items(const device_type&) { return INT32_MAX; }

  /// `explain` needs no GPU, and no plan depends on this.
  static int shared_limit(const device_type&) {
    int device = 0;
    int limit = least_shared_limit;
    if (try_cuda([&] { return cudaGetDevice(&device); }).status != cudaSuccess) return limit;
    try_cuda([&] {
      return cudaDeviceGetAttribute(&limit, cudaDevAttrMaxSharedMemoryPerBlockOptin, device);
    });
    return limit;
  }

  /// `explain` needs no GPU, and without one a launch reports the cause.
  static matrix_hardware hardware(const device_type&) {
    cudaFuncAttributes probe{};
    const auto ask = [&] { return cudaFuncGetAttributes(&probe, path_probe<File>); };
    if (try_cuda(ask).status != cudaSuccess) return {matrix_path::unknown, 1, most_shared_bytes};
    return {static_cast<matrix_path>((probe.maxThreadsPerBlock / warp_size) - 1),
            device_attribute(cudaDevAttrMultiProcessorCount),
            device_attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin)};
  }

#ifdef HEDDLE_NVTX
  template <class Task>
  static void execute(const device_type& device, const Task& work, void* scratch) {
    plan::step step;
    backend::describe(device, work, step);
    const nvtx3::scoped_range_in<profiler_domain> range(text(step.schedule, " ", step.tile));
    gpu_backend<device_type>::execute(device, work, scratch);
  }
#endif

  template <class Kernel>
  static void launch(const device_type& device, const Kernel& kernel, launch_shape shape) {
    static_assert(sizeof(Kernel) <= most_parameter_bytes,
                  "heddle: the expression is too large for one kernel; name what it uses twice");
    if constexpr (uses_matrix_unit<Kernel>) shape.threads = 0;  // they depend on the architecture
    thread_local launcher kept;
    kept.launch(reinterpret_cast<const void*>(entry<Kernel>), &kernel, shape, device.stream);
  }

  template <is_library_call Sort>
  static void launch(const device_type& device, const Sort& sort, launch_shape) {
    sort_with_cub(sort, device.stream);
  }

  static void* borrow(const device_type& device, std::size_t bytes) {
    const lent_memory& lent = device.memory;
    if (!lent.given) return workspace_pool::get().borrow(device.stream, bytes);
    if (lent.bytes < bytes) {
      fail("run", "the workspace has ", lent.bytes, " bytes, but ", bytes, " are needed");
    } else if (reinterpret_cast<std::uintptr_t>(lent.pointer) % vector_bytes != 0) {
      fail("run", "the workspace does not start on a boundary of ", vector_bytes, " bytes");
    } else if (const std::string where = obstacle(device, lent.pointer); !where.empty()) {
      fail("run", "the workspace is in ", where);
    }
    return lent.pointer;
  }

  static void give_back(const device_type& device, void* pointer) noexcept {
    if (!device.memory.given) workspace_pool::get().give_back(device.stream, pointer);
  }

  static std::string obstacle(const device_type& device, const void* pointer) {
    return obstacle_for_device(pointer, device.stream);
  }

  static allocation usable_around(const device_type&, std::uintptr_t address) {
    return mapped_around(address);
  }

  static bool on_host(const device_type& device, const void* pointer) {
    const memory_kind kind = place_of(pointer, device.stream).kind;
    return kind == memory_kind::pageable || kind == memory_kind::pinned;
  }

  static void transfer(const device_type& device, void* to, const void* from, std::size_t bytes) {
    check_cuda([&] { return cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, device.stream); },
               "copying ", bytes, " bytes");
  }

  static void wait(const device_type& device) {
    check_cuda([&] { return cudaStreamSynchronize(device.stream); }, "waiting for the stream");
  }
};

}  // namespace detail
#pragma GCC visibility pop
}  // namespace heddle
