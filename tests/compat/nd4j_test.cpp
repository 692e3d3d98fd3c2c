// libnd4j's col2im.
#include <heddle/compat/nd4j.hpp>

#include "../support/windows.hpp"
#include "calls.hpp"

namespace test {
namespace {

namespace nd4j = hd::compat::nd4j;

// `before` is the padding on both sides.
int window_count(const geometry& g, std::size_t axis) {
  const int extent = axis == 0 ? g.height : g.width;
  const int span = (g.dilation[axis] * ((axis == 0 ? g.rows : g.columns) - 1)) + 1;
  return ((extent + (2 * g.before[axis]) - span) / g.stride[axis]) + 1;
}

template <class Columns, class Image>
void check_fold(const Columns& columns, Image& image, const geometry& g) {
  CAPTURE(g);
  oracle::array expected(image.values().form(), [](const oracle::point&) { return 0.0; });
  columns.values().form().for_each([&](const oracle::point& from) {
    oracle::point to = from;
    to['h'] = (from['h'] * g.stride[0]) - g.before[0] + (from['r'] * g.dilation[0]);
    to['w'] = (from['w'] * g.stride[1]) - g.before[1] + (from['s'] * g.dilation[1]);
    if (to['h'] < 0 || to['h'] >= g.height || to['w'] < 0 || to['w'] >= g.width) return;
    expected[to] += columns.values()[from];
  });
  check_writes(image, expected, [&](const auto& executor) {
    nd4j::col2im(executor, hd::rename<"ncrshw", "abcdef">(columns.view), image.view, g.stride[0],
                 g.stride[1], g.before[0], g.before[1], g.height, g.width, g.dilation[0],
                 g.dilation[1]);
  });
}

TEST_CASE("nd4j::col2im: any window, with the columns and the image in other orders") {
  for (const geometry& g : assorted_windows()) {
    const int rows = window_count(g, 0);
    const int columns = window_count(g, 1);
    const int taps = g.rows * g.columns;
    // In memory the columns are [N, oH, oW, C, kH, kW], and the image is channels-last, upside
    // down.
    const auto from = strided<"ncrshw", const float>(
        {2, 3, g.rows, g.columns, rows, columns},
        {rows * columns * 3 * taps, taps, g.columns, 1, columns * 3 * taps, 3 * taps});
    auto image = strided<"nchw", float>({2, 3, g.height, g.width},
                                        {g.height * g.width * 3, 1, -g.width * 3, 3});
    check_fold(from, image, g);
  }
}

TEST_CASE("nd4j::col2im: one window [a, b] with dilation 2 gives [a, 0, b]") {
  auto columns = input<"ncrshw", f16>(1_c, 1_c, 1_c, 2_c, 1_c, 1_c);
  columns.store_list({3, 40});
  auto image = output<"nchw", f16>(1, 1, 1, 3);
  check_writes(image, {image.values().form(), {3, 0, 40}}, [&](const auto& executor) {
    nd4j::col2im(executor, columns.view, image.view, 1, 1, 0, 0, 1, 3, 1, 2);
  });
}

TEST_CASE("nd4j::col2im: halves are summed in float") {
  const geometry g{9, 11, 5, 5, {1, 1}, {1, 1}, {2, 2}};
  auto columns = input<"ncrshw", f16>(2, 2, 5, 5, 9, 11);
  columns.randomise(1000, 2000);  // a sum in half would round at nearly every step
  auto image = output<"nchw", f16>(2, 2, 9, 11);
  check_fold(columns, image, g);
}

TEST_CASE("nd4j::col2im: refusals") {
  const auto columns = input<"ncrshw", f16>(2, 3, 2, 2, 4, 5);
  const auto image = output<"nchw", f16>(2, 3, 5, 6);
  const auto refused = [&](const char* fragment, const auto& from, const auto& to,
                           const oracle::list& n = {1, 1, 0, 0, 5, 6, 1, 1}) {
    check_untouched(image, "nd4j::col2im", fragment, [&] {
      nd4j::col2im(device(), from, to, n[0], n[1], n[2], n[3], n[4], n[5], n[6], n[7]);
    });
  };
  const auto refused_numbers = [&](const char* fragment, const oracle::list& numbers) {
    refused(fragment, columns.view, image.view, numbers);
  };
  refused_numbers("'sH' is 0", {0, 1, 0, 0, 5, 6, 1, 1});
  refused_numbers("'sW' is -1", {1, -1, 0, 0, 5, 6, 1, 1});
  refused_numbers("'sW' is 100000", {1, 100'000, 0, 0, 5, 6, 1, 1});
  refused_numbers("'pH' is -1", {1, 1, -1, 0, 5, 6, 1, 1});
  refused_numbers("'pW' is -2", {1, 1, 0, -2, 5, 6, 1, 1});
  refused_numbers("'iH' is -5", {1, 1, 0, 0, -5, 6, 1, 1});
  refused_numbers("'iW' is 6", {1, 1, 0, 0, 5, 6, 1, 8});  // less than the window
  refused_numbers("'dH' is 0", {1, 1, 0, 0, 5, 6, 0, 1});
  refused_numbers("'dW' is 0", {1, 1, 0, 0, 5, 6, 1, 0});
  refused_numbers("'image' has extent 5 on axis 'h'", {1, 1, 0, 0, 4, 6, 1, 1});
  refused_numbers("'image' has extent 6 on axis 'w'", {1, 1, 0, 0, 5, 7, 1, 1});
  refused_numbers("'columns' has extent 4 on axis 'h'", {2, 1, 0, 0, 5, 6, 1, 1});
  refused_numbers("'columns' has extent 5 on axis 'w'", {1, 1, 0, 1, 5, 6, 1, 1});
  refused("'columns' has rank 3", reshaped<"nch">(columns, 2, 12, 20), image.view);
  refused("'columns' has extent 0", reshaped<"ncrshw">(columns, 2, 3, 0, 2, 6, 5), image.view);
  refused("'image' has rank 3", columns.view, reshaped<"chw">(image, 3, 5, 6));
  refused("'image' has extent 2 on axis 'c'", columns.view, reshaped<"nchw">(image, 2, 2, 5, 6));
  refused("'image' overlaps 'columns'", reshaped<"ncrshw">(image, 2, 3, 1, 1, 5, 6), image.view);
}

}  // namespace
}  // namespace test
