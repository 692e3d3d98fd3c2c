// The reduce kernel.
//
// A team of threads owns one item of the output, and its members take turns at that item's terms, a
// pack at a time. If the packs lie along a summed axis, a team's members are neighbours and an item
// is one value. If not, neighbouring threads belong to neighbouring items, each a pack of values.
// Either way a warp's loads are coalesced, and the order of the sums is fixed by the extents.
#pragma once

#include <heddle/core/long_sum.hpp>
#include <heddle/geometry/reduce.hpp>
#include <heddle/gpu/tile/all_reduce.hpp>
#include <heddle/gpu/tuning/reduce.hpp>
#include <heddle/nodes/planes.hpp>

namespace heddle::detail {

/// How the work is shared. Where outputs are few, several blocks each take a split of the terms.
struct reduce_shares {
  team_layout teams;
  int terms;  // packs in a split
  divisor<> output_blocks;
};

/// `Partials` is a view for the results of the splits, or `nullptr_t` if there is only ever one.
template <class Epilogue, class Anchor, class Partials>
struct reduce_kernel {
  using layout = reduce_layout<Epilogue, Anchor>;
  using roles = typename layout::roles;
  using kept = typename roles::kept;
  using summed = typename roles::summed;
  using total = typename roles::total;
  using operation = typename roles::operation;

  static constexpr int most_threads = reduce_threads;
  static constexpr int least_blocks = layout::paired ? 2 : 1;
  static constexpr reduce_blocking blocking{prefers<child_type<Anchor, 0>, roles::inner>};
  static constexpr int lanes = layout::paired ? lesser(blocking.lanes, 4) : blocking.lanes;
  static constexpr int batch = blocking.batch;
  static constexpr int run = most_run_terms / batch * batch;
  static constexpr int results = roles::sums_lanes ? 1 : lanes;  // of a plane
  using totals = pack<total, results * layout::planes>;

  /// A vector of narrow elements is loaded behind a test of its alignment, so that of several each
  /// waits for the one before. They get a second loop, for packs that are known to be whole.
  static constexpr bool has_whole_form = !layout::interleaved && !layout::paired &&
                                         is_pointwise<child_type<Anchor, 0>> &&
                                         !has_filter<Anchor> && lanes > vector_bytes / 4;

  Epilogue end;
  Anchor anchor;
  grid<int, kept::rank> outputs;
  grid<int, summed::rank> terms;
  reduce_shares shares;
  int width;  // of the axis that the packs lie along
  bool is_whole;
  int first_split;  // or -1, if the results are final
  Partials partials;

  template <class Block>
  HEDDLE_DETAIL_DEVICE void operator()(const Block& block) const {
    const auto thread = static_cast<int>(block.thread());
    const team_layout teams{roles::sums_lanes ? 0 : shares.teams.column_bits,
                            shares.teams.team_bits};
    const int team = teams.members();
    const int member = teams.member_of(thread);
    const auto [split, output_block] = shares.output_blocks.divide(static_cast<int>(block.index()));
    const unsigned number =
        (output_block * (most_threads >> teams.team_bits)) + teams.team_of(thread);
    const bool wanted = number < static_cast<unsigned>(outputs.count);
    const auto item = outputs.locate(wanted ? static_cast<int>(number) : 0);

    const unsigned first = static_cast<unsigned>(split) * shares.terms;
    const unsigned last = wanted ? lesser<unsigned>(first + shares.terms, terms.count) : 0;
    // A long sum is taken in runs. Their total waits in shared memory, since registers are short.
    auto& earlier = reinterpret_cast<totals*>(block.shared())[thread];
    totals mine;
    HEDDLE_DETAIL_UNROLL_BY(1)
    for (unsigned next = first + member;; earlier = mine) {
      const bool later = next >= first + team;
      const unsigned stop = lesser(last, next + (run * team));
      if constexpr (layout::interleaved) {
        mine = add_pixels(item, next, stop, team);
      } else if constexpr (!layout::paired) {
        mine = has_whole_form && is_whole ? add_terms<has_whole_form>(item, next, stop, team)
                                          : add_terms<false>(item, next, stop, team);
      } else if (const auto live = roles::template live_outputs<lanes>(item, width); all(live)) {
        mine = add_pairs(item, always{}, next, stop, team);
      } else {
        mine = add_pairs(item, live, next, stop, team);
      }
      if (later) mine = lanewise(operation{}, earlier, mine);
      if (next >= last) break;
    }
    if (teams.spans_warps()) block.barrier();  // all are done with `earlier`
    mine = all_reduce(block, teams, mine, operation{}, block.shared());
    if (!wanted || member != 0) return;
    HEDDLE_DETAIL_UNROLL
    for (int k = 0; k < layout::planes; ++k) {
      auto own = item;
      if constexpr (layout::planes > 1) own.values[position<kept, layout::plane>] += k;
      store(own, split,
            lanewise([&](int i) { return mine.values[(k * results) + i]; }, ramp<int, results>{0}));
    }
  }

