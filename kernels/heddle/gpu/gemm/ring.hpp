// The shared memory through which a block's loading threads hand steps to its multiplying threads.
#pragma once

#include <heddle/gpu/gemm/strips.hpp>
#include <heddle/gpu/gemm/tile.hpp>

namespace heddle::detail {

/// Each step has a stage, with a barrier that opens when it is full and one when it is free. A
/// strip is loaded with its first step, and has no barriers: there are so many strips that when a
/// stage is free, so is the next strip.
struct ring_layout {
  static constexpr int most_stages = 8;
  static constexpr int barrier_bytes = 2 * most_stages * int{sizeof(std::uint64_t)};

  step_order order;
  int strip_bytes;
  int stage_bytes;
  int stages = most_stages;

  /// With as many stages as fit.
  ring_layout(const step_order& steps, int rows, int columns, int most_bytes)
      : order(steps), strip_bytes(rows * line_bytes), stage_bytes(columns * line_bytes) {
    while (bytes() > most_bytes && stages > 2) --stages;
    strips = strip_count();
  }

  [[nodiscard]] int bytes() const {
    return barrier_bytes + stage_alignment + (strip_count() * strip_bytes) + (stages * stage_bytes);
  }

  int strips = 0;

 private:
  [[nodiscard]] int strip_count() const { return ceil_div(stages - 1, order.uses) + 1; }
};

/// One thread's place in the ring.
template <class Unit>
class stage_ring {
 public:
  using unit_type = Unit;

  HEDDLE_DETAIL_DEVICE stage_ring(const Unit& with, const ring_layout& layout)
      : unit(with),
        layout_(layout),
        first_(static_cast<int>(next_multiple<unsigned>(with.shared() + ring_layout::barrier_bytes,
                                                        stage_alignment))) {}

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
    unit.publish(full(place_), fill(operands(), full(place_)));
    advance();
  }

  /// `use(operands)` starts the multiplications of each of the next `count` steps, which is not 0.
  template <class Use>
  HEDDLE_DETAIL_DEVICE void consume(int count, tile_sums& sums, const Use& use) {
    int last = -1;
    HEDDLE_DETAIL_UNROLL_BY(1)
    do {
      unit.await(full(place_), lap_);
      use(operands());
      if constexpr (Unit::overlaps) {
        unit.template finish<1>(sums);
        if (last >= 0) unit.release(free(last));
        last = place_;
      } else {
        unit.release(free(place_));
      }
      advance();
    } while (--count > 0);
    if constexpr (Unit::overlaps) {
      unit.template finish<0>(sums);
      unit.release(free(last));
    }
  }

  Unit unit;

 private:
  [[nodiscard]] HEDDLE_DETAIL_DEVICE int full(int place) const {
    return unit.shared() + (16 * place);
  }
  [[nodiscard]] HEDDLE_DETAIL_DEVICE int free(int place) const { return full(place) + 8; }

  /// The stages come last, so that the halo's rows read past a strip and stay in the ring.
  [[nodiscard]] HEDDLE_DETAIL_DEVICE step_operands operands() const {
    return {first_ + (strip_ * layout_.strip_bytes), shift_,
            first_ + (layout_.strips * layout_.strip_bytes) + (place_ * layout_.stage_bytes),
            layout_.order.width};
  }

  HEDDLE_DETAIL_DEVICE void advance() {
    const bool wraps = ++place_ == layout_.stages;
    place_ = wraps ? 0 : place_;
    lap_ ^= unsigned{wraps};
    const bool used_up = shift_ == layout_.order.halo();
    shift_ = used_up ? 0 : shift_ + layout_.order.gap;
    strip_ += int{used_up};
    strip_ = strip_ == layout_.strips ? 0 : strip_;
  }

  ring_layout layout_;
  int first_;
  int place_ = 0;
  int strip_ = 0;
  int shift_ = 0;
  unsigned lap_ = 0;
};

}  // namespace heddle::detail
