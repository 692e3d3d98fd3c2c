// DLPack's tensors in both directions, on the host.
#include <heddle/interop/dlpack.hpp>

#include "../support/check.hpp"

namespace test {
namespace {

constexpr hd::cpu host;

// Rows of 3 floats, 4 apart, that start at the second element.
struct foreign {
  float data[9] = {0, 1, 2, 3, 4, 5, 6, 7, 8};
  i64 shape[2] = {2, 3};
  i64 strides[2] = {4, 1};
  DLTensor tensor{&data, {kDLCPU, 0}, 2, {kDLFloat, 32, 1}, &shape[0], &strides[0], sizeof(float)};

  template <class T = float, class... Options>
  auto take(const Options&... options) const {
    return hd::from_dlpack<T, "hw">(host, tensor, options...);
  }
};

TEST_CASE_FIXTURE(foreign, "dlpack: a view of another's tensor") {
  CHECK(&take()(1, 2) == &data[7]);
  const auto fixed = take<const float>(hd::size(hd::unknown, 3_c));
  static_assert(std::is_same_v<decltype(hd::extent<"w">(fixed)), hd::constant<3>>);
  CHECK(hd::eval(host, hd::sum(fixed))() == 1 + 2 + 3 + 5 + 6 + 7);

  strides[0] = 1;
  strides[1] = 2;
  CHECK(&take(hd::size(hd::unknown), hd::strides(1_c, hd::unknown))(1, 2) == &data[6]);
  shape[1] = 1;  // its stride then means nothing
  CHECK(&take()(1, 0) == &data[2]);

  shape[1] = 3;
  tensor.strides = nullptr;
  tensor.device.device_type = kDLCUDAHost;
  CHECK(&take()(1, 2) == &data[6]);

  shape[0] = 0;
  tensor.data = nullptr;
  CHECK(take().size() == 0);
}

TEST_CASE_FIXTURE(foreign, "dlpack: another type, rank, device, extent or stride is refused") {
  const auto refused = [](action body, const char* words) {
    check_refused(body, "from_dlpack", {words});
  };
  refused([&] { return take<i32>(); }, "float32, not int32");
  refused([&] { return take<bf16>(); }, "not bfloat16");
  refused([&] { return hd::from_dlpack<float, "chw">(host, tensor); }, "2 axes, not 3");
  refused([&] { return take(hd::size(2, 4_c)); }, "'w' has extent 3, but 4");
  strides[1] = 2;
  refused([&] { return take(); }, "'w' has stride 2, but 1");
  tensor.device.device_type = kDLCUDA;
  refused([&] { return take(); }, "on a CUDA device");
  tensor.device.device_type = kDLOpenCL;
  refused([&] { return take(); }, "device of type 4");
  tensor.dtype.lanes = 4;
  refused([&] { return take(); }, "float32x4");
}

TEST_CASE("dlpack: a view is lent, and a tensor handed over") {
  auto t = hd::eval(host, hd::iota<"h">(2) * 10 + hd::iota<"w">(3));
  const i32* const first = t.data();

  DLManagedTensor* const lent = hd::to_dlpack(host, hd::flip<"h">(t));
  const DLTensor& seen = lent->dl_tensor;
  CHECK(seen.data == first + 3);
  CHECK(std::tuple(seen.ndim, seen.shape[1], seen.strides[0]) == std::tuple(2, 3, -3));
  CHECK(std::tuple(seen.dtype.code, seen.dtype.bits, seen.device.device_type) ==
        std::tuple(kDLInt, 32, kDLCPU));
  lent->deleter(lent);

  DLManagedTensor* const referring = hd::to_dlpack(host, t);
  referring->deleter(referring);
  CHECK(t(1, 2) == 12);

  // LeakSanitizer checks the deleter.
  DLManagedTensor* const owning = hd::to_dlpack(host, std::move(t));
  const auto back = hd::from_dlpack<i32, "hw">(host, *owning);
  CHECK(back.data() == first);
  CHECK(back(1, 2) == 12);
  owning->deleter(owning);
}

#ifdef DLPACK_MAJOR_VERSION
TEST_CASE("dlpack: versions, and read-only tensors") {
  const bool truth = true;
  auto* const made = hd::to_dlpack<DLManagedTensorVersioned>(host, hd::view<"">(&truth));
  CHECK(made->dl_tensor.dtype.code == kDLBool);
  CHECK(hd::from_dlpack<const bool, "">(host, *made)());
  check_refused([&] { return hd::from_dlpack<bool, "">(host, *made); }, "from_dlpack",
                {"read-only"});
  ++made->version.major;
  check_refused([&] { return hd::from_dlpack<const bool, "">(host, *made); }, "from_dlpack",
                {"of DLPack"});
  made->deleter(made);
}
#endif

}  // namespace
}  // namespace test
