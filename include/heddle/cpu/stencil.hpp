// The cpu schedule for a dense or a transposed contraction. The producer is evaluated once for each
// entry of a tile that fits the first-level cache, and the consumer is applied to the sums.
#pragma once

#include <heddle/cpu/parallel.hpp>
#include <heddle/geometry/stencil.hpp>
#include <heddle/plan/report.hpp>

namespace heddle::detail {

template <class Task>
struct host_stencil {
  using stencil_type = decltype(make_stencil(std::declval<Task>()));
  using sum = typename stencil_type::sum_type;
  using sums = pack<sum, host_lanes>;
  static constexpr char plane = stencil_type::plane;
  static constexpr char row = stencil_type::row;
  static constexpr char column = stencil_type::column;
  using order = joined<typename stencil_type::outer, axes<plane, row, column>>;

  static constexpr int tile_planes = stencil_type::dense ? 8 : 1;  // outputs that share an input
  static constexpr int tile_rows = 16;
  static constexpr int tile_packs = 4;
  static constexpr int tile_columns = tile_packs * host_lanes;
  static constexpr int halo = host_lanes;

  /// One run of taps on each axis, for one input plane.
  struct pass {
    index channel;
    int depth_tap;
    int first_r, count_r;
    int first_s, count_s;
  };

  struct tile {
    int planes, rows, columns;
    sums totals[tile_planes][tile_rows][tile_packs];
    int terms = 0;         // in each of those
    bool is_long = false;  // and `earlier` has the sums of the terms before them
    pack<double, host_lanes> earlier[tile_planes][tile_rows][tile_packs];
    sum inputs[tile_rows + halo][tile_columns + halo];
  };

  stencil_type s;
  tap_walk down;
  tap_walk along;

  static void describe(const Task&, plan::step& step) {
    step.schedule = "stencil";
    step.tile = text(tile_planes, "x", tile_rows, "x", tile_columns);
  }

  static void execute(const Task& work, void*) {
    const auto s = make_stencil(work);
    const host_stencil self{s, s.template walk<row>(halo), s.template walk<column>(halo)};
    const auto box = tabulate(
        order{}, [&]<char A>(axis<A>) { return s.template tile_count<A>(tile_extent(A)); });
    for_each_in_parallel(box, batch_elements / 8, [&](pack<index, order::rank> here) {
      for_each_axis(order{}, [&]<char A>(axis<A>) {
        index& coordinate = here.values[position<order, A>];
        coordinate = s.template tile_start<A>(coordinate, tile_extent(A));
      });
      const auto corner = point_at(order{}, here);
      self.write_tile(with(corner, put<style_key>(host_access{})));
    });
  }

  static constexpr int tile_extent(char letter) {
    if (letter == plane) return tile_planes;
    if (letter == row) return tile_rows;
    return letter == column ? tile_columns : 1;
  }

  template <char A, class Base>
  [[nodiscard]] int outputs_from(const Base& base) const {
    const index end = A == plane ? s.planes_end(get<plane>(base)) : s.template end<A, index>();
    const auto count =
        ceil_div<index>(greater<index>(end - get<A>(base), 0), s.template spacing<A>());
    return static_cast<int>(lesser<index>(count, tile_extent(A)));
  }

