// The schedule for a reduction over the planes of a resampled image, such as the best class of
// enlarged logits. It is the sweep of resample/sweep.hpp, where a thread has one column of several
// planes. If the planes take several sweeps, its totals wait in shared memory.
#pragma once

#include <heddle/gpu/staged/resample/sweep_parts.hpp>
#include <heddle/gpu/tuning/resample.hpp>
#include <heddle/nodes/contraction.hpp>
#include <heddle/plan/report.hpp>

namespace heddle::detail {

template <class Task>
struct folded_planes {
  using anchor = anchor_type<Task>;
  using terms = child_type<anchor, 0>;
  using end_type = decltype(epilogue_of(std::declval<Task>()));
  static constexpr char plane = last_letter<typename anchor::policy_type::summed>;
  static constexpr char column = anchor_inner<Task>();
  using path = std::conditional_t<banded_path<column>::template leads<terms>(), banded_path<column>,
                                  banded_path<plane>>;
  using image = std::remove_cvref_t<decltype(staged_part<path>(std::declval<terms>()))>;
};

template <class Task>
constexpr bool suits_folding_sweep() {
  using anchor = anchor_type<Task>;
  if constexpr (anchor::what == kind::reduction && !has_filter<anchor>) {
    using roles = folded_planes<Task>;
    if constexpr (anchor::policy_type::summed::rank == 1 &&
                  roles::path::template leads<typename roles::terms>()) {
      using resized = typename roles::image::policy_type::summed;
      return !has<resized, roles::plane> && last_letter<resized> == roles::column;
    }
  }
  return false;
}

template <class Task>
struct folding_sweep_kernel {
  using roles = folded_planes<Task>;
  using image_type = typename roles::image;
  using real = typename image_type::value_type;
  using operation = typename roles::anchor::policy_type::operation;
  using total = total_type<typename roles::anchor>;
  static constexpr char plane = roles::plane;
  static constexpr char column = roles::column;
  static constexpr char row = letter_at<typename image_type::policy_type::summed, 0>;
  using order =
      joined<without<typename roles::anchor::names, axes<row, column>>, axes<row, column>>;

  static constexpr int taps = image_type::policy_type::template band_type<row>::fixed_taps;
  static constexpr index all_planes = static_at<typename image_type::shape_type, plane>;
  static constexpr int lanes = folded_lanes(all_planes, taps * sizeof(real));
  static constexpr int rows = folded_rows;
  static constexpr int most_threads = folding_threads;
  static constexpr int least_blocks = least_folding_blocks;
  static constexpr std::size_t shared_bytes =
      all_planes == lanes ? 0 : sizeof(total) * rows * most_threads;

  typename roles::end_type end;
  image_type image;
  decltype(consumer_part<typename roles::path>(std::declval<typename roles::terms>())) terms;
  grid<int, order::rank> strips;

  template <class Block>
  HEDDLE_DETAIL_DEVICE void operator()(const Block& block) const {
    const unsigned thread = (block.index() * most_threads) + block.thread();
    if (thread >= static_cast<unsigned>(strips.count)) return;
    const auto corner = tile_corner(*this, end, strips.locate(static_cast<int>(thread)), order{});
    const auto planes = static_cast<int>(at<plane>(image.shape));
    const int top = get<row>(corner);
    auto* const waiting = reinterpret_cast<total*>(block.shared());
    HEDDLE_DETAIL_UNROLL_BY(1)
    for (int first = 0; first < planes; first += lanes) {
      const ramp<int, lanes> own{first};
      const auto p = with(corner, put<plane>(own), put<live_key>(live_planes(own)));
      sweep_planes<row, column>(image, p, top, lesser(top + rows, end.template end<row>()),
                                [&](int y, const pack<real, lanes>& values) {
                                  total all = folded(with(p, put<row>(y), put<staged_key>(values)));
                                  const unsigned place =
                                      ((y - top) * most_threads) + block.thread();
                                  if (first != 0) all = operation{}(waiting[place], all);
                                  if (first + lanes < planes) {
                                    waiting[place] = all;
                                  } else {
                                    end.store(with(corner, put<row>(y)), mask<1>{1},
                                              convert<typename roles::anchor::value_type>(all));
                                  }
                                });
    }
  }

  template <char A>
  [[nodiscard]] HEDDLE_DETAIL_INLINE static int extent() {
    return A == row ? rows : 1;
  }

 private:
  HEDDLE_DETAIL_DEVICE auto live_planes([[maybe_unused]] ramp<int, lanes> own) const {
    if constexpr (all_planes != dynamic && all_planes % lanes == 0) {
      return always{};
    } else {
      return within(own, at<plane>(image.shape));
    }
  }

  template <class Point>
  [[nodiscard]] HEDDLE_DETAIL_DEVICE total folded(const Point& p) const {
    const auto values = keep(get<live_key>(p), convert_lanes<total>(evaluate(terms, p)),
                             operation::template neutral<total>());
    total all = values.values[0];
    HEDDLE_DETAIL_UNROLL
    for (int i = 1; i < lanes; ++i) all = operation{}(all, values.values[i]);
    return all;
  }
};

template <class Task>
struct folding_sweep_schedule {
  using index_type = int;
  using kernel = folding_sweep_kernel<Task>;
  static constexpr bool certain =
      kernel::all_planes > 0 && kernel::all_planes <= most_folded_planes;

  static bool is_wanted(const Task& work) {
    const index planes = at<kernel::plane>(anchor_of(work).policy.extents);
    return planes > 0 && planes <= most_folded_planes;
  }

  static void describe(const Task&, plan::step& step) {
    step.schedule = "resample";
    step.tile = text(kernel::lanes, "x", kernel::rows, "x", kernel::most_threads);
  }

  template <class Launch>
  static void for_each_launch(const Task& work, void*, index most_items, const Launch& launch) {
    using path = typename kernel::roles::path;
    const auto& terms = nth<0>(anchor_of(work).children);
    kernel k{epilogue_of(work), staged_part<path>(terms), consumer_part<path>(terms), {}};
    for_each_grid<int>(tile_counts(k, k.end), most_items, [&](const auto& strips) {
      k.strips = strips;
      launch_shape shape = thread_each(strips.count, kernel::most_threads);
      shape.shared_bytes = kernel::shared_bytes;
      launch(k, shape);
    });
  }
};

}  // namespace heddle::detail
