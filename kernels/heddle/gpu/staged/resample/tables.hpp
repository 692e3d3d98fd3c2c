// A table of a band's weights in workspace, which a launch fills first. It spares every block the
// work on them, which leaves most of its threads waiting.
#pragma once

#include <heddle/gpu/tile/grid.hpp>
#include <heddle/gpu/tuning/resample.hpp>
#include <heddle/nodes/banded.hpp>

namespace heddle::detail {

template <class Band>
concept is_costly_band = requires { requires Band::is_costly; };

/// A band whose weights are not costly may do without its table, and then `taps` is 0.
template <class Band>
struct tabulated_band {
  using real = typename Band::real;
  static constexpr int fixed_taps = 0;

  Band band;
  real* table;  // each output's weights, from the first input that it covers
  int taps;

  template <class Own>
  struct weighting {
    const real* listed;
    stretch inputs;
    Own own;

    HEDDLE_DETAIL_INLINE real operator()(int input) const {
      if constexpr (!is_costly_band<Band>) {
        if (listed == nullptr) return own(input);
      }
      return input >= inputs.first && input < inputs.end ? listed[input - inputs.first] : 0;
    }
  };

  [[nodiscard]] HEDDLE_DETAIL_INLINE int inputs() const { return band.inputs(); }
  [[nodiscard]] HEDDLE_DETAIL_INLINE int outputs() const { return band.outputs(); }
  [[nodiscard]] HEDDLE_DETAIL_INLINE stretch cover(int output) const { return band.cover(output); }
  [[nodiscard]] HEDDLE_DETAIL_INLINE index entries() const { return index{outputs()} * taps; }
  [[nodiscard]] bool is_wide() const { return detail::is_wide(band); }

  template <bool Wide = true>
  [[nodiscard]] HEDDLE_DETAIL_INLINE auto weights(int output) const {
    using result = weighting<decltype(weights_of<Wide>(band, output))>;
    if constexpr (!is_costly_band<Band>) {
      if (taps == 0) return result{nullptr, {}, weights_of<Wide>(band, output)};
    }
    return result{table + (index{output} * taps), cover(output), {}};
  }

  HEDDLE_DETAIL_INLINE void fill(index entry) const {
    if (entry < 0 || entry >= entries()) return;
    const auto output = static_cast<int>(entry / taps);
    const stretch covered = cover(output);
    const auto input = static_cast<int>(covered.first + (entry % taps));
    if (input < covered.end) table[entry] = weights_of<is_costly_band<Band>>(band, output)(input);
  }
};

/// `f(weights)`, which asks only for inputs that the output covers. A table then needs no tests.
template <class Weights, class F>
HEDDLE_DETAIL_INLINE void with_listed(const Weights& weights, const F& f) {
  if constexpr (requires { weights.listed; }) {
    if (weights.listed != nullptr)
      return f([&](int i) { return weights.listed[i - weights.inputs.first]; });
  }
  f(weights);
}

/// It has a thread for each entry of the tables.
template <class Bands>
struct table_kernel {
  static constexpr int most_threads = 128;
  static constexpr int least_blocks = 1;

  Bands bands;

  [[nodiscard]] index entries() const {
    return nth<0>(bands).entries() +
           (Bands::count > 1 ? nth<Bands::count - 1>(bands).entries() : 0);
  }

  template <class Block>
  HEDDLE_DETAIL_DEVICE void operator()(const Block& block) const {
    const index entry = (index{block.index()} * most_threads) + block.thread();
    nth<0>(bands).fill(entry);
    if constexpr (Bands::count > 1) nth<1>(bands).fill(entry - nth<0>(bands).entries());
  }
};

template <class Node>
concept may_have_tables = requires(const Node& n) {
  nth<0>(n.policy.bands).most_taps();
  nth<decltype(n.policy.bands)::count - 1>(n.policy.bands).most_taps();
};

template <class Node>
auto tabulated(const Node& n, [[maybe_unused]] void* scratch) {
  if constexpr (may_have_tables<Node>) {
    using real = typename nth_type<0, decltype(n.policy.bands)>::real;
    index used = 0;
    const auto listed = [&]<class Band>(const Band& band) {
      const bool wanted =
          is_costly_band<Band> ||
          (!is_wide(band) && repays_table(volume(n.shape), band.outputs(), band.most_taps()));
      const tabulated_band<Band> result{
          band, scratch == nullptr ? nullptr : static_cast<real*>(scratch) + used,
          wanted ? band.most_taps() : 0};
      used += result.entries();
      return result;
    };
    return with_ordinals<decltype(n.policy.bands)::count>([&]<int... I>(ordinal<I>...) {
      const tuple<decltype(listed(nth<I>(n.policy.bands)))...> bands{
          {listed(nth<I>(n.policy.bands))}...};
      return banded_node<typename Node::operand_type, typename Node::policy_type::summed>(
          n.shape, nth<0>(n.children), nth<I>(bands)...);
    });
  } else {
    return n;
  }
}

}  // namespace heddle::detail
