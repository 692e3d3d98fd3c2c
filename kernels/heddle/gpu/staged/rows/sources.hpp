// Brings a row's sources on chip, and reads them back.
#pragma once

#include <heddle/gpu/staged/rows/geometry.hpp>
#include <heddle/gpu/staged/rows/program.hpp>

namespace heddle::detail {

/// Where a block keeps things in shared memory.
template <class Program>
struct row_memory {
  int chunk = 0;  // the packs that a thread loads at a time
  int wrap = 0;   // a mask for a pack's place: two chunks take turns, unless one holds all
  step_set loads[Program::passes.last + 1] = {};
  int sources[Program::source_count + 1] = {};  // equal sources have one place
  int accumulators[Program::step_count] = {};
  /// In elements, if a view's packs are evenly spaced; else 0.
  index pack_steps[Program::source_count + 1] = {};
  index output_steps[Program::step_count] = {};
  bool is_scattered = false;  // a team's copies are less than a cache line at a time
  int rows_ahead = 0;         // of the row that is asked into the cache, if any
};

/// Goes through a chunk of a thread's packs: their numbers in the row, and their places on chip.
struct chunk_walk {
  int number;
  int stride;
  int place;
  int count;  // that are left
  int threads;

  [[nodiscard]] HEDDLE_DETAIL_INLINE bool has_more() const { return count > 0; }
  HEDDLE_DETAIL_INLINE void advance() {
    number = wrapping_sum(number, stride);
    place += threads;
    --count;
  }
};

template <class Program, bool Whole>
struct row_loader {
  using values = typename Program::source_values;

  template <int V>
  using source = nth_type<V, typename Program::source_types>;
  static constexpr int lanes = Program::lanes;
  template <int V>
  static constexpr int pack_bytes = Program::pack_bytes[V];

  const Program& program;
  const row_memory<Program>& memory;
  unsigned char* shared;

  /// Of the sources in both sets. `point_of(number)` gives a pack's point.
  template <step_set Possible, class PointOf, int... V>
  HEDDLE_DETAIL_DEVICE void start_loads([[maybe_unused]] step_set wanted, chunk_walk at,
                                        [[maybe_unused]] const PointOf& point_of,
                                        std::integer_sequence<int, V...>) const {
    if (!at.has_more()) return;
    wanted &= Possible;
    ((wanted &= (wanted & source_of<V>) != 0 && copied_evenly<V>(at, point_of(at.number))
                    ? ~source_of<V>
                    : ~step_set{0}),
     ...);
    HEDDLE_DETAIL_UNROLL_BY(1)
    for (; wanted != 0 && at.has_more(); at.advance()) {
      [[maybe_unused]] const auto p =
          flat_with(point_of(at.number), put<style_key>(looping<typename Program::folded>{}));
      (((wanted & Possible & source_of<V>) != 0
            ? start_load<lanes, Whole>(place_of<V>(at.place), nth<V>(program.sources),
                                       program.spans[V], p)
            : void()),
       ...);
    }
  }

  /// Where the next pack of each source lies.
  struct source_places {
    const unsigned char* places[Program::source_count + 1];
    int threads;

    template <step_set Needed, int... V>
    [[nodiscard]] HEDDLE_DETAIL_DEVICE values read_next(std::integer_sequence<int, V...>) {
      const values result{{read_one<V, (Needed & source_of<V>) != 0>(places[V])}...};
      ((places[V] += threads * pack_bytes<V>), ...);
      return result;
    }
  };

  template <int... V>
  [[nodiscard]] HEDDLE_DETAIL_DEVICE source_places
  places_from(const chunk_walk& at, std::integer_sequence<int, V...>) const {
    return {{opaque_shared(place_of<V>(at.place))...}, at.threads};
  }

  /// Straight from memory, for whole packs.
  template <step_set Wanted, class Point, int... V>
  HEDDLE_DETAIL_DEVICE void fetch([[maybe_unused]] typename Program::held_values& to,
                                  [[maybe_unused]] const Point& p,
                                  std::integer_sequence<int, V...>) const {
    (((Wanted & source_of<V>) != 0 ? void(nth<V>(to) = fetch_one<V>(p)) : void()), ...);
  }

