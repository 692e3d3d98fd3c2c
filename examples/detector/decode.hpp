// A detector's outputs as boxes, and its candidates as a list. It works on either executor.
#pragma once

#include <cstdint>
#include <heddle/heddle.hpp>

namespace examples {

namespace hd = heddle;
using namespace hd::literals;

// `anchors` is "ab", and holds y0, x0, y1, x1. So does the result, "nab", cut to the image.
// `offsets` is "nab": how far the centre moves down and right, in the anchor's sides, and the
// logarithms of the factors by which those sides grow.
template <class Anchors, class Offsets>
auto decoded_boxes(const Anchors& anchors, const Offsets& offsets, float height, float width) {
  const auto pair = [](const auto& four, auto which) {
    return hd::select<"e">(hd::split<"b", "eu">(four, hd::size(2_c, 2_c)), which);
  };
  constexpr float most_growth = 4;  // keeps exp finite
  const auto sides = pair(anchors, 1_c) - pair(anchors, 0_c);
  const auto centre = pair(anchors, 0_c) + ((pair(offsets, 0_c) + 0.5F) * sides);
  const auto grown = hd::exp(hd::minimum(pair(offsets, 1_c), most_growth)) * sides;
  const auto corners = centre + (grown * hd::taps<"e">(hd::size(2_c), {-0.5F, 0.5F}));
  const auto inside = hd::clamp(corners, 0, hd::taps<"u">(hd::size(2_c), {height, width}));
  return hd::merge<"eu", "b">(inside);
}

// Each has an axis "i" of the candidates.
template <class Executor>
struct detections {
  template <class T>
  using list = decltype(hd::empty<T, "i">(Executor{}, std::int64_t{}));

  list<int> image;
  list<int> label;
  list<float> score;
  decltype(hd::empty<float, "ib">(Executor{}, std::int64_t{}, 4_c)) box;
};

// `scores` is "nak", for each image, anchor and class, and `numbers` is "i": positions among its
// elements. Only their boxes are decoded. The best comes first, as a suppression wants it.
template <class Executor, class Scores, class Boxes, class Numbers>
detections<Executor> best_first(const Executor& executor, const Scores& scores, const Boxes& boxes,
                                const Numbers& numbers) {
  const auto score_at = [&](const auto& number) {
    return hd::gather<"p">(hd::merge<"nak", "p">(scores), number);
  };
  const auto order = hd::argsort<"i">(-score_at(numbers));
  const auto number = hd::let<"number">(hd::gather<"i">(numbers, order));
  const auto place = hd::floor_div(number, hd::extent<"k">(scores));

  const std::int64_t count = hd::extent<"i">(numbers);
  detections<Executor> found{
      hd::empty<int, "i">(executor, count), hd::empty<int, "i">(executor, count),
      hd::empty<float, "i">(executor, count), hd::empty<float, "ib">(executor, count, 4_c)};
  hd::run(executor, hd::assign(found.image, hd::floor_div(place, hd::extent<"a">(scores))),
          hd::assign(found.label, number % hd::extent<"k">(scores)),
          hd::assign(found.score, score_at(number)),
          hd::assign(found.box, hd::gather<"p">(hd::merge<"na", "p">(boxes), place)));
  return found;
}

}  // namespace examples
