// The matrix kernel's instructions on the host: see gpu/gemm/instructions.cuh. Copies and products
// end at once, and a thread that waits lets the others run.
#pragma once

#include <cstring>
#include <heddle/gpu/gemm/format.hpp>
#include <heddle/gpu/gemm/tile.hpp>
#include <limits>

#include "fibres.hpp"

namespace heddle::testing {

class matrix_unit {
 public:
  static constexpr bool overlaps = true;
  static constexpr int loaders = 2 * detail::group_threads;
  static constexpr int releases = detail::multiplying_threads;

  matrix_unit(const block& owner) : block_(&owner) {}  // NOLINT(google-explicit-constructor)

  static int shared() { return 0; }
  static int strips() { return detail::first_strip(0); }
  static void start(detail::tile_sums& sums) {
    sums.for_each([](int, float& sum) { sum = std::numeric_limits<float>::quiet_NaN(); });
  }
  static void start_loading() {}
  static void stop_loading() {}
  static void finish_stores() {}
  static void start_multiplying() {}
  static void order_with_async_proxy() {}
  template <int>
  static void finish(detail::tile_sums&) {}

  void prepare(int barrier, int arrivals) const;
  void await(int barrier, unsigned parity) const;  // throws if no thread can go on
  void publish(int barrier, bool) const { arrive(barrier); }
  void release(int barrier) const {
    if (barrier != 0) arrive(barrier);
  }

  void copy_unit(int to, std::uintptr_t from, bool found) const {
    copy_part(to, from, found ? detail::vector_bytes : 0);
  }
  void copy_part(int to, std::uintptr_t from, int bytes) const;  // throws unless it is aligned
  bool copy_lines(int to, std::uintptr_t from, int lines, int thread, int barrier) const;
  void store_unit(int to, const detail::word_group<4>& unit) const {
    std::memcpy(block_->shared() + to, &unit, sizeof(unit));
  }

  template <detail::matrix_type Type, class Shape>
  void multiply(const detail::step_operands& step, bool fresh, detail::tile_sums& sums) const {
    multiply({Type, Shape::columns, Shape::width, Shape::transposed}, Shape::slabs, step, fresh,
             sums);
  }

  struct line_form {
    detail::matrix_type type;
    int columns;
    int width;
    bool transposed;

    bool operator==(const line_form&) const = default;
  };

 private:
  void arrive(int barrier) const;
  void multiply(const line_form& form, int slabs, const detail::step_operands& step, bool fresh,
                detail::tile_sums& sums) const;

  const block* block_;
};

}  // namespace heddle::testing
