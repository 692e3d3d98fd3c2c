// The matrix kernel's instructions on the host: see gpu/gemm/instructions.cuh. Copies and products
// end at once, and a thread that waits lets the others run. Whatever turns the threads take, it
// throws if no barrier orders a line's copy and a product that reads it.
#pragma once

#include <functional>
#include <heddle/gpu/gemm/format.hpp>
#include <heddle/gpu/gemm/tile.hpp>
#include <limits>
#include <span>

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
  template <int Pending>
  void finish(detail::tile_sums&) const {
    finished_ = begun_ - Pending;
  }

  static void prepare(int barrier, int arrivals);
  void await(int barrier, unsigned parity) const;  // throws if no thread can go on
  void publish(int barrier, bool) const {
    finished_ = ++begun_;
    arrive(barrier);
  }
  void release(int barrier) const {
    if (barrier != 0) arrive(barrier);
  }

  template <int Count>
  detail::pack<float, Count> trade(detail::pack<float, Count> values, int distance) const {
    trade(std::span<float>(values.values), distance);
    return values;
  }

  template <class T, int Count>
  detail::pack<T, Count> taken_from(int unit, detail::pack<T, Count> values) const {
    take_from(unit, std::as_writable_bytes(std::span<T>(values.values)));
    return values;
  }

  void copy_unit(int to, std::uintptr_t from, bool found) const {
    copy_part(to, from, found ? detail::vector_bytes : 0);
  }
  // Throws unless it is aligned, or if it reads workspace that nothing wrote.
  void copy_part(int to, std::uintptr_t from, int bytes) const;
  bool copy_lines(int to, std::uintptr_t from, int lines, int thread, int barrier) const;
  void store_unit(int to, const detail::word_group<4>& unit) const;

  template <detail::matrix_type Type, class Shape>
  void multiply(const detail::step_operands& step, bool fresh, detail::tile_sums& sums) const {
    multiply(
        {Type, Shape::columns, Shape::width, Shape::transposes_rows, Shape::transposes_columns},
        Shape::slabs, step, fresh, sums);
  }

  struct line_form {
    detail::matrix_type type;
    int columns;
    int width;
    bool transposes_rows;
    bool transposes_columns;

    bool operator==(const line_form&) const = default;
  };

 private:
  void wait_until(const std::function<bool()>& done) const;
  void trade(std::span<float> values, unsigned distance) const;
  void take_from(int unit, std::span<std::byte> values) const;
  void arrive(int barrier) const;
  void note_read(int place) const;
  void multiply(const line_form& form, int slabs, const detail::step_operands& step, bool fresh,
                detail::tile_sums& sums) const;

  const block* block_;
  // Counts of steps: the thread's own, and those that it knows all of the other side have finished.
  mutable int begun_ = 0;
  mutable int finished_ = 0;
  mutable int known_ = 0;
};

}  // namespace heddle::testing
