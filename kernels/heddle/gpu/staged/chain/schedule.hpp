// The chain schedule: one launch over all tiles, and one more for each reduction that it ends in.
#pragma once

#include <heddle/gpu/staged/chain/epilogues.hpp>
#include <heddle/gpu/staged/chain/kernel.hpp>
#include <heddle/gpu/staged/reduce/schedule.hpp>

namespace heddle::detail {

/// The shape over which an epilogue takes values.
template <class Epilogue>
auto domain_of_epilogue(const Epilogue& epilogue) {
  if constexpr (Epilogue::reduces) {
    return nth<0>(anchor_of(epilogue).children).shape;
  } else {
    // The expression may have a constant where the output's view has none.
    using names = typename Epilogue::out_type::shape_type::names;
    return meet<names>("run", epilogue.out.shape, epilogue.tree.shape);
  }
}

template <class Stages>
struct stage_axes;
template <class Indices, class... Stages>
struct stage_axes<members<Indices, Stages...>> {
  using type = joined<typename Stages::tree_type::names...>;
};

template <class Chain>
struct chain_schedule {
  using index_type = int;
  using first_epilogue = nth_type<0, typename Chain::epilogue_types>;
  using domain = decltype(domain_of_epilogue(std::declval<first_epilogue>()));
  static constexpr int epilogue_count = Chain::epilogue_types::count;
  static constexpr char plane =
      few_planes<domain, axes_if<epilogue_count == 1 && !first_epilogue::reduces,
                                 without<typename domain::names,
                                         typename stage_axes<typename Chain::stage_types>::type>>>;
  static constexpr int planes = plane == no_plane ? 1 : static_cast<int>(static_at<domain, plane>);
  using order = without<typename domain::names, axis<plane>>;
  static constexpr char looped = looped_axis<first_epilogue>();
  static constexpr char channel =
      Chain::channels == 1 ? no_axis : last_letter<typename domain::names>;
  static constexpr index channel_count = channel == no_axis ? 1 : static_at<domain, channel>;
  using channels =
      channel_group<channel, channel_count % Chain::channels == 0 ? Chain::channels : dynamic>;

  static void describe(const Chain& chain, plan::step& step) {
    step.schedule = "chain";
    step.tile = text(Chain::rows, "x", Chain::columns);
    if (channel != no_axis) step.tile += text("x", channels_of(chain).size());
    for_each_member(chain.stages, [&]<class Stage>(const Stage& stage) {
      if constexpr (has_filter<typename Stage::tree_type>) {
        const auto& taps = stage.tree.policy.how.window.taps;
        step.unrolled +=
            text(step.unrolled.empty() ? "" : " ", at_or<'h'>(taps, 1), "x", at_or<'w'>(taps, 1));
      }
    });
  }

  static index scratch_bytes(const Chain& chain, index) {
    index bytes = 0;
    for_each_member(chain.epilogues, [&](const auto& epilogue) {
      bytes = checked_sum("run", bytes, partial_bytes(epilogue, tiles_of(chain)));
    });
    return bytes;
  }

  template <class Launch>
  static void for_each_launch(const Chain& chain, void* scratch, index most_items,
                              const Launch& launch) {
    const auto tiles = tiles_of(chain);
    index used = 0;
    const auto epilogue_at = [&](const auto& epilogue) {
      const index offset = std::exchange(used, used + partial_bytes(epilogue, tiles));
      return kernel_epilogue<Chain>(epilogue, partial_extents(epilogue, tiles),
                                    bytes_on(scratch, offset));
    };
    auto epilogues = with_ordinals<epilogue_count>([&]<int... I>(ordinal<I>...) {
      return tuple<decltype(epilogue_at(nth<I>(chain.epilogues)))...>{
          {epilogue_at(nth<I>(chain.epilogues))}...};
    });
    chain_kernel<Chain, decltype(epilogues), order, plane, planes, looped, channels> kernel{
        chain.stages,
        chain.sources,
        epilogues,
        {},
        {},
        channels_of(chain),
        static_cast<int>(count_of<looped>(chain)),
        static_cast<int>(share_of(chain))};
    std::ranges::fill(kernel.bounds, pass_bounds{{0, 0}, {INT32_MAX, INT32_MAX}, {0, 0}});
    for_each_member(chain.stages,
                    [&](const auto& stage) { fit(kernel.bounds[stage.pass], stage.tree); });
    for_each_member(epilogues, [&](const auto& epilogue) {
      fit(kernel.bounds[epilogue.pass], epilogue.values);
    });

    const std::size_t shared_bytes = kernel.shared_bytes();
    if (!is_empty(tiles)) {
      for_each_grid<int>(tiles, most_items, [&](const auto& part) {
        kernel.tiles = part;
        launch(kernel,
               launch_shape{static_cast<unsigned>(part.count), chain_threads, shared_bytes});
      });
    }
    for_each_ordinal<epilogue_count>([&]<int I>(ordinal<I>) {
      combine(nth<I>(chain.epilogues), nth<I>(epilogues), most_items, launch);
    });
  }

