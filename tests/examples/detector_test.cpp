// The example of a detector's decoding. Only nvcc builds the part that needs CUB's selection.
#include <algorithm>
#include <cmath>
#include <vector>

#include "../../examples/detector/decode.hpp"
#include "../support/examples.hpp"

#ifdef __CUDACC__
#include "../../examples/detector/select.cuh"
#endif

namespace test {
namespace {

constexpr int images = 2;
constexpr int places = 37;
constexpr int classes = 5;

// In an image of 60 by 90.
array boxes_of(const array& anchors, const array& offsets) {
  return {offsets.form(), [&](oracle::point at) {
            const int corner = at['b'];
            const auto part = [&](const array& x, int pair) {
              at['b'] = (2 * pair) + (corner % 2);
              return x[at];
            };
            const double side = part(anchors, 1) - part(anchors, 0);
            const double centre =
                ((part(anchors, 0) + part(anchors, 1)) / 2) + (part(offsets, 0) * side);
            const double half = side * std::exp(std::min(part(offsets, 1), 4.0)) / 2;
            return std::clamp(corner < 2 ? centre - half : centre + half, 0.0,
                              corner % 2 == 0 ? 60.0 : 90.0);
          }};
}

struct outputs {
  decltype(input<"ab">(0, 4_c)) anchors = input<"ab">(places, 4_c);
  decltype(input<"nab">(0, 0, 4_c)) offsets = input<"nab">(images, places, 4_c);
  decltype(input<"nak">(0, 0, 0)) logits = input<"nak">(images, places, classes);

  outputs() {
    anchors.randomise(0, 30);
    anchors.store(anchors.values() + array({"b", {4}}, {0, 0, 40, 70}));
    offsets.randomise_reals(-0.5, 0.5);
    logits.randomise(-6, 3);  // many are equal
  }

  [[nodiscard]] auto boxes() const {
    return examples::decoded_boxes(anchors.view, offsets.view, 60, 90);
  }

  [[nodiscard]] std::vector<int> numbers_over(double least) const {
    const array all = logits.values();
    std::vector<int> numbers;
    for (int i = 0; i < images * places * classes; ++i) {
      if (all.values()[i] > least) numbers.push_back(i);
    }
    return numbers;
  }

  template <class Executor>
  void require(const Executor& executor, const examples::detections<Executor>& found,
               double least) const {
    const auto download = [&]<class Tensor>(const Tensor& tensor) {
      std::vector<typename Tensor::value_type> values(static_cast<std::size_t>(tensor.size()));
      hd::copy(executor, values, tensor);
      return values;
    };
    const auto image = download(found.image);
    const auto label = download(found.label);
    const auto score = download(found.score);
    const auto box = download(found.box);

    const std::vector<double> all = logits.values().values();
    const std::vector<double> corners = boxes_of(anchors.values(), offsets.values()).values();
    std::vector<int> numbers = numbers_over(least);
    std::ranges::stable_sort(numbers, [&](int i, int j) { return all[i] > all[j]; });
    REQUIRE(score.size() == numbers.size());
    for (std::size_t i = 0; i < numbers.size(); ++i) {
      const std::size_t place = numbers[i] / classes;
      CHECK(image[i] == numbers[i] / (places * classes));
      CHECK(label[i] == numbers[i] % classes);
      CHECK(std::abs(score[i] - (1 / (1 + std::exp(-all[numbers[i]])))) < 1e-6);
      for (std::size_t b = 0; b < 4; ++b)
        CHECK(std::abs(box[(4 * i) + b] - corners[(4 * place) + b]) < 1e-4);
    }
  }
};

TEST_CASE("example: a detector's boxes are one launch, and stay in the image however they grow") {
  outputs x;
  check_one_launch<"nab">(x.boxes(), boxes_of(x.anchors.values(), x.offsets.values()), 1e-4);
  x.offsets.store(x.offsets.values() * array({"b", {4}}, {1, 1, 1000, 1000}));
  check_one_launch<"nab">(x.boxes(), boxes_of(x.anchors.values(), x.offsets.values()), 1e-4);
}

TEST_CASE("example: a detector's candidates come best first, be they all, some or none") {
  const outputs x;
  for (const double least : {-9.0, 0.5, 9.0}) {
    INFO("logits over ", least);
    const std::vector<int> numbers = x.numbers_over(least);
    const auto chosen = row<i32>({numbers.begin(), numbers.end()});
    const auto scores = hd::sigmoid(x.logits.view);
    on_each_executor([&](const auto& executor) {
      x.require(executor, examples::best_first(executor, scores, x.boxes(), chosen.view), least);
    });
#ifdef __CUDACC__
    const auto threshold = static_cast<float>(1 / (1 + std::exp(-least)));
    x.require(device(), examples::candidates(device(), scores, x.boxes(), threshold), least);
#endif
  }
}

}  // namespace
}  // namespace test