  template <class Item>
  [[nodiscard]] HEDDLE_DETAIL_DEVICE totals add_pixels(const Item& item, unsigned& next,
                                                       unsigned last, int team) const {
    const auto base = flat_with(roles::template output_point<lanes>(end, item, kept{}),
                                put<style_key>(vector_loads{}));
    totals sum = neutral_lanes<operation, total, layout::planes>();
    HEDDLE_DETAIL_UNROLL_BY(1)
    for (; next < last; next += team) {
      const auto term = terms.locate(static_cast<int>(next));
      const auto p = roles::template term_point<lanes>(base, term, summed{});
      const auto add = [&](const auto& live) {
        const auto values = each_plane<layout::plane, layout::planes>::at(
            nth<0>(anchor.children), with(p, put<live_key>(live)));
        HEDDLE_DETAIL_UNROLL
        for (int k = 0; k < layout::planes; ++k) {
          const auto own = keep(live, convert_lanes<total>(values.values[k]),
                                operation::template neutral<total>());
          sum.values[k] = operation{}(sum.values[k], roles::settled(own).values[0]);
        }
      };
      const auto live = roles::template live_lanes<lanes>(item, term, width);
      if (all(live)) {
        add(always{});
      } else {
        add(live);
      }
    }
    return sum;
  }

  /// A dead lane is an output that nothing stores.
  template <class Item, class Mask>
  [[nodiscard]] HEDDLE_DETAIL_DEVICE totals add_pairs(const Item& item, const Mask& live,
                                                      unsigned& next, unsigned last,
                                                      int team) const {
    const auto base = flat_with(roles::template output_point<lanes>(end, item, kept{}),
                                put<live_key>(live), put<style_key>(looping<summed>{}));
    totals sum = neutral_lanes<operation, total, lanes * layout::planes>();
    [[maybe_unused]] constexpr int unrolled =
        std::is_same_v<Mask, always> && layout::planes == 1 ? 2 : 1;
    HEDDLE_DETAIL_UNROLL_BY(unrolled)
    for (; next < last; next += team) {
      const auto p =
          roles::template term_point<lanes>(base, terms.locate(static_cast<int>(next)), summed{});
      const auto values = each_plane<layout::plane, layout::planes>::at(nth<0>(anchor.children), p);
      HEDDLE_DETAIL_UNROLL
      for (int i = 0; i < lanes * layout::planes; ++i)
        sum.values[i] =
            operation{}(sum.values[i], convert<total>(lane(values.values[i / lanes], i % lanes)));
    }
    return sum;
  }

  template <bool Whole, class Item>
  [[nodiscard]] HEDDLE_DETAIL_DEVICE totals add_terms(const Item& item, unsigned& next,
                                                      unsigned last, int team) const {
    const auto output = roles::template output_point<lanes>(end, item, kept{});
    using style = std::conditional_t<Whole, looping<summed, true>, vector_loads>;
    const auto base = with(output, put<style_key>(style{}));
    auto sum = neutral_lanes<operation, total, lanes>();
    HEDDLE_DETAIL_UNROLL_BY(1)
    for (; next < last; next += batch * team) {
      pack<total, lanes> values[batch];
      HEDDLE_DETAIL_UNROLL
      for (int i = 0; i < batch; ++i) {
        const unsigned number = next + (i * team);
        const auto term = terms.locate(static_cast<int>(lesser(number, last - 1)));
        const auto p = roles::template term_point<lanes>(base, term, summed{});
        if constexpr (Whole) {
          values[i] = filled<lanes>(keep(number < last, Anchor::policy_type::term(anchor, p),
                                         operation::template neutral<total>()));
        } else {
          values[i] = roles::terms_at(
              anchor, p, both(number < last, roles::template live_lanes<lanes>(item, term, width)));
        }
      }
      HEDDLE_DETAIL_UNROLL
      for (const auto& value : values) sum = lanewise(operation{}, sum, value);
    }
    return roles::settled(sum);
  }

  template <class Item>
  HEDDLE_DETAIL_DEVICE void store(const Item& item, [[maybe_unused]] int split,
                                  const pack<total, results>& result) const {
    const auto live = roles::template live_outputs<lanes>(item, width);
    if constexpr (is_view<Partials>) {
      if (first_split >= 0) {
        const auto p = roles::template item_point<lanes>(item, kept{});
        return destination_at(partials,
                              with(p, put<split_axis>(first_split + split), put<live_key>(live)))
            .store(result);
      }
    }
    end.store(roles::template output_point<lanes>(end, item, kept{}), live, roles::results(result));
  }
};

}  // namespace heddle::detail
