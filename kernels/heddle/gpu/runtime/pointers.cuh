// What memory a pointer is into, and whether the current device can reach it.
#pragma once

#include <heddle/core/backend.hpp>
#include <heddle/gpu/runtime/driver.cuh>

#pragma GCC visibility push(hidden)
namespace heddle::detail {

inline cudaPointerAttributes attributes_of(const void* pointer) {
  cudaPointerAttributes found{};
  check_cuda([&] { return cudaPointerGetAttributes(&found, pointer); }, "looking up a pointer");
  return found;
}

/// Memory that a graph allocates has no attributes until the graph is launched, just like pageable
/// memory. But CUDA refuses a memset node for the latter, so this tries one, in a graph that never
/// runs. compute-sanitizer reports each refusal, so ordinary host memory should not get here.
inline bool is_graph_allocation(const void* pointer) {
  const driver_calls& driver = driver_calls::get();
  enter_context();
  CUcontext context = nullptr;
  CUgraph graph = nullptr;
  driver.check(driver.context(&context), "asking for the context");
  driver.check(driver.make_graph(&graph, 0), "looking up a pointer");
  CUDA_MEMSET_NODE_PARAMS one_byte{};
  one_byte.dst = reinterpret_cast<CUdeviceptr>(pointer);
  one_byte.elementSize = 1;
  one_byte.width = 1;
  one_byte.height = 1;
  CUgraphNode node = nullptr;
  const CUresult status = driver.add_memset(&node, graph, nullptr, 0, &one_byte, context);
  driver.check(driver.destroy_graph(graph), "looking up a pointer");
  return status == CUDA_SUCCESS;
}

/// The legacy stream cannot be captured, and to ask about it would spoil other streams' captures.
inline bool is_captured(cudaStream_t stream) {
  if (stream == cudaStreamLegacy) return false;
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  check_cuda([&] { return cudaStreamGetCaptureInfo(stream, &status); }, "asking about the stream");
  return status != cudaStreamCaptureStatusNone;
}

/// Where memory is for work on this stream, which is not 0. Only captured work can use what a graph
/// has yet to allocate.
inline memory_place place_of(const void* pointer, cudaStream_t stream) {
  const cudaPointerAttributes found = attributes_of(pointer);
  if (found.type == cudaMemoryTypeDevice) return {memory_kind::device, found.device};
  if (found.type == cudaMemoryTypeManaged) return {memory_kind::managed};
  if (found.type == cudaMemoryTypeHost) return {memory_kind::pinned};
  if (is_captured(stream) && is_graph_allocation(pointer))
    return {memory_kind::device, current_device()};
  return {memory_kind::pageable};
}

/// The allocation around an address, if the current context has it at that address. For virtual
/// memory it is the whole reservation.
inline allocation mapped_around(std::uintptr_t address) {
  const driver_calls& driver = driver_calls::get();
  CUcontext context = nullptr;
  if (driver.context(&context) != CUDA_SUCCESS || context == nullptr) return {};
  CUdeviceptr mapped = 0;
  CUdeviceptr first = 0;
  std::size_t bytes = 0;
  CUpointer_attribute asked[] = {CU_POINTER_ATTRIBUTE_DEVICE_POINTER,
                                 CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
                                 CU_POINTER_ATTRIBUTE_RANGE_SIZE};
  void* answers[] = {&mapped, &first, &bytes};
  if (driver.look_up(std::size(asked), asked, answers, address) != CUDA_SUCCESS ||
      mapped != address)
    return {};
  return {first, bytes};
}

/// Words for memory that the current device cannot reach from this stream; else nothing.
inline std::string obstacle_for_device(const void* pointer, cudaStream_t stream) {
  const auto is_mapped = [&] {
    const cudaPointerAttributes found = attributes_of(pointer);
    return found.type != cudaMemoryTypeUnregistered && found.devicePointer == pointer;
  };
  if (is_mapped()) return {};
  enter_context();  // a thread that has yet to use CUDA has none, and so can reach nothing
  if (is_mapped()) return {};
  const memory_place place = place_of(pointer, stream);
  if (place.kind != memory_kind::device) {
    if (pointer != nullptr && device_attribute(cudaDevAttrPageableMemoryAccess) != 0) return {};
    return "host memory, which the device cannot reach; copy it to the device first";
  }
  if (place.device == current_device()) return {};
  return text("the memory of device ", place.device, ", which the current device, ",
              current_device(), ", cannot reach");
}

}  // namespace heddle::detail
#pragma GCC visibility pop
