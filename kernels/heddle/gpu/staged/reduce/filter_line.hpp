// The gradient of a short filter along rows. As in stencil/short_line.hpp a thread has one pack at
// a time, with the few inputs around it. It keeps a sum for each tap.
#pragma once

#include <heddle/gpu/staged/reduce/schedule.hpp>
#include <heddle/gpu/staged/stencil/short_line.hpp>
#include <heddle/gpu/tile/pack_box.hpp>

namespace heddle::detail {

template <class Anchor>
using filter_window = typename Anchor::policy_type::filtering_type::window_type;

template <class Anchor>
constexpr bool suits_filter_line() {
  if constexpr (Anchor::what == kind::reduction && has_filter<Anchor>) {
    return !is_dense<typename Anchor::policy_type> &&
           std::is_same_v<typename filter_window<Anchor>::names, axis<'w'>> &&
           is_short_line<tap_line<filter_window<Anchor>, 'w', false>> &&
           prefers<child_type<Anchor, 0>, 'w'>.along && prefers<child_type<Anchor, 1>, 'w'>.along;
  }
  return false;
}

/// A block has one filter, and a share of its packs.
template <class Anchor, class Partials>
struct filter_line_kernel {
  using sum = typename Anchor::value_type;
  using line = tap_line<filter_window<Anchor>, 'w', false>;
  using order = without<typename Partials::shape_type::names, axis<'s'>>;
  using walked = joined<without<typename Anchor::policy_type::summed, axis<'w'>>, axis<'w'>>;
  static constexpr int lanes = 32 / sizeof(sum);
  static constexpr int thread_bits = 7;
  static constexpr int most_threads = 1 << thread_bits;
  static constexpr int least_blocks = 8;
  using sums = pack<sum, line::count>;

  Anchor node;
  Partials partials;
  pack_box<walked, lanes> packs;
  int share;
  grid<int, order::rank> blocks;

  template <class Block>
  HEDDLE_DETAIL_DEVICE void operator()(const Block& block) const {
    const auto thread = static_cast<int>(block.thread());
    const auto own = point_at(order{}, blocks.locate(static_cast<int>(block.index())));
    const int end = lesser((get<split_axis>(own) + 1) * share, packs.packs.count);
    sums totals{};
    HEDDLE_DETAIL_UNROLL_BY(1)
    for (int i = (get<split_axis>(own) * share) + thread; i < end; i += most_threads) {
      const auto start = packs.at_pack(own, i);
      const auto p = flat_with(start, put<'w'>(ramp<int, lanes>{get<'w'>(start)}));
      const auto live = packs.live(start, i);
      const auto dy = filled<lanes>(
          evaluate(nth<1>(node.children),
                   flat_with(p, put<live_key>(live), put<style_key>(looping<axis<'w'>>{}))));
      const auto inputs = line_inputs<sum, line>(nth<0>(node.children), p);
      filter_loop<line::count, lanes>::by_taps(
          elements_from(totals.values), [&](int k) { return convert<sum>(dy.values[k]); },
          elements_from(inputs.values),
          [&](int k) { return lane(live, k) ? tap_use::added : tap_use::left_out; });
    }
    totals = all_reduce(block, team_layout{0, thread_bits}, totals, summing{}, block.shared());
    if (thread != 0) return;
    destination_at(
        partials,
        flat_with(own, put<'s'>(ramp<int, line::count>{0}),
                  put<live_key>(mask<line::count>{mask<line::count>::below(line::count)})))
        .store(totals);
  }
};

template <class Task>
struct filter_line_schedule {
  using index_type = int;
  using anchor = anchor_type<Task>;

  static auto partials_for(const Task& work, void* scratch, index splits) {
    return packed_view("run", static_cast<typename anchor::value_type*>(scratch),
                       arrange<joined<axis<split_axis>, typename anchor::names>>(
                           make_dims<axis<split_axis>>(splits), anchor_of(work).shape));
  }

  using kernel =
      filter_line_kernel<anchor, decltype(partials_for(std::declval<Task>(), nullptr, 0))>;
  static constexpr bool certain = false;

  /// The packs can be numbered, and a block has some for each thread.
  static bool is_wanted(const Task& work) {
    const auto& extents = anchor_of(work).policy.extents;
    return !is_empty(work.out.shape) &&
           2 * volume(extents) >= kernel::most_threads * kernel::lanes &&
           volume(extents) <= most_extent && 2 * at<'w'>(extents) > kernel::lanes;
  }

  static kernel shaped(const Task& work, void* scratch) {
    const anchor& n = anchor_of(work);
    const auto packs = decltype(kernel::packs)::of(n.policy.extents);
    const auto turns = static_cast<int>(tiles_in_split(
        ceil_div(packs.packs.count, kernel::most_threads),
        element_count("run", n.shape) / kernel::line::count, most_run_terms / kernel::lanes));
    const int share = turns * kernel::most_threads;
    return {n, partials_for(work, scratch, ceil_div(packs.packs.count, share)), packs, share, {}};
  }

  static index scratch_bytes(const Task& work, index) {
    return byte_count<typename anchor::value_type>("run", shaped(work, nullptr).partials.shape);
  }

  static void describe(const Task& work, plan::step& step) {
    step.schedule = "reduce";
    step.tile = text(shaped(work, nullptr).share * kernel::lanes);
    step.unrolled = constant_size(anchor_of(work).policy.how.window.taps);
  }

  template <class Launch>
  static void for_each_launch(const Task& work, void* scratch, index most_items,
                              const Launch& launch) {
    kernel k = shaped(work, scratch);
    for_each_grid<int>(
        arrange<typename kernel::order>(k.partials.shape), most_items, [&](const auto& blocks) {
          k.blocks = blocks;
          launch(k, launch_shape{static_cast<unsigned>(blocks.count), kernel::most_threads,
                                 kernel::most_threads / warp_size * sizeof(typename kernel::sums)});
        });
    combine_partials<anchor>(epilogue_of(work), k.partials, most_items, launch);
  }
};

}  // namespace heddle::detail
