// Views of images with the members that `cv::Mat` and `cv::cuda::GpuMat` share.
#include <heddle/interop/opencv.hpp>

#include "../support/check.hpp"

namespace test {
namespace {

struct matrix {
  int rows;
  int cols;
  std::size_t step;
  unsigned char* data;
  int type;

  [[nodiscard]] int depth() const { return type % 8; }
  [[nodiscard]] int channels() const { return (type / 8) + 1; }
};

constexpr int cv_16uc3 = 18;

TEST_CASE("opencv: a pitched image") {
  const auto x = strided<"hwc", const u16>({4, 5, 3}, {17, 3, 1}, 1);
  const matrix image{4, 5, 34, static_cast<unsigned char*>(x.origin()), cv_16uc3};
  const auto v = hd::from_opencv<const u16>(image, 3_c);
  static_assert(std::is_same_v<decltype(hd::extent<"c">(v)), hd::constant<3>>);
  check<"chw">(v, x.values());
}

TEST_CASE("opencv: another type, pitch or number of dimensions is refused") {
  u16 pixel[3] = {};
  matrix image{1, 1, 6, reinterpret_cast<unsigned char*>(&pixel), cv_16uc3};
  check_refused([&] { return hd::from_opencv<u8>(image, 3); }, "from_opencv",
                {"CV_16UC3, not CV_8UC3"});
  check_refused([&] { return hd::from_opencv<u16>(image, 4); }, "from_opencv", {"not CV_16UC4"});
  image.step = 7;
  check_refused([&] { return hd::from_opencv<u16>(image, 3); }, "view", {"7 bytes"});
  image.rows = image.cols = -1;
  check_refused([&] { return hd::from_opencv<u16>(image, 3); }, "from_opencv", {"dimensions"});
}

}  // namespace
}  // namespace test
