// Every schedule on the smallest tensors, and on strides that are negative or zero.
#include <doctest/doctest.h>

#include "job.hpp"

namespace test {
namespace {

TEST_CASE("every schedule: its job takes it, and is right") {
  for_each_job([](const job& each) {
    job_data data(each);
    CHECK(data.explain({}).schedule == each.schedule);
    for (const target& where : targets()) data.check(where);
  });
}

TEST_CASE("every schedule: extents of 0 and 1, on any of the axes") {
  for_each_job([](const job& each) {
    for (const int least : {0, 1}) {
      for (unsigned chosen = 1; chosen < 16; ++chosen) {
        oracle::list extents{2, each.channels + 1, 4, 5};
        for (unsigned i = 0; i < 4; ++i) extents[i] = (chosen >> i & 1U) != 0 ? least : extents[i];
        INFO("extents ", extents[0], " ", extents[1], " ", extents[2], " ", extents[3]);
        job_data data(each, extents);
        for (const target& where : targets()) data.check(where);
      }
    }
  });
}

// Multiplies the strides that the bits of `chosen` name.
job_data::spacing scaled_strides(unsigned chosen, int factor) {
  return [=](const oracle::list& extents) {
    oracle::list strides = strides_of(extents);
    for (unsigned i = 0; i + 1 < strides.size(); ++i)
      strides[i] *= (chosen >> i & 1U) != 0 ? factor : 1;
    return strides;
  };
}

TEST_CASE("every schedule: strides that are negative or zero") {
  for_each_job([](const job& each) {
    for (const int factor : {-1, 0}) {
      for (const unsigned chosen : {0b010U, 0b101U}) {
        CAPTURE(factor);
        CAPTURE(chosen);
        job_data data(each, {2, 2 * each.channels, 5, 6}, scaled_strides(chosen, factor),
                      scaled_strides(chosen, -1));
        for (const target& where : targets()) data.check(where);
      }
    }
  });
}

}  // namespace
}  // namespace test
