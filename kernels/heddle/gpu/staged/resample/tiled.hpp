// The schedule for narrow pixels that are resampled on two axes with few taps. It is the sweep of
// resample/sweep.hpp, but between tiles in shared memory, so that device memory sees whole vectors.
// The taps of a block's rows are worked out once, into a table.
#pragma once

#include <heddle/gpu/staged/resample/sweep.hpp>
#include <heddle/gpu/tile/image.hpp>
#include <heddle/gpu/tile/store.hpp>
#include <heddle/gpu/tuning/resample.hpp>
#include <heddle/plan/report.hpp>

namespace heddle::detail {

template <class Task>
struct tiled_sweep_roles {
  using tree = typename Task::tree_type;
  using out_type = typename Task::out_type;
  using path = banded_path<inner_axis<out_type>>;
  using resized = std::remove_cvref_t<decltype(staged_part<path>(std::declval<tree>()))>;
};

/// For a task without an anchor. Input and output are both planar, or both have a few channels.
template <class Task>
constexpr bool suits_tiled_sweep() {
  if constexpr (suits_resample_sweep<Task>()) {
    using resized = typename tiled_sweep_roles<Task>::resized;
    using image = child_type<resized, 0>;
    return std::is_same_v<typename resized::policy_type::summed, plane_axes> &&
           in_memory<unpadded_type<image>> && is_narrow_pixel<typename image::value_type> &&
           (inner_axis<typename Task::out_type> == 'w' ||
            static_at<typename image::shape_type, 'c'> <= most_channels);
  } else {
    return false;
  }
}

template <class Task>
struct tiled_sweep_kernel {
  using roles = tiled_sweep_roles<Task>;
  using resized = typename roles::resized;
  using image = child_type<resized, 0>;
  using real = typename resized::value_type;
  using value = typename roles::out_type::value_type;
  static constexpr char plane = inner_axis<typename roles::out_type> == 'c' ? 'c' : no_plane;
  using order = joined<without<typename resized::names, axes<plane, 'h', 'w'>>, plane_axes>;
  static constexpr int taps = resized::policy_type::template band_type<'h'>::fixed_taps;
  static constexpr int lanes = tiled_sweep_lanes(taps * sizeof(real));
  static constexpr int most_threads = tiled_sweep_threads;
  static constexpr int least_blocks = least_sweep_blocks;

  /// Taps that follow each other.
  struct alignas(vector_bytes) taps_from {
    real weights[taps];
    int first;
  };

  decltype(resized::policy_type::bands) bands;
  decltype(consumer_part<typename roles::path>(std::declval<typename roles::tree>())) consumer;
  image_tile<image, plane> inputs;
  result_tile<typename roles::out_type, plane, 'h', 'w'> results;
  grid<int, order::rank> tiles;
  divisor<> spacing;  // of a thread's columns
  int groups;         // of threads, one below the other
  int rows;           // of a group

  template <class Block>
  HEDDLE_DETAIL_DEVICE void operator()(const Block& block) const {
    const auto tile = point_at(order{}, tiles.locate(static_cast<int>(block.index())));
    const int columns = static_cast<int>(spacing.value) * lanes;
    const int top = get<'h'>(tile) * rows * groups;
    const int left = get<'w'>(tile) * columns;
    const image_box own{top, left, lesser(rows * groups, nth<0>(bands).outputs() - top),
                        lesser(columns, nth<1>(bands).outputs() - left)};
    const auto corner = flat_with(tile, put<plane>(0), put<'h'>(top), put<'w'>(left));
    const auto thread = static_cast<int>(block.thread());
    const image_box box = box_for(own);
    inputs.start_load(block.shared(), corner, box, {thread, most_threads});
    auto* const table = reinterpret_cast<taps_from*>(block.shared());
    HEDDLE_DETAIL_UNROLL_BY(1)
    for (int y = thread; y < own.rows; y += most_threads)
      table[y] = taps_in(nth<0>(bands), top + y, box.top);

    const auto [number, own_plane] = results.planes.divide(thread);
    const auto [group, column] = spacing.divide(number);
    const auto xs = ramp_from<lanes>(column, index{spacing.value});
    const auto along = lanewise(
        [&](int x) { return taps_in(nth<1>(bands), left + lesser(x, own.columns - 1), box.left); },
        xs);
    const auto* const first = inputs.first_of(block.shared(), corner, box);
    const auto tops = lanewise(
        [&](const taps_from& each) {
          return opaque_shared(first + inputs.place_of(own_plane, 0, each.first));
        },
        along);
    const auto cells = lanewise(
        [&](int x) { return opaque_shared(results.cell(block.shared(), own_plane, 0, x)); }, xs);
    const taps_from* const down = opaque_shared(table);
    await_copies();
    block.barrier();

    const auto p =
        flat_with(tile, put<plane>(own_plane), put<'w'>(shifted(xs, left)),
                  put<live_key>(within(xs, own.columns)), put<style_key>(looping<plane_axes>{}));
    if (group * rows < own.rows) {
      sweep_rows<typename image::value_type, taps, false>(
          group * rows, lesser((group + 1) * rows, own.rows), [&](int y) { return down[y]; },
          [&](int y) { return y * inputs.pitch; },
          [&](int row) { return blended(tops, row, along); },
          [&](int y, const pack<real, lanes>& sums) {
            const auto values =
                evaluate(consumer, flat_with(p, put<'h'>(top + y), put<staged_key>(sums)));
            HEDDLE_DETAIL_UNROLL
            for (int i = 0; i < lanes; ++i)
              *(cells.values[i] + (y * results.pitch)) = lane(values, i);
          });
    }
    block.barrier();
    results.store(block.shared(), corner, own.rows, own.columns, thread);
  }

