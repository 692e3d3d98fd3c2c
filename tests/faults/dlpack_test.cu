// DLPack's tensors on a device, against the mock of the runtime.
#include <doctest/doctest.h>

#include <heddle/gpu.cuh>
#include <heddle/interop/dlpack.hpp>

#include "../support/harness.hpp"
#include "runtime.hpp"

namespace test {
namespace {

namespace hd = heddle;

TEST_CASE("dlpack: a gpu tensor names its device, and its deleter frees it") {
  mock.device = 2;
  const std::size_t held = mock.blocks.size();
  DLManagedTensor* const made = hd::to_dlpack(hd::gpu{}, hd::empty<float, "w">(hd::gpu{}, 4));
  mock.device = 0;
  CHECK(made->dl_tensor.device.device_type == kDLCUDA);
  CHECK(made->dl_tensor.device.device_id == 2);

  const auto v = hd::from_dlpack<float, "w">(hd::gpu{}, *made);
  check_refused([&] { return hd::to_dlpack(hd::cpu{}, v); }, "to_dlpack", {"gpu tensor"});
  made->dl_tensor.device.device_type = kDLCPU;
  check_refused([&] { return hd::from_dlpack<float, "w">(hd::gpu{}, *made); }, "from_dlpack",
                {"on the host"});

  CHECK(mock.blocks.size() == held + 1);
  made->deleter(made);
  CHECK(mock.blocks.size() == held);
}

}  // namespace
}  // namespace test
