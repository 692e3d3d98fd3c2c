// The pixels schedule: interleaved outputs of any width, pitch and offset.
#include <vector>

#include "../support/frames.hpp"
#include "../support/sparse.hpp"

namespace test {
namespace {

using oracle::array;

// Its pixels are `step` elements apart, and its rows have some padding.
template <class T, int Channels>
auto image(int height, int width, placement where, int step = Channels) {
  const int pitch = (width * step) + where.row_padding;
  const oracle::list strides{height * pitch, pitch, step, 1};
  return make_operand<"nhwc", T>(
      {2, height, width, Channels}, strides, where.offset, [&](T* origin) {
        return hd::view<"nhwc">(origin, hd::size(2, height, width, hd::constant<Channels>{}),
                                hd::strides(strides[0], pitch, step, 1_c));
      });
}

template <class F>
void for_each_size(const F& f) {
  for (const oracle::list& size :
       std::vector<oracle::list>{{1, 1}, {3, 5}, {2, 64}, {70, 67}, {300, 2}, {5, 1100}}) {
    for (const placement where : {placement{}, placement{1, 0}, placement{size[0] % 16, 7}}) {
      CAPTURE(size[1]);
      f(size[0], size[1], where);
    }
  }
}

template <class View, class Expression>
void check_pixels(operand<View>& out, const Expression& e, const array& expected,
                  double tolerance = 0) {
  check_into(out, e, expected, tolerance);
  CHECK(count_steps(hd::explain(device(), hd::assign(out.view, e)), "pixels") == 1);
}

TEST_CASE("pixels: channels are swapped, also into pixels with a gap") {
  for_each_size([](int height, int width, placement where) {
    const auto x = image<const u8, 3>(height, width, {where.row_padding, where.offset});
    for (const int step : {3, 4}) {
      auto out = image<u8, 3>(height, width, where, step);
      check_pixels(out, hd::flip<"c">(x.view), oracle::flip(x.values(), "c"));
    }
  });
}

TEST_CASE("pixels: planes become pixels of two halves") {
  for_each_size([](int height, int width, placement where) {
    const auto x = input<"nchw", f16>(2, 2_c, height, width);
    auto out = image<f16, 2>(height, width, where);
    check_pixels(out, x.view * 2, x.values() * 2);
  });
}

TEST_CASE("pixels: channels are parted into planes, and summed, as words where those are aligned") {
  for_each_size([](int height, int width, placement where) {
    const auto x = image<const i8, 3>(height, width, where);
    check<"nchw", i16>(hd::flip<"c">(x.view), oracle::flip(x.values(), "c"));
    const auto y = image<const i16, 2>(height, width, where, 2 + (height % 2));
    check<"nhw">(hd::sum<"c">(y.view * hd::iota<"c">(2_c) + y.view),
                 oracle::sum((y.values() * oracle::iota('c', 2)) + y.values(), "c"));
  });
}

TEST_CASE("pixels: long stretches are read as words wherever they start, also from right to left") {
  const auto weights = filter<"c">(3_c);
  for (int offset = 0; offset < 4; ++offset) {
    auto x = pitched<"hwc", const u8>({4, 51, 3}, {offset, 0});
    const auto bytes = hd::view<"hwc">(x.view.data(), 4, 51, 3_c);
    check<"hw", i16>(hd::sum<"c">(hd::flip<"wc">(bytes) * weights.view),
                     oracle::sum(oracle::flip(x.values(), "wc") * weights.values(), "c"));
    const auto halves = image<const f16, 3>(3, 40, {offset, 1});
    check<"nhw", f16>(hd::amax<"c">(halves.view), oracle::amax(halves.values(), "c"));
  }
}

TEST_CASE("pixels: a colour matrix, under renames that swap axes, and beside a shared value") {
  const auto weights = filter<"kc">(3_c, 2_c);
  for_each_size([&](int height, int width, placement where) {
    const auto x = image<const u8, 2>(height, width, where);
    const auto offsets = hd::let<"offsets">(hd::iota<"k">(3_c) * 2 - 7);
    const auto mixed = hd::sum<"c">(((x.view - 100) * weights.view) + offsets) + offsets;
    const array added = (oracle::iota('k', 3) * 2) - 7;
    const array expected =
        oracle::sum(((x.values() - 100) * weights.values()) + added, "c") + added;
    auto out = image<float, 3>(height, width, where);
    check_pixels(out, hd::rename<"khw", "cwh">(hd::rename<"hw", "wh">(mixed)),
                 oracle::rename(expected, "k", "c"));
    auto planes = output<"nkhw">(2, 3_c, height, width);
    check_pixels(planes, mixed, expected);
  });
}

TEST_CASE("pixels: a quarter turn of bytes and of floats") {
  const auto turn = [](const auto& x) { return hd::flip<"w">(hd::rename<"hw", "wh">(x)); };
  for_each_size([&](int height, int width, placement where) {
    const auto x = image<const u8, 4>(width, height, where);  // NOLINT(*-suspicious-call-argument)
    const array expected = oracle::flip(oracle::rename(x.values(), "hw", "wh"), "w");
    auto bytes = image<u8, 4>(height, width, where);
    check_pixels(bytes, turn(x.view), expected);
    auto floats = image<float, 3>(height, width, where);
    check_pixels(floats, hd::narrow<"c">(turn(x.view), hd::start(1), hd::size(3_c)),
                 oracle::narrow(expected, "c", {1}, {3}));
  });
}

TEST_CASE("pixels: bytes whose channels are known only at run time") {
  for (int channels = 0; channels <= 5; ++channels) {
    CAPTURE(channels);
    const auto x = frames<const u8>({37, 70}, channels, channels % 2, channels % 3);
    auto out = frames<u8>({70, 37}, channels, channels, 1);
    const auto turned = hd::flip<"c">(hd::rename<"hw", "wh">(x.view));
    check_into(out, turned, oracle::flip(oracle::rename(x.values(), "hw", "wh"), "c"));
    if (channels == 3 || channels == 4)
      CHECK(count_steps(hd::explain(device(), hd::assign(out.view, turned)), "pixels") == 1);
    check<"nchw", f16>(x.view * 2, x.values() * 2);
  }
}

TEST_CASE("pixels: an elementwise launch has an axis of any length" *
          doctest::test_suite("large")) {
  constexpr std::int64_t count = (std::int64_t{1} << 31) + 5;
  const array last({"nc", {2, 3}}, {1, 2, 3, 4, 5, 6});
  sparse x(describe<u8>(), "nc", {count, 3}, {3, 1});
  sparse out(describe<u8>(), "nc", {count, 3}, {3, 1});
  x.store_corner(last);
  const auto view_of = [&](const sparse& s) {
    return hd::view<"nc">(static_cast<u8*>(s.whole().origin), count, 3_c);
  };
  const auto statement = hd::assign(view_of(out), view_of(x) * hd::iota<"c">(3_c));
  auto executor = device();
#ifndef __CUDACC__
  executor.end_blocks = 2;
#endif
  CHECK(count_steps(hd::explain(executor, statement), "pixels") == 1);
  hd::run(executor, statement);
  CHECK(out.load_corner(last.form()).values() == std::vector<double>{0, 2, 6, 0, 5, 12});
}

TEST_CASE("pixels: a blend under a border, and an output that is read too") {
  for_each_size([](int height, int width, placement where) {
    const auto x = image<const u8, 3>(7, 9, {});
    auto out = image<float, 3>(height + 1, width + 1, where);
    const auto fitted = hd::resize(x.view, hd::size(height, width), hd::linear);
    const array blended = oracle::interpolate(x.values(), "hw", {height, width}, {7, 9});
    const auto statement =
        hd::accumulate(out.view, hd::pad<"hw">(fitted, hd::before(1), hd::after(0)));
    CHECK(count_steps(hd::explain(device(), statement), "pixels") == 1);
    on_each_executor([&](const auto& executor) {
      out.restore();
      hd::run(executor, statement);
      out.require(out.values() + oracle::pad(blended, "hw", {1}, {0}), 2e-5);
    });
  });
}

}  // namespace
}  // namespace test
