// The gpu executor: launches, memory and copies.
#pragma once

#include <cuda_runtime.h>

#include <heddle/gpu/dispatch.hpp>
#include <heddle/gpu/gemm/instructions.cuh>
#include <heddle/gpu/launch.cuh>
#include <heddle/gpu/tensors.hpp>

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
/// `workspace`, a `run` that needs some takes it from the stream's memory pool.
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

  /// Combines the values of each `team` neighbouring threads into the first of them. `team` divides
  /// the warp, and all threads of the block call this. CUB's header for it would add 12 s to the
  /// time that nvcc takes for every file.
  template <class T, class Operation>
  HEDDLE_DETAIL_DEVICE static T reduce_teams(T value, Operation operation, int team) {
    HEDDLE_DETAIL_UNROLL
    for (int distance = 1; distance < warp_size; distance *= 2) {
      if (distance < team)
        value = operation(value, static_cast<T>(__shfl_down_sync(~0U, value, distance)));
    }
    return value;
  }
};

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 800
#define HEDDLE_DETAIL_PATH matrix_path::none
#else
#define HEDDLE_DETAIL_PATH tile_multiplier::path
#endif

template <class Kernel>
concept uses_matrix_unit = requires { Kernel::needs_tensor_cores; };

template <class Kernel>
inline constexpr int thread_bound =
    uses_matrix_unit<Kernel> ? multiplying_threads + tile_multiplier::loaders
                             : Kernel::most_threads;

// As a grid constant the kernel is read in place; a copy would put taps into local memory.
template <class Kernel>
__global__ void __launch_bounds__(thread_bound<Kernel>, Kernel::least_blocks)
    entry(const __grid_constant__ Kernel kernel) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  cudaGridDependencySynchronize();  // see `launcher`
#endif
  if constexpr (HEDDLE_DETAIL_PATH != matrix_path::none || !uses_matrix_unit<Kernel>)
    kernel(cuda_block{});
}

/// Never launched. Its bound tells the host which of the compiled paths the device would run.
template <class>
__global__ void __launch_bounds__(warp_size * (1 + static_cast<int>(HEDDLE_DETAIL_PATH)))
    path_probe() {}
#undef HEDDLE_DETAIL_PATH

#ifdef HEDDLE_NVTX
struct profiler_domain {
  static constexpr const char* name = "heddle";
};
#endif

template <>
struct backend<gpu> : gpu_backend<gpu> {
  /// CUDA's limit on the size of a kernel's parameters.
  static constexpr std::size_t most_parameter_bytes = 32764;

  static constexpr bool has_own_memory = true;

#if defined(HEDDLE_NO_TENSOR_CORES) || !defined(__CUDA_ARCH_LIST__)
  static constexpr tensor_cores matrix_code = tensor_cores::never;
#else
  static constexpr tensor_cores matrix_code = [] {
    if (std::max({__CUDA_ARCH_LIST__}) < 800) return tensor_cores::never;
    return std::min({__CUDA_ARCH_LIST__}) < 800 ? tensor_cores::sometimes : tensor_cores::always;
  }();
#endif

  static index most_items(const gpu&) { return INT32_MAX; }

  /// `explain` needs no GPU, and without one a launch reports the cause.
  template <class Executor>
  static matrix_hardware hardware(const Executor&) {
    cudaFuncAttributes probe{};
    const auto ask = [&] { return cudaFuncGetAttributes(&probe, path_probe<Executor>); };
    if (try_cuda(ask).status != cudaSuccess) return {matrix_path::unknown, 1, most_shared_bytes};
    const int device = current_device();
    const auto value_of = [&](cudaDeviceAttr attribute) {
      int value = 0;
      check_cuda([&] { return cudaDeviceGetAttribute(&value, attribute, device); },
                 "asking about the device");
      return value;
    };
    return {static_cast<matrix_path>((probe.maxThreadsPerBlock / warp_size) - 1),
            value_of(cudaDevAttrMultiProcessorCount),
            value_of(cudaDevAttrMaxSharedMemoryPerBlockOptin)};
  }

#ifdef HEDDLE_NVTX
  template <class Task>
  static void execute(const gpu& device, const Task& work, void* scratch) {
    plan::step step;
    describe(device, work, step);
    const nvtx3::scoped_range_in<profiler_domain> range(text(step.schedule, " ", step.tile));
    gpu_backend::execute(device, work, scratch);
  }
#endif

  template <class Kernel>
  static void launch(const gpu& device, Kernel kernel, launch_shape shape) {
    static_assert(sizeof(Kernel) <= most_parameter_bytes,
                  "heddle: the expression is too large for one kernel; name what it uses twice");
    if constexpr (uses_matrix_unit<Kernel>) shape.threads = 0;  // they depend on the architecture
    thread_local launcher kept;
    kept.launch(reinterpret_cast<const void*>(entry<Kernel>), &kernel, shape, device.stream_);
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

  static void* borrow(const gpu& device, std::size_t bytes) {
    void* pointer = device.memory_.pointer;
    if (!device.memory_.given) {
      check_cuda([&] { return cudaMallocAsync(&pointer, bytes, device.stream_); }, "allocating ",
                 bytes, " bytes of workspace");
    } else if (device.memory_.bytes < bytes) {
      fail("run", "the workspace has ", device.memory_.bytes, " bytes, but ", bytes, " are needed");
    } else if (reinterpret_cast<std::uintptr_t>(pointer) % vector_bytes != 0) {
      fail("run", "the workspace does not start on a boundary of ", vector_bytes, " bytes");
    } else if (const std::string where = obstacle(device, pointer); !where.empty()) {
      fail("run", "the workspace is in ", where);
    }
    return pointer;
  }

  static void give_back(const gpu& device, void* pointer) noexcept {
    if (!device.memory_.given) static_cast<void>(cudaFreeAsync(pointer, device.stream_));
  }

  static std::string obstacle(const gpu&, const void* pointer) {
    cudaPointerAttributes found = attributes_of(pointer);
    // A thread that has yet to use CUDA has no context, and so can reach nothing.
    if (found.devicePointer != pointer && enter_context()) found = attributes_of(pointer);
    if (found.type != cudaMemoryTypeUnregistered && found.devicePointer == pointer) return {};
    if (found.type != cudaMemoryTypeDevice) {
      return "host memory, which the device cannot reach; copy it to the device first";
    }
    return text("the memory of device ", found.device, ", which the current device, ",
                current_device(), ", cannot reach");
  }

  static int device_of(const void* pointer) {
    return pointer == nullptr ? current_device() : attributes_of(pointer).device;
  }

  static bool on_host(const gpu&, const void* pointer) {
    const cudaMemoryType type = attributes_of(pointer).type;
    return type == cudaMemoryTypeUnregistered || type == cudaMemoryTypeHost;
  }

  static void transfer(const gpu& device, void* to, const void* from, std::size_t bytes) {
    check_cuda([&] { return cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, device.stream_); },
               "copying ", bytes, " bytes");
  }

  static void wait(const gpu& device) {
    check_cuda([&] { return cudaStreamSynchronize(device.stream_); }, "waiting for the stream");
  }
};

}  // namespace detail
}  // namespace heddle