  template <class Base>
  void write_tile(const Base& base) const {
    tile t;
    t.planes = outputs_from<plane>(base);
    t.rows = outputs_from<row>(base);
    t.columns = outputs_from<column>(base);
    if (t.rows == 0 || t.columns == 0) return;
    for_each_pack(t, [](sums& total, int, int, int) { total = {}; });
    const stretch depth_taps = s.template needed_taps<'d'>(s.depth_of(base), 1);
    const stretch row_taps = s.template needed_taps<row>(get<row>(base), t.rows);
    const stretch column_taps = s.template needed_taps<column>(get<column>(base), t.columns);
    for (index channel = 0; channel < s.channels(); ++channel) {
      for (int depth_tap = depth_taps.first; depth_tap < depth_taps.end; ++depth_tap) {
        down.for_each_run(row_taps, [&](int first_r, int count_r) {
          along.for_each_run(column_taps, [&](int first_s, int count_s) {
            const pass now{channel, depth_tap, first_r, count_r, first_s, count_s};
            if (t.terms + (count_r * count_s) > most_running_terms) carry(t);
            t.terms += count_r * count_s;
            load_inputs(t, base, now);
            add_products(t, base, now);
          });
        });
      }
    }
    if (t.is_long) settle(t);
    const auto spacing = s.template spacing<column>();
    for_each_pack(t, [&](const sums& total, int k, int y, int x) {
      s.finish(base, get<plane>(base) + k, get<row>(base) + (y * s.template spacing<row>()),
               ramp_from<host_lanes>(get<column>(base) + (x * spacing), spacing), total);
    });
  }

  /// Moves the running sums into `double`, so that a long sum does not drift.
  static void carry(tile& t) {
    for_each_pack(t, [&](sums& total, int k, int y, int x) {
      auto& earlier = t.earlier[k][y][x / host_lanes];
      for (int i = 0; i < host_lanes; ++i)
        earlier.values[i] = (t.is_long ? earlier.values[i] : 0) + total.values[i];
      total = {};
    });
    t.terms = 0;
    t.is_long = true;
  }

  static void settle(tile& t) {
    carry(t);
    for_each_pack(t, [&](sums& total, int k, int y, int x) {
      total = convert_lanes<sum>(t.earlier[k][y][x / host_lanes]);
    });
  }

  template <class F>
  static void for_each_pack(tile& t, const F& f) {
    for (int k = 0; k < t.planes; ++k) {
      for (int y = 0; y < t.rows; ++y) {
        for (int x = 0; x < t.columns; x += host_lanes) f(t.totals[k][y][x / host_lanes], k, y, x);
      }
    }
  }

  template <class Base>
  [[gnu::flatten]] void load_inputs(tile& t, const Base& base, const pass& now) const {
    const index top = s.template source<row>(get<row>(base), now.first_r);
    const index left = s.template source<column>(get<column>(base), now.first_s);
    const int width = along.entries(next_multiple(t.columns, host_lanes), now.count_s);
    for (int y = 0; y < down.entries(t.rows, now.count_r); ++y) {
      for (int x = 0; x < width; x += host_lanes) {
        const auto values =
            s.input(base, now.depth_tap, s.input_plane(get<plane>(base), now.channel),
                    top + (y * index(s.template stride<row>())),
                    shifted(scaled(ramp<index, host_lanes>{x}, s.template stride<column>()), left),
                    always{});
        for (int i = 0; i < host_lanes; ++i) t.inputs[y][x + i] = lane(values, i);
      }
    }
  }

  template <class Base>
  [[gnu::flatten]] void add_products(tile& t, const Base& base, const pass& now) const {
    sum weights[tile_planes][halo + 1][halo + 1];
    for (int k = 0; k < t.planes; ++k) {
      for (int r = 0; r < now.count_r; ++r) {
        for (int u = 0; u < now.count_s; ++u) {
          weights[k][r][u] = s.weights(
              base, get<plane>(base) + k, now.channel, now.depth_tap,
              s.template tap<row>(get<row>(base), index{now.first_r + (r * down.period)}),
              s.template tap<column>(get<column>(base), now.first_s + (u * along.period)));
        }
      }
    }
    for_each_pack(t, [&](sums& total, int k, int y, int x) {
      sums running = total;
      for (int r = 0; r < now.count_r; ++r) {
        for (int u = 0; u < now.count_s; ++u) {
          const sum weight = weights[k][r][u];
          const sum* in = &t.inputs[y + (r * down.gap)][x + (u * along.gap)];
          for_each_ordinal<host_lanes>([&](int i) { running.values[i] += weight * in[i]; });
        }
      }
      total = running;
    });
  }
};

}  // namespace heddle::detail
