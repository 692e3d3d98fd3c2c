// Every schedule on long axes, on billions of elements, and on elements that lie far apart. Only
// the far corner holds data, and of a large grid the emulator runs only the blocks at its ends.
#include <doctest/doctest.h>

#include <cmath>
#include <random>

#include "job.hpp"

namespace test {
namespace {

constexpr unsigned blocks_for_a_corner = 64;
// Enough to pack a whole filter, which is larger for stacked outputs.
constexpr unsigned gemm_blocks_for_a_corner = 24;

target ending_of(const job& each) {
  return {.end_blocks = each.schedule == "gemm" ? gemm_blocks_for_a_corner : blocks_for_a_corner};
}

// Packed, but for the axis `apart`, whose last element lies more than 2^32 from its first.
long_list strides_for(const std::string& layout, const long_list& extents, char apart) {
  constexpr std::int64_t reach = (std::int64_t{1} << 32) + 1024;
  long_list strides(extents.size());
  std::int64_t packed = 1;
  for (std::size_t i = extents.size(); i-- > 0;) {
    if (layout[i] == apart && i + 1 < extents.size()) {
      strides[i] = reach / (extents[i] - 1) / 16 * 16;
    } else {
      strides[i] = packed;
      packed *= extents[i];
    }
  }
  return strides;
}

struct enlargement {
  char axis;
  std::int64_t least_extent = 0;  // with 0 the axis keeps its extent, and its elements move apart
};

// The job's result on `corner` must be the far corner of its result on the enlarged input.
void check_corner(const job& each, oracle::shape corner, enlargement how, target where) {
  INFO("along ", std::string{how.axis});
  const bool grows = how.least_extent != 0;
  const int margin = grows && (how.axis == 'h' || how.axis == 'w') ? job::period : 0;
  if (margin != 0) corner = corner.with(how.axis, 2 * margin);
  // One row or column may shrink to none.
  const auto vanishes = [&](const oracle::shape& form) {
    return each.expected({form, std::vector<double>(form.count())}).values().empty();
  };
  if (vanishes(corner))
    corner = vanishes(corner.with('h', 2)) ? corner.with('w', job::period) : corner.with('h', 2);
  corner = corner.ordered(each.layout);
  std::minstd_rand random(static_cast<unsigned>(corner.count()));
  const oracle::array values(corner, [&](const oracle::point& at) {
    return at[how.axis] < margin ? 0 : static_cast<int>(random() % 7) - 3;
  });
  const oracle::array expected = each.expected(values);

  long_list extents(corner.extents.begin(), corner.extents.end());
  if (grows)
    extents[each.layout.find(how.axis)] += (how.least_extent / job::period + 1) * job::period;
  const char apart = grows ? '\0' : how.axis;
  sparse x(half, each.layout, extents, strides_for(each.layout, extents, apart));
  x.store_corner(values);
  extents = each.out_extents(x.whole());
  sparse out(each.out_type, each.out_layout, extents, strides_for(each.out_layout, extents, apart));
  out.store_corner(expected * std::nan(""));

  where.workspace_bytes = each.explain(where, x.whole(), out.whole()).workspace_bytes;
  const zeros workspace = make_zeros(where.workspace_bytes + 1);
  where.workspace = workspace.get();
  each.run(where, x.whole(), out.whole());

  buffer result(each.out_type, expected.form(), strides_of(expected.form().extents), 0,
                filler::output);
  result.store(out.load_corner(expected.form()));
  result.require(expected, each.tolerance);
}

bool walks(const job& each, char axis) { return each.walked.find(axis) != std::string::npos; }

TEST_CASE("every schedule: more than 65,535 along each axis") {
  for_each_job([](const job& each) {
    for (const char axis : {'n', 'c', 'h', 'w'}) {
      // A sum on emulated tensor cores would take minutes, and a dense gradient has c twice.
      if (each.schedule == "gemm" && walks(each, axis) &&
          (emulated() || (axis == 'c' && each.out_layout.front() == 'k')))
        continue;
      // Every block of a sort counts, and the corner has more rows than the last blocks write.
      // So it is for a filter's gradient on pixels, whose last blocks have only the last tap.
      const bool whole = each.schedule == "scatter" ||
                         (axis == 'c' && each.layout == "nhwc" && each.out_layout == "crs");
      check_corner(each, {"nchw", {1, each.channels, 1, 1}}, {axis, 70'000},
                   whole ? target{} : ending_of(each));
    }
  });
}

TEST_CASE("every schedule: ten times the data takes at most eleven times the workspace") {
  for_each_job([](const job& each) {
    const auto workspace_for = [&](const oracle::shape& form) {
      const oracle::list ordered = form.ordered(each.layout).extents;
      const long_list extents(ordered.begin(), ordered.end());
      const sparse x(half, each.layout, extents, strides_for(each.layout, extents, '\0'));
      const long_list result = each.out_extents(x.whole());
      const sparse out(each.out_type, each.out_layout, result,
                       strides_for(each.out_layout, result, '\0'));
      return each.explain({}, x.whole(), out.whole()).workspace_bytes;
    };
    const oracle::shape form{"nchw", {2, each.channels, 540, 960}};
    for (const char axis : {'n', 'h', 'w'}) {
      CAPTURE(axis);
      // Only a large resize has tables of weights, which are small beside one plane.
      const std::size_t least = std::max<std::size_t>(workspace_for(form), 540 * 960 / 64);
      CHECK(workspace_for(form.with(axis, 10 * form.extent(axis))) <= 11 * least);
    }
  });
}

// This suite needs 35 GB on a GPU, and is too slow for compute-sanitizer.
TEST_CASE("every schedule: more than 2^31 and 2^32 elements, in a batch and in one image" *
          doctest::test_suite("large")) {
  for_each_job([](const job& each) {
    for (const int bits : {31, 32}) {
      for (const char axis : {'n', 'h'}) {
        CAPTURE(bits);
        // One block would take minutes on the emulator.
        if (emulated() && walks(each, axis)) continue;
        const oracle::shape corner{"nchw", {1, each.channels, 6, 38}};
        const auto others = static_cast<std::int64_t>(corner.without(axis).count());
        check_corner(each, corner, {axis, (std::int64_t{1} << bits) / others}, ending_of(each));
      }
    }
  });
}

TEST_CASE("every schedule: neighbours along an axis lie gigabytes apart" *
          doctest::test_suite("large")) {
  for_each_job([](const job& each) {
    for (const char axis : each.layout.substr(0, 3)) {
      for (const target& where : targets())
        check_corner(each, {"nchw", {2, 2 * each.channels, 6, 6}}, {axis}, where);
    }
  });
}

}  // namespace
}  // namespace test