 private:
  template <char A>
  static index count_of(const Chain& chain) {
    return at_or<A>(domain_of_epilogue(nth<0>(chain.epilogues)), 1);
  }

  static channels channels_of(const Chain& chain) {
    const index count = count_of<channel>(chain);
    return {decltype(channels::each)(greater(even_share(count, Chain::channels), 1)),
            static_cast<int>(count)};
  }

  /// The tiles cover the largest of the epilogues, which differ only in h and w.
  static auto tiles_of(const Chain& chain, index share) {
    const auto sides = make_dims<axes<'h', 'w'>>(Chain::rows, Chain::columns);
    auto tiles = uniform_dims<order>(index{0});
    for_each_member(chain.epilogues, [&](const auto& epilogue) {
      for_each_axis(order{}, [&]<char A>(axis<A>) {
        index side = A == looped ? share : index(at_or<A>(sides, 1));
        if (A == channel) side = channels_of(chain).size();
        index& count = tiles.values[position<order, A>];
        count = greater(count, ceil_div<index>(at<A>(domain_of_epilogue(epilogue)), side));
      });
    });
    return tiles;
  }
  static auto tiles_of(const Chain& chain) { return tiles_of(chain, share_of(chain)); }

  static index share_of(const Chain& chain) {
    const index count = count_of<looped>(chain);
    return count <= 1 ? 1 : looped_share(count, greater(volume(tiles_of(chain, count)), 1.0));
  }

  /// A reduction leaves a partial result for each tile, or for each output of each share.
  template <class Epilogue, class Tiles>
  static Tiles partial_extents([[maybe_unused]] const Epilogue& epilogue, Tiles tiles) {
    if constexpr (looped != no_axis) {
      tiles.values[position<order, 'h'>] = at<'h'>(domain_of_epilogue(epilogue));
      tiles.values[position<order, 'w'>] = at<'w'>(domain_of_epilogue(epilogue));
    }
    return tiles;
  }

  template <class Epilogue, class Tiles>
  static index partial_bytes([[maybe_unused]] const Epilogue& epilogue,
                             [[maybe_unused]] const Tiles& tiles) {
    if constexpr (Epilogue::reduces) {
      using total = total_type<anchor_type<typename Epilogue::task_type>>;
      return next_multiple<index>(byte_count<total>("run", partial_extents(epilogue, tiles)), 8);
    }
    return 0;
  }

  /// Makes the bounds of a pass hold for one more of its values.
  template <class Node>
  static void fit(pass_bounds& bounds, const Node& n) {
    fit_axis<'h'>(bounds.first.y, bounds.end.y, bounds.outside.y, n);
    fit_axis<'w'>(bounds.first.x, bounds.end.x, bounds.outside.x, n);
  }

  template <char A, class Node>
  static void fit_axis(int& first, int& end, int& outside, const Node& n) {
    const auto [low, high] = unpadded_range<A>(n);
    first = static_cast<int>(bounded<index>(low, first, most_extent));
    end = static_cast<int>(bounded<index>(high, 0, end));
    outside = greater(outside, static_cast<int>(at<A>(n.shape)));
  }

  template <class Epilogue, class Taken, class Launch>
  static void combine([[maybe_unused]] const Epilogue& epilogue,
                      [[maybe_unused]] const Taken& taken, [[maybe_unused]] index most_items,
                      [[maybe_unused]] const Launch& launch) {
    if constexpr (Epilogue::reduces) {
      const typename Epilogue::task_type& work = epilogue;
      using anchor = anchor_type<typename Epilogue::task_type>;
      if (is_empty(work.out.shape)) return;
      combine_partials<anchor, typename anchor::policy_type::summed>(
          epilogue_of(work), taken.partials, most_items, launch);
    }
  }
};

}  // namespace heddle::detail
