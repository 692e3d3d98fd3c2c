// The launches of a sum of products on tensor cores: the packing of each factor that needs one, the
// product, and the combining of its splits.
#pragma once

#include <heddle/gpu/gemm/product_job.hpp>
#include <heddle/gpu/staged/product/schedule.hpp>
#include <heddle/plan/cost.hpp>

namespace heddle::detail {

template <class Task>
class product_gemm {
  using job = product_job<Task>;
  using roles = typename job::roles;
  using format = typename job::format;

 public:
  explicit product_gemm(const Task& work)
      : work_(&work),
        rows_(plan_for<typename job::row_side>(factor_of<roles::of_rows>(anchor_of(work)))),
        columns_(
            plan_for<typename job::column_side>(factor_of<roles::of_columns>(anchor_of(work)))),
        form_(choose_product_gemm<typename job::rounding>(problem_of(work), format::products)) {}

  static bool is_wanted(const Task& work) {
    const auto fits = [](const auto& factor) {
      return volume(factor.shape) * vector_bytes < most_stride_bytes;
    };
    if (!problem_of(work).can_be_numbered() || !fits(factor_of<0>(anchor_of(work))) ||
        !fits(factor_of<1>(anchor_of(work))))
      return false;
    using plain = product_schedule<Task>;
    const product_gemm own(work);
    // A factor such as a window is far larger than what it is made from.
    if (own.packed_bytes() > 0 &&
        static_cast<double>(own.packed_bytes()) > (3 * cost_of(work).bytes) + (8 << 20))
      return false;
    return own.form_.cycles + packing_cycles(own.rows_.scratch_bytes()) +
               packing_cycles(own.columns_.scratch_bytes()) <
           plain::blocking::cycles(plain::problem_of(work));
  }

  [[nodiscard]] std::string tile() const { return text(form_.tile.rows, "x", form_.tile.columns); }

  [[nodiscard]] index scratch_bytes(index) const {
    return checked_sum("run", packed_bytes(), space_at(nullptr).scratch_bytes());
  }

  template <class Launch>
  void for_each_launch(void* scratch, const matrix_hardware& hardware, index most_items,
                       const Launch& launch) const {
    const auto space = space_at(bytes_on(scratch, packed_bytes()));
    const job all{space,
                  rows_.prepare(scratch, most_items, launch),
                  columns_.prepare(bytes_on(scratch, rows_.scratch_bytes()), most_items, launch),
                  form_.tile.columns,
                  form_.tile.rows < tile_rows,
                  !space.is_split() && space.columns.width % stored_channels == 0 &&
                      has_aligned_runs<job::column_axis>(space.end),
                  {}};
    launch_tiles(
        all, {},
        space.tile_box(form_.tile.rows / job::row_lanes, form_.tile.columns / stored_channels),
        hardware, most_items, launch);
    space.combine(most_items, launch);
  }

 private:
  static product_problem problem_of(const Task& work) {
    product_problem problem = product_problem_of(work, job::row_lanes, stored_channels);
    problem.rows *= job::row_lanes;
    return problem;
  }

  template <class Side, class Factor>
  [[nodiscard]] typename Side::plan plan_for(const Factor& factor) const {
    if constexpr (Side::transposed) {
      const auto end = epilogue_of(*work_);
      return {factor,
              1,
              {end.template count<Side::channel>(), format::lanes},
              {},
              end.template first<Side::channel>()};
    } else {
      return {factor, 1, {at<Side::channel>(factor.shape), format::lanes}};
    }
  }

  [[nodiscard]] index packed_bytes() const {
    return checked_sum("run", rows_.scratch_bytes(), columns_.scratch_bytes());
  }

  [[nodiscard]] typename job::space_type space_at(void* scratch) const {
    return {*work_, form_.steps * line_units, scratch};
  }

  const Task* work_;
  typename job::row_side::plan rows_;
  typename job::column_side::plan columns_;
  product_gemm_form form_;
};

}  // namespace heddle::detail
