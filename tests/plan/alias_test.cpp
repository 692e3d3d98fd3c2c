// The alias check: which outputs may share memory with inputs and with each other.
#include <algorithm>
#include <vector>

#include "../support/check.hpp"

namespace test {
namespace {

// A two-dimensional window of a buffer of floats, in elements.
struct region {
  int first;
  oracle::list extents;
  oracle::list strides;

  auto in(const buffer& memory) const {
    return hd::view<"hw">(static_cast<float*>(memory.origin()) + first,
                          hd::size(extents[0], extents[1]), hd::strides(strides[0], strides[1]));
  }

  std::vector<std::size_t> elements() const {
    std::vector<std::size_t> all;
    for (int h = 0; h < extents[0]; ++h) {
      for (int w = 0; w < extents[1]; ++w)
        all.push_back(static_cast<std::size_t>(first + (h * strides[0]) + (w * strides[1])));
    }
    return all;
  }
};

bool share_an_element(const region& a, const region& b) {
  const std::vector<std::size_t> left = a.elements();
  const std::vector<std::size_t> right = b.elements();
  return std::find_first_of(left.begin(), left.end(), right.begin(), right.end()) != left.end();
}

// Runs to = from + 1 within one buffer, which is either refused with nothing written, or right.
void check_increment(const region& to, const region& from, bool allowed) {
  INFO("to ", to.first, " by ", to.strides[0], ", ", to.strides[1], " from ", from.first, " by ",
       from.strides[0], ", ", from.strides[1]);
  auto memory = output<"i">(96);
  std::vector<double> expected = memory.values().values();
  const std::vector<std::size_t> targets = to.elements();
  const std::vector<std::size_t> sources = from.elements();
  for (std::size_t i = 0; allowed && i < targets.size(); ++i)
    expected[targets[i]] = memory.values().values()[sources[i]] + 1;
  on_each_executor([&](const auto& executor) {
    memory.restore();
    const auto increment = [&] {
      hd::run(executor, hd::assign(to.in(memory), from.in(memory) + 1));
    };
    if (allowed) {
      increment();
    } else {
      check_refused(increment, "run", {"overlap"});
    }
    memory.require(expected_row(expected));
  });
}

TEST_CASE(
    "alias: two windows of one picture are refused exactly if they differ and share an element") {
  for (const int step : {1, 2, -1}) {
    const region to{29, {3, 3}, {12, step}};
    for (int h = 0; h <= 5; ++h) {
      for (int w = 2; w <= 7; ++w) {
        for (const int other_step : {1, 2}) {
          const region from{(12 * h) + w, {3, 3}, {12, other_step}};
          check_increment(to, from,
                          to.elements() == from.elements() || !share_an_element(to, from));
        }
      }
    }
  }
}

TEST_CASE("alias: interleaved rows, interleaved channels and halves side by side do not overlap") {
  check_increment({0, {4, 12}, {24, 1}}, {12, {4, 12}, {24, 1}}, true);
  check_increment({1, {8, 4}, {12, 3}}, {2, {8, 4}, {12, 3}}, true);
  check_increment({0, {8, 6}, {12, 1}}, {6, {8, 6}, {12, 1}}, true);
  check_increment({0, {0, 6}, {12, 1}}, {1, {0, 6}, {12, 1}}, true);
}

TEST_CASE("alias: the same elements in another order overlap") {
  check_increment({0, {4, 4}, {4, 1}}, {0, {4, 4}, {1, 4}}, false);
  check_increment({0, {4, 4}, {4, 1}}, {3, {4, 4}, {4, -1}}, false);
  check_increment({0, {4, 4}, {4, 1}}, {0, {4, 4}, {0, 1}}, false);
}

TEST_CASE("alias: an output may not overlap itself") {
  const region elsewhere{60, {3, 4}, {4, 1}};
  check_increment({0, {3, 4}, {0, 1}}, elsewhere, false);
  check_increment({0, {3, 4}, {3, 1}}, elsewhere, false);
  check_increment({0, {3, 4}, {4, 2}}, elsewhere, false);
  check_increment({0, {3, 4}, {1, 3}}, elsewhere, true);
}

TEST_CASE("alias: an output may be read through elementwise operators alone") {
  auto x = output<"hw">(20, 20);
  const auto other = input<"hw">(20, 20);
  const auto f = filter<"rs">(3_c, 3_c);
  on_each_executor([&](const auto& executor) {
    x.restore();
    check_refused(
        [&] { hd::run(executor, hd::assign(x.view, x.view + hd::rename<"hw", "wh">(x.view))); },
        "run", {"overlap"});
    const auto update = [&](const auto& filtered) {
      const auto old = hd::let<"old">(x.view);
      hd::run(executor,
              hd::assign(x.view,
                         hd::relu(old) * old +
                             hd::conv(hd::view<"hw">(
                                          static_cast<const float*>(filtered.view.data()), 20, 20),
                                      f.view, hd::same)));
    };
    check_refused([&] { update(x); }, "run", {"overlap"});
    x.require(x.values());
    update(other);
    x.require(oracle::relu(x.values()) * x.values() +
              oracle::conv(other.values(), f.values(), oracle::same));
  });
}

TEST_CASE("alias: an index, and bytes of another type, are inputs too") {
  auto x = output<"i", i32>(8);
  const auto table = input<"w", i32>(4);
  const auto bytes = hd::view<"i">(static_cast<const u8*>(x.origin()), 8);
  on_each_executor([&](const auto& executor) {
    check_refused(
        [&] { hd::run(executor, hd::assign(x.view, hd::gather<"w">(table.view, x.view))); }, "run",
        {"overlap"});
    check_refused([&] { hd::run(executor, hd::assign(x.view, bytes)); }, "run", {"overlap"});
    x.require(x.values());
  });
}

TEST_CASE("alias: a statement may not touch what another one writes") {
  auto memory = output<"i">(24);
  const auto part = [&](int i) { return region{6 * i, {2, 3}, {3, 1}}.in(memory); };
  on_each_executor([&](const auto& executor) {
    memory.restore();
    const auto run_both = [&](int to, int from, int second_to, int second_from) {
      hd::run(executor, hd::assign(part(to), part(from) + 1),
              hd::assign(part(second_to), part(second_from) + 1));
    };
    check_refused([&] { run_both(0, 2, 0, 3); }, "run", {"overlap"});
    check_refused([&] { run_both(0, 2, 1, 0); }, "run", {"overlap"});
    check_refused([&] { run_both(0, 1, 1, 1); }, "run", {"overlap"});
    memory.require(memory.values());
    run_both(0, 0, 1, 1);
    memory.require(memory.values() +
                   oracle::apply(oracle::iota('i', 24), [](double i) { return i < 12 ? 1 : 0; }));
  });
}

}  // namespace
}  // namespace test
