// The shared memory through which a block's loading threads hand steps to its multiplying threads.
#pragma once

#include <heddle/gpu/gemm/format.hpp>
#include <heddle/gpu/gemm/strips.hpp>
#include <heddle/gpu/gemm/tile.hpp>

namespace heddle::detail {

/// Each step has a stage, with a barrier that opens when it is full and one when it is free. A
/// strip is loaded with its first step, and has no barriers: there are so many strips that when a
/// stage is free, so is the next strip.
struct ring_layout {
  int stages = most_ring_stages;
  int stage_bytes;
  int strip_bytes;
  int all_strip_bytes = 0;
  int gap_bytes;
  int halo_bytes;
  int width;
  bool copies_stages;  // threads do so also for the steps that load no strip

  /// With as many stages as fit.
  ring_layout(const step_order& order, int rows, int columns, int most_bytes)
      : stage_bytes(columns * line_bytes),
        strip_bytes(rows * line_bytes),
        gap_bytes(order.gap * line_bytes),
        halo_bytes(order.halo() * line_bytes),
        width(order.width),
        copies_stages(order.copies_stages) {
    for (;; --stages) {
      all_strip_bytes = (ceil_div(stages - 1, order.uses) + 1) * strip_bytes;
      if (bytes() <= most_bytes || stages == 2) break;
    }
  }

  [[nodiscard]] int bytes() const {
    return ring_barrier_bytes + stage_alignment + all_strip_bytes + (stages * stage_bytes);
  }
};

/// One thread's place in the ring. A warp alone issues about every fourth cycle, so each
/// instruction of a step counts.
template <class Unit>
class stage_ring {
 public:
  using unit_type = Unit;

  /// The stages come last, so that the halo's rows read past a strip and stay in the ring.
  HEDDLE_DETAIL_DEVICE stage_ring(const Unit& with, const ring_layout& layout)
      : unit(with),
        layout_(layout),
        next_{0, 0, layout.all_strip_bytes, layout.copies_stages ? INT32_MAX : 0} {}

  HEDDLE_DETAIL_DEVICE void prepare() const {
    HEDDLE_DETAIL_UNROLL_BY(1)
    for (int i = 0; i < layout_.stages; ++i) {
      unit.prepare(full(i), Unit::loaders);
      unit.prepare(free(i), Unit::releases);
    }
    unit.order_with_async_proxy();
  }

  /// `fill(operands, barrier)` starts the thread's copies for the next step. It returns whether the
  /// threads have copied units, which is the same for all.
  template <class Fill>
  HEDDLE_DETAIL_DEVICE void produce(const Fill& fill) {
    unit.await(free(place_), lap_ ^ 1U);
    unit.publish(full(place_), fill(next_, full(place_)));
    advance();
  }

  /// Adds the products of the next `count` steps, which is not 0, or if `fresh` starts with them.
  template <matrix_type Type, class Shape>
  HEDDLE_DETAIL_DEVICE void consume(int count, bool fresh, tile_sums& sums) {
    int last = 0;

    HEDDLE_DETAIL_UNROLL_BY(1)
    do {
      const step_operands step = next_;
      const int own = free(place_);
      unit.await(full(place_), lap_);
      advance();
      unit.template multiply<Type, Shape>(step, fresh, sums);
      if constexpr (Unit::overlaps) unit.template finish<1>(sums);
      unit.release(Unit::overlaps ? last : own);
      last = own;
      fresh = false;
    } while (--count > 0);
    if constexpr (Unit::overlaps) {
      unit.template finish<0>(sums);
      unit.release(last);
    }
  }

  Unit unit;

 private:
  [[nodiscard]] HEDDLE_DETAIL_DEVICE int full(int place) const {
    return unit.shared() + (stage_barrier_bytes * place);
  }
  [[nodiscard]] HEDDLE_DETAIL_DEVICE int free(int place) const {
    return full(place) + (stage_barrier_bytes / 2);
  }

  HEDDLE_DETAIL_DEVICE void advance() {
    const bool wraps = ++place_ == layout_.stages;
    place_ = wraps ? 0 : place_;
    lap_ ^= unsigned{wraps};
    next_.stage = wraps ? layout_.all_strip_bytes : next_.stage + layout_.stage_bytes;
    const bool used_up = next_.shift == layout_.halo_bytes;
    next_.shift = used_up ? 0 : next_.shift + layout_.gap_bytes;
    next_.strip += used_up ? layout_.strip_bytes : 0;
    next_.strip = next_.strip == layout_.all_strip_bytes ? 0 : next_.strip;
  }

  ring_layout layout_;
  step_operands next_;
  int place_ = 0;
  unsigned lap_ = 0;
};

}  // namespace heddle::detail