  /// Asks for a row along the lanes, whose first pack is at `p`. A member takes whole cache lines.
  template <class Point, int... V>
  HEDDLE_DETAIL_DEVICE void prefetch_row([[maybe_unused]] const Point& p,
                                         [[maybe_unused]] const row_seat& seat,
                                         [[maybe_unused]] int packs,
                                         std::integer_sequence<int, V...>) const {
    (prefetch_one<V>(p, seat, packs), ...);
  }

 private:
  template <int V>
  using value = typename source<V>::value_type;
  template <int V>
  static constexpr bool is_copied = in_memory<source<V>> && words<value<V>, lanes>::possible;

  template <int V>
  [[nodiscard]] HEDDLE_DETAIL_DEVICE unsigned char* place_of(int place) const {
    return shared + (memory.sources[V] + (place * pack_bytes<V>));
  }

  /// Whether it could copy the packs without working out their points. Dead lanes are then other
  /// elements of the view.
  template <int V, class Point>
  [[nodiscard]] HEDDLE_DETAIL_DEVICE bool copied_evenly([[maybe_unused]] const chunk_walk& at,
                                                        [[maybe_unused]] const Point& p) const {
    if constexpr (is_copied<V>) {
      const auto& view = nth<V>(program.sources).policy;
      const index step = memory.pack_steps[V] * at.stride;
      if (step == 0) return false;
      const index offset = shared_offset(view.strides, p);
      if constexpr (!Whole) {
        const auto address = [&](index element) {
          return reinterpret_cast<std::uintptr_t>(view.data) + (element * sizeof(value<V>));
        };
        if (address(offset) % pack_bytes<V> != 0 ||
            !program.spans[V].contains(address(offset), pack_bytes<V>) ||
            !program.spans[V].contains(address(offset + (step * (at.count - 1))), pack_bytes<V>))
          return false;
      }
      start_copies<pack_bytes<V>>(place_of<V>(at.place), at.threads * pack_bytes<V>,
                                  view.data + offset, step, at.count, memory.is_scattered);
      return true;
    } else {
      return false;
    }
  }

  template <int V, bool Needed>
  HEDDLE_DETAIL_DEVICE static auto read_one([[maybe_unused]] const unsigned char* place) {
    if constexpr (Needed) return read_shared<value<V>, lanes>(place);
    return pack<value<V>, lanes>{};
  }

  template <int V, class Point>
  HEDDLE_DETAIL_DEVICE auto fetch_one(const Point& p) const {
    const auto q =
        flat_with(p, put<style_key>(looping<typename Program::folded, in_memory<source<V>>>{}));
    using held = lane_type<nth_type<V, typename Program::held_values>>;
    return lanewise([](value<V> x, bool) { return convert<held>(x); },
                    evaluate(nth<V>(program.sources), q), pack<bool, lanes>{});
  }

  template <int V, class Point>
  HEDDLE_DETAIL_DEVICE void prefetch_one([[maybe_unused]] const Point& p,
                                         [[maybe_unused]] const row_seat& seat,
                                         [[maybe_unused]] int packs) const {
    if constexpr (is_copied<V>) {
      constexpr int line = cache_line_bytes / pack_bytes<V>;
      if ((memory.loads[0] & source_of<V>) == 0 || memory.pack_steps[V] != lanes) return;
      const auto& view = nth<V>(program.sources).policy;
      const index offset = shared_offset(view.strides, p);
      // The first and the last pack may reach out of the view.
      HEDDLE_DETAIL_UNROLL_BY(1)
      for (int i = (seat.member * line) + int{!Whole}; i < packs - int{!Whole};
           i += line << seat.teams.team_bits)
        prefetch(view.data + (offset + (index{i} * lanes)));
    }
  }
};

}  // namespace heddle::detail
