// assign, accumulate and explain.
#include <sstream>
#include <string>

#include "../support/check.hpp"

namespace test {
namespace {

// Checks out = alpha * e + beta * out, and that with beta 0 an output full of NaN is not read.
template <layout Layout, class T = float, class Expression>
void check_accumulate(const Expression& e, const oracle::array& value) {
  auto out = pitched<Layout.text, T>(value.form().ordered(Layout.text).extents,
                                     {.offset = 1, .row_padding = 2});
  on_each_executor([&](const auto& executor) {
    out.restore();
    hd::run(executor, hd::accumulate(out.view, e, 0.5, -2.0));
    out.require(0.5 * value - 2 * out.values());

    out.poison(3 * value);
    hd::run(executor, hd::accumulate(out.view, e, 3.0, 0.0));
    out.require(3 * value);
  });
}

TEST_CASE("accumulate: in each schedule") {
  for (const int width : {1, 7, 70}) {
    const auto x = input<"hw">(9, width);
    const auto f = filter<"rs">(3_c, 3_c);
    check_accumulate<"hw", i8>(x.view, x.values());
    check_accumulate<"wh", f16>(x.view, x.values());
    check_accumulate<"hw">(hd::conv(x.view, f.view, hd::same),
                           oracle::conv(x.values(), f.values(), oracle::same));
  }
}

TEST_CASE("accumulate: adds by default, broadcasts, and may read its own output") {
  const auto x = input<"w">(13);
  auto out = output<"hw">(3, 13);
  on_each_executor([&](const auto& executor) {
    out.restore();
    hd::run(executor, hd::accumulate(out.view, x.view));
    hd::run(executor, hd::accumulate(out.view, out.view * x.view));
    out.require((out.values() + x.values()) * (x.values() + 1));
  });
}

TEST_CASE("assign: a number fills the output") {
  auto out = pitched<"hw", bf16>({4, 21}, {.offset = 3, .row_padding = 1});
  check_into(out, 2.5, 2.5);
}

TEST_CASE("assign: extents must agree, and a mistake in one statement stops them all") {
  const auto x = input<"hw">(4, 5);
  auto right = output<"hw">(4, 5);
  auto wrong = output<"hw">(4, 6);
  on_each_executor([&](const auto& executor) {
    check_refused(
        [&] { hd::run(executor, hd::assign(right.view, x.view), hd::assign(wrong.view, x.view)); },
        "assign", {"'w'", "5", "6"});
    right.require(right.values());
    wrong.require(wrong.values());
  });
  check_refused([&] { return hd::accumulate(wrong.view, x.view); }, "accumulate",
                {"'w'", "5", "6"});
}

TEST_CASE("explain: names the schedule, counts the work, and runs nothing") {
  const auto x = input<"hw">(40, 50);
  const auto f = filter<"rs">(3_c, 5_c);
  auto same = output<"hw">(40, 50);
  auto turned = output<"wh">(50, 40);
  const hd::plan plan = hd::explain(device(), hd::assign(turned.view, x.view),
                                    hd::assign(same.view, hd::conv(x.view, f.view, hd::same)));
  same.require(same.values());
  turned.require(turned.values());

  CHECK(plan.launches == 2);
  CHECK(plan.workspace_bytes == 0);
  REQUIRE(plan.steps.size() == 2);
  CHECK(plan.steps[0].schedule == "transpose");
  CHECK(plan.steps[0].unrolled.empty());
  CHECK(plan.steps[0].bytes == 2 * 2000 * 4);
  CHECK(plan.steps[1].schedule == "stencil");
  CHECK(plan.steps[1].unrolled == "3x5");
  CHECK(plan.steps[1].bytes == (2 * 2000 + 15) * 4);
  CHECK(plan.steps[1].operations == 2 * 15 * 2000);

  std::ostringstream text;
  text << plan;
  for (const auto& step : plan.steps) {
    CHECK_FALSE(step.tile.empty());
    for (const std::string& part : {step.schedule, step.tile, step.unrolled})
      CHECK(text.str().find(part) != std::string::npos);
  }
}

TEST_CASE("run: elementwise statements are one launch, whatever their extents, also in place") {
  for (const int other : {37, 36}) {
    const auto g = input<"hw", f16>(3, 37);
    auto m = output<"hw">(3, 37);
    auto v = pitched<"hw", i16>({3, other}, {.offset = 1, .row_padding = 3});
    m.randomise(-9, 9);
    const oracle::array before = m.values();
    const auto first = hd::assign(m.view, (m.view * 2) + g.view);
    const auto second = hd::assign(v.view, hd::narrow<"w">(g.view, hd::size(other)) * 3);
    hd::run(device(), first, second);
    m.require((before * 2) + g.values());
    v.require(oracle::narrow(g.values(), "w", {0}, {other}) * 3);
    const hd::plan plan = hd::explain(device(), first, second);
    REQUIRE(plan.launches == 1);
    CHECK(plan.steps.at(0).tile.ends_with("2 abreast") == (other != 37));
  }
}

TEST_CASE("run: statements of unlike shapes share a launch, however uneven or empty") {
  for (const auto& [height, copied] : {std::pair{3, 0}, {1, 150'000}, {410, 5}, {0, 9}}) {
    CAPTURE(height);
    const auto x = input<"hwc", u8>(height, 333, 3_c);
    const auto list = input<"i">(copied);
    auto mirrored = output<"hwc", u8>(height, 333, 3_c);
    auto green = output<"hw", u8>(height, 333);
    auto doubled = output<"i">(copied);
    const auto first = hd::assign(mirrored.view, hd::flip<"w">(x.view));
    const auto second = hd::assign(green.view, hd::select<"c">(x.view, 1_c));
    const auto third = hd::assign(doubled.view, list.view * 2);
    const auto check_on = [&](const auto& executor) {
      for (buffer* out : std::initializer_list<buffer*>{&mirrored, &green, &doubled})
        out->poison(7);
      hd::run(executor, first, second, third);
      mirrored.require(oracle::flip(x.values(), "w"));
      green.require(oracle::sum(oracle::narrow(x.values(), "c", {1}, {1}), "c"));
      doubled.require(list.values() * 2);
    };
    check_on(device());
    CHECK(hd::explain(device(), first, second, third).launches == 1);
#ifndef __CUDACC__
    check_on(hd::testing::emulator{.max_items = 1000});
#endif
  }
}

TEST_CASE("run: unlike statements do not keep each other's workspace alive") {
  const auto halved = [](std::uintptr_t number) {
    const auto x = hd::materialize(far_view<"hw">(number, 400, 600) + 1);
    return hd::assign(far_view<"hw">(number + 1, 200, 300),
                      hd::max_pool(x, hd::window(2_c), hd::stride(2_c)));
  };
  CHECK(hd::explain(device(), halved(1), halved(3)).workspace_bytes ==
        hd::explain(device(), halved(1)).workspace_bytes);
}

TEST_CASE("explain: a copy is one map, and an empty one is no launch") {
  for (const int height : {0, 3}) {
    const auto x = input<"hw">(height, 8);
    const hd::plan plan = plan_of<"hw">(x.view, x.values());
    CHECK(plan.launches == (height == 0 ? 0 : 1));
    if (height != 0) CHECK(plan.steps.at(0).schedule == "map");
  }
}

}  // namespace
}  // namespace test
