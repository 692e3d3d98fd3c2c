// The row that blends overlapping patches into an image.
#include "operands.cuh"

namespace bench {
namespace {

// Positive everywhere, since its sums are divided by.
mirrored<float> bell_window() {
  std::vector<float> values;
  for (int r = 0; r < 8; ++r) {
    for (int s = 0; s < 8; ++s) {
      values.push_back(static_cast<float>((r + 1) * (8 - r) * (s + 1) * (9 - s)) / 500);
    }
  }
  return mirrored<float>(values);
}

job overlap_add(nudge by) {
  // The patches are nudged and not the image, since a pixel that none covers would be 0 / 0.
  const int count = by(255);
  const int side = 4 * count + 4;
  const auto window = bell_window();
  const auto patches = input<"ncrshw">(8, 3_c, 8_c, 8_c, count, count);
  const auto out = output<"nchw">(8, 3_c, side, side);

  const auto weights = hd::view<"rs">(window.device.get(), 8_c, 8_c);
  const auto add_up = [&](const auto& columns) {
    return hd::col2im(columns, hd::size(side, side), hd::stride(4_c));
  };
  const auto blended =
      add_up(patches.view * weights) / add_up(hd::broadcast<"hw">(weights, hd::size(count, count)));

  const auto reference = [=](index n, index c, index i, index j) {
    double sum = 0;
    double total_weight = 0;
    for (index r = i % 4; r < 8; r += 4) {
      for (index s = j % 4; s < 8; s += 4) {
        if (!inside((i - r) / 4, count) || !inside((j - s) / 4, count)) continue;
        sum += patches(n, c, r, s, (i - r) / 4, (j - s) / 4) * window.host[r * 8 + s];
        total_weight += window.host[r * 8 + s];
      }
    }
    return sum / total_weight;
  };
  return {run_of(hd::assign(out.view, blended)),
          {expect(out, tolerance::f32, reference)},
          bytes_of(patches, out),
          patches.data.size() * 2};
}

const registration rows{{"D6", "overlap-add", 1.2, overlap_add}};

}  // namespace
}  // namespace bench
