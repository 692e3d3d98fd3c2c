// The map schedule, for tasks that read and write along the same axis.
//
// A pack starts on a 16-byte boundary of the output whatever the row's width, pitch or address; its
// lanes outside the row are dead. Threads are numbered across rows, so short rows leave none idle.
// A thread owns a few packs, equally spaced along one axis, and loads all before it stores any.
// They share all the index arithmetic of the other axes. Where each output blends several inputs,
// or a few planes have much in common, the thread also owns all of those. They share that work and,
// if interleaved, the cache lines.
//
// The blocks run backwards. Other kernels run forwards, so a map starts with what the one before it
// left in the second-level cache, and ends where the next one starts.
#pragma once

#include <heddle/core/access.hpp>
#include <heddle/gpu/tile/whole.hpp>
#include <heddle/gpu/tuning/map.hpp>
#include <heddle/nodes/planes.hpp>
#include <heddle/plan/report.hpp>
#include <numeric>

namespace heddle::detail {

template <class Task>
struct map_kernel {
  using blocking = map_blocking<Task>;
  using value_type = typename blocking::value_type;
  using index_type = typename blocking::index_type;
  using order = typename blocking::order;
  static constexpr char inner = blocking::inner;
  static constexpr char plane = blocking::plane;
  static constexpr char spread = blocking::spread;
  static constexpr int planes = blocking::planes;
  static constexpr int lanes = blocking::lanes;
  static constexpr int items = blocking::items;
  static constexpr int most_threads = blocking::most_threads;
  static constexpr int least_blocks = blocking::least_blocks;

  Task work;
  grid<index_type, order::rank> firsts;  // each thread's first pack
  index_type width;
  index_type spread_extent;
  index_type spacing;       // along `spread`; it keeps the alignment
  unsigned alignment_mask;  // lanes - 1 if rows start anywhere, and else 0

  template <class Block>
  HEDDLE_DETAIL_DEVICE void operator()(const Block& block) const {
    const unsigned thread = thread_of(block);
    if (thread >= static_cast<unsigned>(firsts.count)) return;
    const auto located = point_at(order{}, firsts.locate(static_cast<int>(thread)));
    const auto row = with(located, put<plane>(index_type{0}));
    const int lead = misalignment<inner>(work.out, row, alignment_mask);
    const ramp<index_type, lanes> x{(get<inner>(row) * lanes) - lead};
    const auto first = with(row, put<inner>(x), put<style_key>(vector_loads{}));

    decltype(destination_at(work.out,
                            with(first, put<live_key>(mask<lanes>{})))) places[items * planes];
    pack<value_type, lanes> values[items * planes];
    HEDDLE_DETAIL_UNROLL
    for (int i = 0; i < items; ++i) {
      const auto moved = with(first, put<spread>(shifted(get<spread>(first), i * spacing)));
      const auto p = with(moved, put<live_key>(inside(moved)));
      HEDDLE_DETAIL_UNROLL
      for (int k = 0; k < planes; ++k)
        places[(i * planes) + k] = destination_at(work.out, with(p, put<plane>(index_type{k})));
      const auto result = each_plane<plane, planes>::at(work.tree, read_at(p));
      HEDDLE_DETAIL_UNROLL
      for (int j = 0; j < planes * lanes; ++j)
        values[(i * planes) + (j / lanes)].values[j % lanes] =
            lane(result.values[j / lanes], j % lanes);
    }
    HEDDLE_DETAIL_UNROLL
    for (int i = 0; i < items * planes; ++i) places[i].store(values[i]);
  }

  template <class Block>
  [[nodiscard]] HEDDLE_DETAIL_DEVICE unsigned thread_of(const Block& block) const {
    const unsigned last = static_cast<unsigned>(firsts.count - 1) / most_threads;
    return ((last - block.index()) * most_threads) + block.thread();
  }

  /// Packs share loads only if they have the same live lanes, so one past the end repeats a row.
  template <class Point>
  // NOLINTNEXTLINE(modernize-use-nodiscard): in nvcc's host code it returns void
  HEDDLE_DETAIL_DEVICE decltype(auto) read_at(const Point& p) const {
    if constexpr (blocking::shares_columns && items > 1) {
      return with(p, put<spread>(lesser<index_type>(get<spread>(p), spread_extent - 1)),
                  put<live_key>(within(get<inner>(p), width)),
                  put<style_key>(mergeable_loads{zero_element()}));
    } else {
      return p;
    }
  }

