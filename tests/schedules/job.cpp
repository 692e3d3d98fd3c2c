// Operands for a job, and the verdict on its result.
#include "job.hpp"

#include <doctest/doctest.h>

namespace test {
namespace {

buffer make_buffer(element type, const oracle::shape& form, const job_data::spacing& strides,
                   filler gaps) {
  return {type, form, strides(form.extents), 0, gaps};
}

region region_of(const buffer& memory, const job_data::spacing& spacing) {
  const oracle::list& extents = memory.values().form().extents;
  const oracle::list strides = spacing(extents);
  return {memory.origin(), {extents.begin(), extents.end()}, {strides.begin(), strides.end()}};
}

}  // namespace

std::vector<target> targets() {
  if (emulated()) return {{}, {.cpu = true}};
  return {{}};
}

void for_each_job(const std::function<void(const job&)>& body) {
  for (const job& each : jobs()) {
    SUBCASE(each.name.c_str()) { body(each); }
  }
}

oracle::list pitched_strides(const oracle::list& extents) { return strides_of(extents, 1); }

job_data::job_data(const job& what, const oracle::list& extents, const spacing& in,
                   const spacing& out)
    : job_(&what),
      x_(make_buffer(half, oracle::shape{"nchw", extents}.ordered(what.layout), in, filler::input)),
      expected_(what.expected(x_.values())),
      out_(make_buffer(what.out_type, expected_.form().ordered(what.out_layout), out,
                       filler::output)),
      from_(region_of(x_, in)),
      to_(region_of(out_, out)) {}

void job_data::renew() {
  x_.randomise(-3, 3);
  expected_ = job_->expected(x_.values());
  out_.poison(expected_);
  poison_ = out_.load_bits();
}

void job_data::require_untouched() const { REQUIRE(out_.load_bits() == poison_); }
void job_data::require_result() const { out_.require(expected_, job_->tolerance); }

void job_data::check(const target& where) {
  CAPTURE(where.cpu);
  renew();
  run(where);
  require_result();
}

}  // namespace test
