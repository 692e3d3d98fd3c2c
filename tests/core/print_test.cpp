// Shapes, views, tensors and expressions print as text.
#include <sstream>

#include "../support/check.hpp"

namespace test {
namespace {

template <class T>
std::string printed(const T& value) {
  std::ostringstream out;
  out << value;
  return out.str();
}

TEST_CASE("print: a shape, a view, a tensor and an expression") {
  auto t = hd::empty<u8, "hwc">(hd::cpu{}, 4, 5, 3_c);
  CHECK(printed(t) == R"(tensor of uint8_t "hwc" 4x5x3, on the host)");
  CHECK(printed(hd::shape(t)) == R"("hwc" 4x5x3)");
  CHECK(printed(hd::flip<"w">(std::as_const(t))) ==
        R"(view of const uint8_t "hwc" 4x5x3, strides 15 -3 1)");
  CHECK(printed(hd::sum<"w">(t / 2)) == R"(expression of float "hc" 4x3)");
  CHECK(printed(hd::cast<f16>(hd::sum(t << 1))) == R"(expression of __half "")");
}

TEST_CASE("print: a tensor without memory is refused before anything is written") {
  const hd::tensor_of<float, "c", hd::cpu, 3> t;
  std::ostringstream out;
  CHECK_THROWS_AS(out << t, hd::error);
  CHECK(out.str().empty());
}

}  // namespace
}  // namespace test
