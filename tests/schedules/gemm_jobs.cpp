// A job for each kernel that runs on tensor cores.
#include "make_job.hpp"

namespace test {
namespace {

using oracle::array;

constexpr int channels = 16;

job dense(const char* name, const char* walked) {
  return {.name = name, .schedule = "gemm", .walked = walked, .channels = channels, .side = 10};
}

const auto layer = [](auto x) {
  return hd::conv(x, weights(hd::iota<"k">(channels) + channels_of(x)), hd::same);
};

array expected_layer(const array& x) {
  return oracle::conv(x, expected_weights(oracle::iota('k', channels) + expected_channels(x)),
                      oracle::same);
}

std::vector<job> make_jobs() {
  return {
      make_job<"nhwc", "nhwc">(dense("a layer on pixels", "c"), layer, expected_layer),
      make_job<"nchw", "nchw">(dense("a layer on planes", "c"), layer, expected_layer),
      make_job<"nhwc", "krsc", float>(
          dense("a layer's gradient", "nchw"),
          [](auto x) { return hd::conv_filter_grad<"krsc">(x, x, hd::window(3_c, 2_c), hd::same); },
          [](const array& x) {
            const int c = x.extent('c');
            return oracle::conv_filter_grad(x, x, {"krsc", {c, 3, 2, c}}, oracle::same);
          }),
  };
}

}  // namespace

HEDDLE_TEST_EXPORTED const std::vector<job>& jobs() {
  static const std::vector<job> all = make_jobs();
  return all;
}

HEDDLE_TEST_EXPORTED bool emulated() { return on_emulator; }

}  // namespace test
