// The example of RAFT's convex upsampling, and its gradients.
#include "../../examples/vision/raft.hpp"

#include <cmath>

#include "../support/gradients.hpp"
#include "../support/oracle_sums.hpp"

namespace test {
namespace {

array upsampled(const array& flow, const array& mask) {
  const array powers = oracle::apply(mask, [](double v) { return std::exp(v); });
  const array around = oracle::im2col(flow * 8, {"rs", {3, 3}}, oracle::same);
  const array cells = oracle::sum(powers / oracle::sum(powers, "rs") * around, "rs");
  return oracle::merge(oracle::merge(cells, "hi", 'h'), "wj", 'w');
}

TEST_CASE("example: RAFT's upsampling is one launch, and has both gradients") {
  auto flow = variable<"nchw">(1, 2_c, 3, 5);
  auto mask = variable<"nrsijhw">(1, 3_c, 3_c, 8_c, 8_c, 3, 5);
  auto fine = output<"nchw", double>(1, 2_c, 24, 40);
  const auto dy = reals<"nchw">(1, 2_c, 24, 40);
  const auto forward =
      hd::assign(examples::cells_of(fine.view), examples::convex_upsampling(flow.view, mask.view));
  CHECK(hd::explain(device(), forward).launches == 1);

  const array expected = upsampled(flow.values(), mask.values());
  const auto by_flow = adjoint_law([&](const array& v) { return upsampled(v, mask.values()); },
                                   flow.values(), dy.values());
  const auto by_mask = random_finite_difference(
      [&](const array& v) { return upsampled(flow.values(), v); }, mask.values(), dy.values());
  on_each_executor([&](const auto& executor) {
    fine.poison(expected);
    flow.gradient.poison(0);
    mask.gradient.poison(0);
    hd::run(executor, forward);
    fine.require(expected, 1e-12);
    examples::convex_upsampling_backward(executor, flow.view, mask.view, dy.view,
                                         flow.gradient.view, mask.gradient.view);
    require_obeyed(flow.gradient, {by_flow});
    require_obeyed(mask.gradient, {by_mask});
  });
}

}  // namespace
}  // namespace test
