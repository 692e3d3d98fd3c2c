// Along which axis a reduction's terms are read, and in which order its axes are visited.
#pragma once

#include <heddle/geometry/anchor.hpp>
#include <heddle/geometry/layout.hpp>
#include <heddle/nodes/contraction.hpp>

namespace heddle::detail {

/// The axis that a tree's views have fastest: the last that all of them agree on, else the last
/// that some do, else the last.
template <class Node>
constexpr char favoured_axis() {
  char best = '\0';
  int best_score = 0;
  for_each_axis(typename Node::names{}, [&]<char A>(axis<A>) {
    constexpr preference wishes = prefers<Node, A>;
    const int score = wishes.along ? 1 + int{wishes.across == '\0'} : 0;
    if (score >= best_score) {
      best = A;
      best_score = score;
    }
  });
  return best;
}

/// Lanes lie along `inner`, which comes last among the `summed` axes or the `kept` ones.
template <class Anchor, char Inner = has_filter<Anchor>
                                         ? last_letter<typename Anchor::policy_type::summed>
                                         : favoured_axis<child_type<Anchor, 0>>()>
struct reduce_axes {
  using policy = typename Anchor::policy_type;
  using total = total_type<Anchor>;
  using operation = typename policy::operation;

  static constexpr char inner = Inner;
  static constexpr bool sums_lanes = has<typename policy::summed, inner>;

  using summed = moved_last<typename policy::summed, inner>;
  using kept = joined<axis<no_axis>, moved_last<typename Anchor::names, inner>>;

  /// The extents of the terms, with adjacent axes folded into `inner`.
  static auto terms_of(const Anchor& anchor, [[maybe_unused]] index most) {
    auto box =
        tabulate(summed{}, [&]<char A>(axis<A>) { return index(at<A>(anchor.policy.extents)); });
    if constexpr (sums_lanes && !has_filter<Anchor>)
      fold_into<inner>(box, most, nth<0>(anchor.children));
    return box;
  }

  template <class Epilogue>
  static auto outputs_of(const Epilogue& end) {
    return tabulate(kept{}, [&]<char A>(axis<A>) { return index(end.template count<A>()); });
  }

  /// Counts `inner` in packs, in whichever box has it, and returns its extent in elements.
  template <class Terms, class Outputs>
  static index pack_inner(Terms& terms, Outputs& outputs, int lanes) {
    index& extent = sums_lanes ? terms.values[summed::rank - 1] : outputs.values[kept::rank - 1];
    return std::exchange(extent, ceil_div(extent, lanes));
  }

  /// An item of the outputs' box as a point of that box.
  template <int Lanes, class Index, char... A>
  HEDDLE_DETAIL_INLINE static auto item_point(const pack<Index, kept::rank>& item,
                                              axes<A...> names) {
    return make_point<Index>(put<A>(unpacked<A, Lanes>(item, names))...);
  }

  /// The anchor's point for an item of the outputs' box.
  template <int Lanes, class Epilogue, class Index, char... A>
  HEDDLE_DETAIL_INLINE static auto output_point(const Epilogue& end,
                                                const pack<Index, kept::rank>& item,
                                                axes<A...> names) {
    return make_point<Index>(
        put<A>(shifted(unpacked<A, Lanes>(item, names), end.template first<A>()))...);
  }

  template <int Lanes, class Point, class Index, char... A>
  HEDDLE_DETAIL_INLINE static auto term_point(const Point& output,
                                              const pack<Index, summed::rank>& item,
                                              axes<A...> names) {
    return with(output, put<A>(unpacked<A, Lanes>(item, names))...);
  }

  template <char A, int Lanes, class Index, class Axes>
  HEDDLE_DETAIL_INLINE static auto unpacked(const pack<Index, Axes::rank>& item, Axes) {
    if constexpr (A == inner) {
      return ramp<Index, Lanes>{item.values[position<Axes, A>] * Lanes};
    } else {
      return item.values[position<Axes, A>];
    }
  }

  /// The lanes that lie within the `width` of `inner`.
  template <int Lanes, class Item, class Term>
  HEDDLE_DETAIL_INLINE static mask<Lanes> live_lanes([[maybe_unused]] const Item& item,
                                                     [[maybe_unused]] const Term& term,
                                                     index width) {
    if constexpr (sums_lanes) {
      return within(unpacked<inner, Lanes>(term, summed{}), width);
    } else {
      return within(unpacked<inner, Lanes>(item, kept{}), width);
    }
  }

  template <int Lanes, class Item>
  HEDDLE_DETAIL_INLINE static auto live_outputs([[maybe_unused]] const Item& item,
                                                [[maybe_unused]] index width) {
    if constexpr (sums_lanes) {
      return mask<1>{1};
    } else {
      return live_lanes<Lanes>(item, item, width);
    }
  }

  /// The terms at `p` on the lanes that are `live`, and the neutral value on the others.
  template <class Point, class Mask>
  HEDDLE_DETAIL_INLINE static auto terms_at(const Anchor& anchor, const Point& p,
                                            const Mask& live) {
    return keep(live, policy::term(anchor, with(p, put<live_key>(live))),
                operation::template neutral<total>());
  }

  /// What the lanes' totals come to: one value if they are terms, and else one each.
  template <class T, int Lanes>
  HEDDLE_DETAIL_INLINE static auto settled(const pack<T, Lanes>& totals) {
    if constexpr (sums_lanes) {
      pack<T, 1> result{totals.values[0]};
      HEDDLE_DETAIL_UNROLL
      for (int i = 1; i < Lanes; ++i)
        result.values[0] = operation{}(result.values[0], totals.values[i]);
      return result;
    } else {
      return totals;
    }
  }

  /// Settled totals as the anchor's values.
  template <class Totals>
  HEDDLE_DETAIL_INLINE static auto results(const Totals& totals) {
    const auto values = convert_lanes<typename Anchor::value_type>(totals);
    if constexpr (sums_lanes) {
      return values.values[0];
    } else {
      return values;
    }
  }
};

}  // namespace heddle::detail