  [[nodiscard]] HEDDLE_DETAIL_INLINE image_box box_for(const image_box& outputs) const {
    const int top = first_tap(nth<0>(bands), outputs.top);
    const int left = first_tap(nth<1>(bands), outputs.left);
    return {top, left, first_tap(nth<0>(bands), outputs.top + outputs.rows - 1) + taps - top,
            first_tap(nth<1>(bands), outputs.left + outputs.columns - 1) + taps - left};
  }

 private:
  template <class Band>
  HEDDLE_DETAIL_INLINE static int first_tap(const Band& band, int output) {
    return greater(lesser(band.taps_of(output).first, band.inputs() - taps), 0);
  }

  /// At an edge the taps move into the image, and the weights stay with their pixels.
  template <class Band>
  HEDDLE_DETAIL_DEVICE static taps_from taps_in(const Band& band, int output, int origin) {
    const auto given = band.taps_of(output);
    const int first = first_tap(band, output);
    taps_from result{{}, first - origin};
    HEDDLE_DETAIL_UNROLL
    for (int k = 0; k < taps; ++k) result.weights[k] = given.weights[k];
    if (first == given.first && band.inputs() >= taps) return result;
    HEDDLE_DETAIL_UNROLL
    for (int k = 0; k < taps; ++k) {
      result.weights[k] = 0;
      HEDDLE_DETAIL_UNROLL
      for (int j = 0; j < taps; ++j)
        result.weights[k] += given.inputs[j] == first + k ? given.weights[j] : 0;
    }
    return result;
  }

  /// `row` is the elements from the first taps in the tile's top row.
  template <class Tops>
  [[nodiscard]] HEDDLE_DETAIL_DEVICE pack<real, lanes> blended(
      const Tops& tops, int row, const pack<taps_from, lanes>& along) const {
    const auto of_column = [&](const auto* top, const taps_from& own) {
      real sum = -real{0};  // which a compiler need not add
      HEDDLE_DETAIL_UNROLL
      for (int k = 0; k < taps; ++k)
        sum += own.weights[k] * convert<real>(*(top + row + (k * inputs.step())));
      return sum;
    };
    return lanewise(of_column, tops, along);
  }
};

template <class Task>
struct tiled_sweep_schedule {
  using index_type = int;
  using kernel = tiled_sweep_kernel<Task>;
  using path = typename kernel::roles::path;
  static constexpr bool certain = false;

  static bool is_wanted(const Task& work) {
    const auto& n = staged_part<path>(work.tree);
    return !is_empty(n.shape) && at_or<kernel::plane>(n.shape, 1) <= most_channels &&
           repays_tiled_sweep(step_along<'h'>(n), step_along<'w'>(n), kernel::taps,
                              at<'h'>(n.shape), at<'w'>(n.shape));
  }

  static void describe(const Task& work, plan::step& step) {
    const kernel k = shaped(work);
    step.schedule = "resample";
    step.tile =
        text(k.results.count(), "x", k.rows * k.groups, "x", k.spacing.value * kernel::lanes);
  }

  template <class Launch>
  static void for_each_launch(const Task& work, void*, index most_items, const Launch& launch) {
    kernel k = shaped(work);
    const auto bytes = static_cast<std::size_t>(lay_out(k, work));
    auto box = domain_of<typename kernel::order>(work.out);
    box.values[box.rank - 2] = ceil_div<index>(at<'h'>(box), k.rows * k.groups);
    box.values[box.rank - 1] = ceil_div<index>(at<'w'>(box), k.spacing.value * kernel::lanes);
    for_each_grid<int>(box, most_items, [&](const auto& tiles) {
      k.tiles = tiles;
      launch(k, launch_shape{static_cast<unsigned>(tiles.count), kernel::most_threads, bytes});
    });
  }

 private:
  /// At least the inputs from one output to the next.
  template <char A, class Node>
  static double step_along(const Node& n) {
    const auto& band = n.policy.template band<A>();
    const int last = band.outputs() - 1;
    return last == 0 ? 1 : (band.taps_of(last).first + 1.0 - band.taps_of(0).first) / last;
  }

  static kernel shaped(const Task& work) {
    const auto& n = staged_part<path>(work.tree);
    kernel k{n.policy.bands,
             consumer_part<path>(work.tree),
             {nth<0>(n.children), {}},
             decltype(kernel::results)(work.out),
             {},
             {},
             0,
             0};
    const auto bytes_for = [&](const strip_config& c) {
      k.spacing = divisor<>(c.strips);
      k.groups = c.groups;
      k.rows = c.rows;
      return lay_out(k, work);
    };
    bytes_for(choose_tiled_sweep(at<'h'>(n.shape), at<'w'>(n.shape), kernel::lanes,
                                 k.results.count(), bytes_for));
    return k;
  }

  /// Returns the bytes of shared memory.
  static int lay_out(kernel& k, const Task& work) {
    const auto& n = staged_part<path>(work.tree);
    const auto inputs = [](int outputs, double step) {
      return static_cast<int>((outputs - 1) * step) + 1 + kernel::taps;
    };
    const int rows = k.rows * k.groups;
    const int columns = static_cast<int>(k.spacing.value) * kernel::lanes;
    const int bytes =
        k.results.place(rows * int{sizeof(typename kernel::taps_from)}, rows, columns,
                        kernel::most_threads, domain_of<typename kernel::order>(work.out));
    return k.inputs.place(bytes, inputs(rows, step_along<'h'>(n)),
                          inputs(columns, step_along<'w'>(n)), kernel::most_threads);
  }
};

}  // namespace heddle::detail
