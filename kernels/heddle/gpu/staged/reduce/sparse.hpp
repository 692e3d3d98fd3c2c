// The schedule for a sum over pairs whose terms are 0 but for a rare condition, as in the gradient
// of the distance to the nearest point.
//
// A thread has a few outputs and a split of the terms, and only tests the condition. Where that
// holds, it adds the terms of all the planes that the condition lacks to totals of its own in
// workspace. A second launch combines the splits.
#pragma once

#include <heddle/gpu/staged/reduce/schedule.hpp>
#include <heddle/gpu/tile/partials.hpp>
#include <heddle/nodes/sparse.hpp>

namespace heddle::detail {

template <class Anchor>
struct sparse_roles {
  using terms = child_type<Anchor, 0>;
  using condition = std::remove_cvref_t<decltype(rare_condition(std::declval<terms>()))>;
  using planes = without<typename Anchor::names, typename condition::names>;
  static constexpr char plane = last_letter<joined<axis<no_plane>, planes>>;
  static constexpr char along =
      last_letter<joined<axis<no_axis>, without<typename Anchor::names, planes>>>;
};

template <class Anchor>
constexpr bool suits_sparse_sum() {
  using terms = child_type<Anchor, 0>;
  if constexpr (std::is_same_v<typename Anchor::policy_type::operation, summing> &&
                is_rarely_other_than_zero<terms>()) {
    using roles = sparse_roles<Anchor>;
    return roles::planes::rank <= 1 && roles::along != no_axis &&
           prefers<typename roles::condition, roles::along>.blends &&
           has_view_without<terms, typename Anchor::policy_type::summed>;
  } else {
    return false;
  }
}

template <class Epilogue, class Anchor, class Partials>
struct sparse_sum_kernel {
  using roles = reduce_axes<Anchor, sparse_roles<Anchor>::along>;
  using kept = typename roles::kept;
  using summed = typename roles::summed;
  using total = typename Partials::value_type;
  static constexpr char plane = sparse_roles<Anchor>::plane;
  static constexpr int lanes = sparse_sum_lanes;
  static constexpr int most_threads = sparse_sum_threads;
  static constexpr int least_blocks = least_sparse_sum_blocks;

  Epilogue end;
  Anchor anchor;
  grid<int, kept::rank> outputs;  // with one plane
  grid<int, summed::rank> terms;
  divisor<> output_blocks;
  int share;  // the terms in a split
  int width;
  bool starts;  // no earlier launch has had other terms
  Partials partials;

  template <class Block>
  HEDDLE_DETAIL_DEVICE void operator()(const Block& block) const {
    const auto [split, output_block] = output_blocks.divide(static_cast<int>(block.index()));
    const unsigned number = (output_block * unsigned{most_threads}) + block.thread();
    if (number >= static_cast<unsigned>(outputs.count)) return;
    const auto item = outputs.locate(static_cast<int>(number));
    const auto live = roles::template live_outputs<lanes>(item, width);
    const auto own = flat_with(roles::template item_point<lanes>(item, kept{}),
                               put<split_axis>(split), put<live_key>(live));
    const auto planes = static_cast<int>(end.template count<plane>());
    HEDDLE_DETAIL_UNROLL_BY(1)
    for (int k = 0; starts && k < planes; ++k)
      destination_at(partials, with(own, put<plane>(k))).store(pack<total, lanes>{});

    // A lane past the end repeats the last output, so that all are live.
    const auto output = roles::template output_point<lanes>(end, item, kept{});
    const int last = end.template end<roles::inner>() - 1;
    const auto base = flat_with(output,
                                put<roles::inner>(lanewise([&](int i) { return lesser(i, last); },
                                                           get<roles::inner>(output))),
                                put<style_key>(looping<summed>{}));
    const unsigned stop = lesser<unsigned>((split + 1U) * share, terms.count);
    HEDDLE_DETAIL_UNROLL_BY(1)
    for (unsigned first = split * static_cast<unsigned>(share); first < stop; first += batch) {
      const unsigned count = lesser(stop - first, batch);
      const unsigned hits = hits_among(base, first, count);
      HEDDLE_DETAIL_UNROLL_BY(1)
      for (unsigned i = 0; i < count && hits >> i != 0; ++i) {
        if ((hits >> i & 1U) != 0) add_planes(own, term_at(base, first + i), planes);
      }
    }
  }

