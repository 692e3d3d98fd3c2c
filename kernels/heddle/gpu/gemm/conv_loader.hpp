// How a loading thread of a dense convolution goes through the steps of a tile.
//
// `aim(place)` comes before the first step that has other taps, and `load_weights(operands,
// barrier)` with each step. It returns whether the threads copy units.
#pragma once

#include <heddle/gpu/gemm/strips.hpp>

namespace heddle::detail {

template <class Job, class Ring>
class conv_loader {
  using sliding = typename Job::sliding;
  using pixels = typename Job::pixels;
  using place_type = term_place<sliding>;
  using image_type = decltype(Job::image);
  static constexpr int spacing = loaded_lines<typename Ring::unit_type>;
  static constexpr int count = tile_rows / spacing / 2;

 public:
  /// The thread has one unit of this line, and of each that is `loaded_lines` further on.
  HEDDLE_DETAIL_DEVICE conv_loader(const Job& job, const typename Job::tile& t, Ring& ring,
                                   int line, int unit)
      : own(opaque(ring.unit.strips() + unit_offset(line, unit))), job_(job), t_(t), ring_(ring) {
    HEDDLE_DETAIL_UNROLL
    for (int i = 0; i < 2 * count; ++i) {
      // A row past the end repeats the last, and is not stored.
      const auto x =
          job.rows.locate(lesser(t.first_row + line + (i * spacing), job.rows.count - 1));
      halves_[i / count][i % count] = job.image.row_at(t.terms.template start<pixels>(x), true);
    }
  }

  /// `stride` is from a step's units to the next's.
  template <class Aim, class Weights>
  HEDDLE_DETAIL_DEVICE void by_steps(place_type place, const place_type& stride, int piece,
                                     const Aim& aim, const Weights& load_weights) {
    HEDDLE_DETAIL_UNROLL_BY(1)
    for (int step = 0; step < t_.steps; ++step) {
      ring_.produce([&](const step_operands& to, int barrier) {
        if (to.shift == 0) aim(place);
        const bool copied = load_weights(to, barrier);
        if (to.shift != 0) return copied;
        const auto wanted = request_at(place, piece, place.bytes(t_.terms, job_.panels.units));
        job_.image.template with_copier<sliding>(ring_.unit, [&](const auto& copy) {
          copy(own + to.strip, halves_[0], wanted);
          if (!job_.is_short) copy(own + to.strip + (2 * slab_bytes), halves_[1], wanted);
        });
        place.advance(stride, t_.terms, job_.panels.units.count);
        return true;
      });
    }
  }

  /// For an image that is copied directly, whose channels fill whole lines, and without shared
  /// strips. The steps of one tap then have the same pixels, and take half the instructions.
  template <class Aim, class Weights>
  HEDDLE_DETAIL_DEVICE void by_taps(place_type place, const place_type& stride, int piece,
                                    const Aim& aim, const Weights& load_weights) {
    const int units = job_.panels.units.count;
    const int tap_steps = units / line_units;
    // The same in every thread, as the compiler can see. A split may start inside a tap.
    int rest = tap_steps - (t_.split * job_.share % tap_steps);
    HEDDLE_DETAIL_UNROLL_BY(1)
    for (int left = t_.steps; left > 0; place.advance(stride, t_.terms, units), rest = tap_steps) {
      aim(place);
      auto wanted = request_at(place, piece, vector_bytes);
      const unsigned found = opaque(found_rows(wanted));
      const int steps = lesser(rest, left);
      HEDDLE_DETAIL_UNROLL_BY(1)
      for (int step = 0; step < steps; ++step, wanted.offset += line_bytes) {
        ring_.produce([&](const step_operands& to, int barrier) {
          load_weights(to, barrier);
          HEDDLE_DETAIL_UNROLL
          for (int i = 0; i < 2 * count; ++i) {
            if (i == count && job_.is_short) break;
            ring_.unit.copy_unit(own + to.strip + (i * spacing * line_bytes),
                                 halves_[i / count][i % count].address + wanted.offset,
                                 (found & (1U << static_cast<unsigned>(i))) != 0);
          }
          return true;
        });
      }
      left -= steps;
      place.unit += (steps - 1) * line_units;
    }
  }

  /// The place of the thread's first unit in a strip or a stage.
  int own;

 private:
  // NOLINTNEXTLINE(modernize-use-nodiscard): in nvcc's host code it returns void
  HEDDLE_DETAIL_DEVICE auto request_at(const place_type& place, int piece, int bytes) const {
    return job_.image.request_for(piece, (t_.group * job_.panels.units.count) + place.unit, bytes,
                                  t_.terms.template shift<pixels>(place.taps));
  }

  [[nodiscard]] HEDDLE_DETAIL_DEVICE unsigned found_rows(
      const typename image_type::request& wanted) const {
    unsigned found = 0;
    HEDDLE_DETAIL_UNROLL
    for (unsigned i = 0; i < 2 * count; ++i)
      found |= unsigned{job_.image.exists(halves_[i / count][i % count], wanted, sliding{})} << i;
    return found;
  }

  const Job& job_;
  const typename Job::tile& t_;
  Ring& ring_;
  typename image_type::row halves_[2][count];
};

}  // namespace heddle::detail