  template <class Point>
  [[nodiscard]] HEDDLE_DETAIL_DEVICE mask<lanes> inside(const Point& p) const {
    if constexpr (spread == inner || items == 1) {
      return within(get<inner>(p), width);
    } else {
      return both(within(get<inner>(p), width), within(get<spread>(p), spread_extent));
    }
  }
};

/// The same for one pack a thread, which is whole and aligned in every view.
template <class Task>
struct whole_map_kernel : map_kernel<Task> {
  using usual = map_kernel<Task>;
  using index_type = typename usual::index_type;

  template <class Block>
  HEDDLE_DETAIL_DEVICE void operator()(const Block& block) const {
    constexpr char inner = usual::inner;
    const unsigned thread = this->thread_of(block);
    if (thread >= static_cast<unsigned>(this->firsts.count)) return;
    const auto row =
        point_at(typename usual::order{}, this->firsts.locate(static_cast<int>(thread)));
    const auto p =
        flat_with(row, put<inner>(ramp<index_type, usual::lanes>{get<inner>(row) * usual::lanes}),
                  put<style_key>(whole_clamped_loads<inner>{}));
    destination_at(this->work.out, flat_with(p, put<live_key>(mask<usual::lanes>{})))
        .store_whole(convert_lanes<typename usual::value_type>(evaluate(this->work.tree, p)));
  }

  template <class Box>
  static bool serves(const Task& work, const Box& box) {
    constexpr char inner = usual::inner;
    return at<inner>(box) % usual::lanes == 0 && !has_empty_node(work.tree) &&
           has_aligned_packs<inner>(memory_node(work.out), no_dims{}, usual::lanes) &&
           has_aligned_packs<inner>(work.tree, no_dims{}, usual::lanes);
  }
};

template <class Task>
struct map_schedule {
  using kernel = map_kernel<Task>;
  using index_type = typename kernel::index_type;

  static void describe(const Task&, plan::step& step) {
    step.schedule = "map";
    step.tile = text(kernel::most_threads * kernel::items * kernel::planes * kernel::lanes);
  }

  template <class Launch>
  static void for_each_launch(const Task& work, void*, index most_items, const Launch& launch) {
    constexpr char inner = kernel::inner;
    constexpr int lanes = kernel::lanes;
    auto box = domain_of<typename kernel::order>(work.out);
    fold_into<inner>(box, sizeof(index_type) == 8 ? INT64_MAX : most_extent, memory_node(work.out),
                     work.tree);
    const index width = at<inner>(box);
    const bool aligns = words<typename kernel::value_type, lanes>::possible &&
                        std::has_single_bit(unsigned{lanes}) &&
                        at_or<inner>(work.out.strides, 0) == 1 &&
                        width >= index{kernel::blocking::least_aligned_packs} * lanes &&
                        !rows_aligned<inner>(work.out, box, lanes);
    bool is_whole = false;
    if constexpr (kernel::blocking::has_whole_form)
      is_whole = whole_map_kernel<Task>::serves(work, box);
    const int slack = aligns ? lanes - 1 : 0;
    box.values[kernel::order::rank - 1] = ceil_div(width + slack, lanes);
    index& shared_out = box.values[position<typename kernel::order, kernel::spread>];
    const auto spread_extent = static_cast<index_type>(shared_out);
    shared_out = ceil_div(shared_out, kernel::items);
    if (aligns && kernel::spread != inner && kernel::items > 1) {
      // Rows this many apart start at the same place in a pack.
      const index pitch = at_or<kernel::spread>(work.out.strides, 0);
      shared_out = next_multiple(shared_out, lanes / std::gcd(pitch, lanes));
    }
    const auto spacing =
        static_cast<index_type>(shared_out * (kernel::spread == inner ? lanes : 1));
    for_each_grid<index_type>(box, most_items, [&](const auto& firsts) {
      const kernel k{work,          firsts,  static_cast<index_type>(width),
                     spread_extent, spacing, static_cast<unsigned>(slack)};
      const launch_shape shape = thread_each(firsts.count, kernel::most_threads);
      using whole_form =
          std::conditional_t<kernel::blocking::has_whole_form, whole_map_kernel<Task>, kernel>;
      is_whole ? launch(whole_form{k}, shape) : launch(k, shape);
    });
  }
};

}  // namespace heddle::detail
