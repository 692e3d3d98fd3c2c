// A task whose anchor is banded, seen as two passes: down the columns, and then along the rows.
#pragma once

#include <heddle/geometry/anchor.hpp>
#include <heddle/nodes/banded.hpp>

namespace heddle::detail {

/// The band of an axis that is left as it is.
template <class Real>
struct unit_band {
  int extent;

  struct weighting {
    int output;

    HEDDLE_DETAIL_INLINE Real operator()(int input) const { return input == output ? 1 : 0; }
  };

  [[nodiscard]] HEDDLE_DETAIL_INLINE int inputs() const { return extent; }
  [[nodiscard]] HEDDLE_DETAIL_INLINE int outputs() const { return extent; }
  [[nodiscard]] HEDDLE_DETAIL_INLINE static stretch cover(int output) {
    return {output, output + 1};
  }
  [[nodiscard]] HEDDLE_DETAIL_INLINE static weighting weights(int output) { return {output}; }
};

template <class Epilogue, class Anchor>
struct resampling : Epilogue {
  using names = typename Anchor::names;
  using resized = typename Anchor::policy_type::summed;
  using producer_type = child_type<Anchor, 0>;
  using real = typename Anchor::value_type;

  // A single resized axis is joined by the last other one that is not the channel.
  using others = without<names, united<resized, axis<'c'>>>;
  using pair =
      common<names, joined<resized, axes_if<resized::rank == 1, axis<last_letter<others>>>>>;
  static constexpr char column = last_letter<pair>;
  static constexpr char row = pair::rank == 2 ? letter_at<pair, 0> : no_row;
  static constexpr char plane = has<without<names, pair>, 'c'> ? 'c' : no_plane;
  using outer = without<names, axes<plane, row, column>>;
  template <bool PlanesFirst>
  using order =
      joined<outer,
             std::conditional_t<PlanesFirst, axes<row, column, plane>, axes<plane, row, column>>>;

  Anchor anchor;

  template <char A>
  [[nodiscard]] HEDDLE_DETAIL_INLINE decltype(auto) band() const {
    if constexpr (has<resized, A>) {
      return anchor.policy.template band<A>();
    } else {
      return unit_band<real>{static_cast<int>(at_or<A>(anchor.shape, 1))};
    }
  }

  /// The inputs that the outputs from `first` to before `end` read.
  template <char A>
  [[nodiscard]] HEDDLE_DETAIL_INLINE stretch cover(int first, int end) const {
    return {band<A>().cover(first).first, band<A>().cover(end - 1).end};
  }

  template <class Point, class Mask>
  HEDDLE_DETAIL_INLINE auto raw_input(const Point& p, const Mask& live) const {
    return evaluate(nth<0>(anchor.children), with(p, put<live_key>(live)));
  }

  template <class Point, class Mask>
  HEDDLE_DETAIL_INLINE auto input(const Point& p, const Mask& live) const {
    return convert_lanes<real>(raw_input(p, live));
  }
};

template <class Task>
auto make_resampling(const Task& work) {
  return resampling<decltype(epilogue_of(work)), anchor_type<Task>>{epilogue_of(work),
                                                                    anchor_of(work)};
}

}  // namespace heddle::detail
