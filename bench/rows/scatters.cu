// Rows that scatter single numbers, where sorting out the indices is most of the work.
#include "operands.cuh"

namespace bench {
namespace {

constexpr int bins = 1 << 20;

// The indices are random numbers below `limit`.
job scatter(nudge by, int limit, double tolerance) {
  const int count = by(1 << 22);
  const auto indices = random_indices(count, limit);
  const auto x = input<"i">(count);
  const auto out = output<"i">(bins);
  const auto sums =
      hd::scatter_add<"i">(x.view, hd::view<"i">(indices.device.get(), count), hd::size(bins));
  std::vector<double> reference(bins);
  for (index i = 0; i < count; ++i) reference[indices.host[i]] += x(i);
  return {run_of(hd::assign(out.view, sums)),
          {expect_all(out, tolerance, reference, x, indices.device)},
          bytes_of(x, out) + count * index{sizeof(int)},
          count};
}

const registration rows{
    {"X9", "scatter_add, equal indices", unscored,
     [](nudge by) { return scatter(by, 1, tolerance::lone_sum); }},
    {"X10", "scatter_add, random indices", unscored,
     [](nudge by) { return scatter(by, bins, tolerance::f32); }},
};

}  // namespace
}  // namespace bench