 private:
  static constexpr unsigned batch = 32;

  template <class Base>
  HEDDLE_DETAIL_DEVICE auto term_at(const Base& base, unsigned number) const {
    return roles::template term_point<lanes>(base, terms.locate(static_cast<int>(number)),
                                             summed{});
  }

  /// A bit for each term. This loop stores nothing, so the outputs' own values stay in registers.
  template <class Base>
  [[nodiscard]] HEDDLE_DETAIL_DEVICE unsigned hits_among(const Base& base, unsigned first,
                                                         unsigned count) const {
    unsigned hits = 0;
    HEDDLE_DETAIL_UNROLL_BY(4)
    for (unsigned i = 0; i < count; ++i) {
      const auto wins = evaluate(rare_condition(nth<0>(anchor.children)), term_at(base, first + i));
      unsigned found = 0;
      HEDDLE_DETAIL_UNROLL
      for (int k = 0; k < lanes; ++k) found |= unsigned{convert<bool>(lane(wins, k))};
      if (found != 0) hits |= 1U << i;
    }
    return hits;
  }

  template <class Own, class Point>
  HEDDLE_DETAIL_DEVICE void add_planes(const Own& own, const Point& p, int planes) const {
    HEDDLE_DETAIL_UNROLL_BY(1)
    for (int k = 0; k < planes; ++k) {
      const auto place = with(own, put<plane>(k));
      const auto term =
          evaluate(nth<0>(anchor.children),
                   with(p, put<plane>(static_cast<int>(end.template first<plane>()) + k)));
      destination_at(partials, place)
          .store(added(load(partials.pointer, partials.strides, place), term));
    }
  }
};

template <class Task>
struct sparse_sum_schedule {
  using index_type = int;
  using anchor = anchor_type<Task>;
  using roles = reduce_axes<anchor, sparse_roles<anchor>::along>;
  using kept = typename roles::kept;
  /// However many terms tie, a `double` does not drift.
  using total = std::conditional_t<floating<total_type<anchor>>, double, total_type<anchor>>;

  static index scratch_bytes(const Task& work, index) {
    return byte_count<total>("run", partials_of(work, nullptr).shape);
  }

  static void describe(const Task&, plan::step& step) {
    step.schedule = "reduce";
    step.tile = text(sparse_sum_threads * sparse_sum_lanes);
  }

  template <class Launch>
  static void for_each_launch(const Task& work, void* scratch, index most_items,
                              const Launch& launch) {
    auto end = epilogue_of(work);
    const auto partials = partials_of(work, scratch);
    const index splits = at<split_axis>(partials.shape);
    auto terms = roles::terms_of(anchor_of(work), most_extent);
    auto outputs = roles::outputs_of(end);
    const auto width = static_cast<int>(roles::pack_inner(terms, outputs, sparse_sum_lanes));
    if constexpr (has<kept, sparse_roles<anchor>::plane>)
      outputs.values[position<kept, sparse_roles<anchor>::plane>] = 1;
    bool starts = true;
    const auto take_terms = [&](const grid<int, roles::summed::rank>& some) {
      for_each_grid<int>(outputs, greater<index>(most_items / splits, 1), [&](const auto& items) {
        const int blocks = ceil_div(items.count, sparse_sum_threads);
        launch(
            sparse_sum_kernel<decltype(end), anchor, std::remove_const_t<decltype(partials)>>{
                end, anchor_of(work), items, some, divisor<>(blocks),
                static_cast<int>(ceil_div<index>(some.count, splits)), width, starts, partials},
            launch_shape{static_cast<unsigned>(blocks * splits), sparse_sum_threads, 0});
      });
      starts = false;
    };
    for_each_term_grid(terms, most_items, take_terms);
    end.offsets = {};  // the partial results start at the first output
    combine_partials<anchor>(end, partials, most_items, launch);
  }

 private:
  static auto partials_of(const Task& work, void* scratch) {
    const auto counts = roles::outputs_of(epilogue_of(work));
    const index splits = sparse_sum_splits(volume(anchor_of(work).policy.extents), volume(counts),
                                           at_or<sparse_roles<anchor>::plane>(counts, 1));
    return partials_in<total, replaced<kept, no_axis, axis<split_axis>>>(scratch, splits, counts);
  }
};

}  // namespace heddle::detail
