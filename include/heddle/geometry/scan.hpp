// A task whose anchor is a running sum. All of that is computed, and the part that a `narrow` has
// left is stored.
#pragma once

#include <heddle/geometry/anchor.hpp>

namespace heddle::detail {

/// Sums are made as `Total`, and go to the epilogue as `Result`.
template <class Epilogue, class Input, class Total, class Result, bool Reversed>
struct scanning {
  using names = typename Input::names;
  using total = Total;
  using result = Result;
  static constexpr bool reversed = Reversed;

  Epilogue end;
  Input input;

  template <char A>
  [[nodiscard]] HEDDLE_DETAIL_INLINE int extent() const {
    return static_cast<int>(at_or<A>(input.shape, 1));
  }

  /// The position, among `count`, that the scan visits at this turn.
  template <class Index>
  HEDDLE_DETAIL_INLINE static Index in_turn(Index turn, Index count) {
    return Reversed ? count - 1 - turn : turn;
  }

  /// The terms at `p`, and 0 on dead lanes.
  template <int Lanes, class Point>
  HEDDLE_DETAIL_INLINE pack<Total, Lanes> terms_at(const Point& p, const mask<Lanes>& live) const {
    return filled<Lanes>(convert_lanes<Total>(evaluate_or_zero(input, p, live)));
  }

  template <int Lanes, class Point>
  HEDDLE_DETAIL_INLINE void store(const Point& p, const mask<Lanes>& live,
                                  const pack<Total, Lanes>& sums) const {
    const mask<Lanes> wanted = both(live, among_outputs(p, names{}));
    if (any(wanted)) end.store(p, wanted, convert_lanes<Result>(sums));
  }

  template <class Point, char... A>
  HEDDLE_DETAIL_INLINE auto among_outputs(const Point& p, axes<A...>) const {
    return both(within(shifted(get<A>(p), -end.template first<A>()), end.template count<A>())...);
  }
};

/// The sums of `input` go to `end`.
template <class Total, bool Reversed, class Result = Total, class Epilogue, class Input>
scanning<Epilogue, Input, Total, Result, Reversed> make_scanning(const Epilogue& end,
                                                                 const Input& input) {
  return {end, input};
}

/// An epilogue that only stores.
template <class Names, class View>
auto storing_into(const View& out) {
  const auto values = make_node<typename View::value_type>(known<staged_key>{}, out.shape);
  const auto offsets = uniform_dims<Names>(zero{});
  return epilogue<View, std::remove_const_t<decltype(values)>, Names,
                  std::remove_const_t<decltype(offsets)>>{out, values, offsets};
}

/// Whether a running sum's terms are integers of which many have a sum of 32 bits.
template <class Task, class Term = typename child_type<anchor_type<Task>, 0>::operand_type>
inline constexpr bool has_narrow_terms = std::is_integral_v<Term> && sizeof(Term) <= 2;

/// Whether such terms are few enough that every sum fits 32 bits.
template <class Task>
bool has_narrow_sums(const Task& work) {
  using anchor = anchor_type<Task>;
  constexpr index most =
      index{1} << (31 - (8 * sizeof(typename child_type<anchor, 0>::operand_type)));
  return volume(arrange<typename anchor::policy_type::touched>(anchor_of(work).shape)) <= most;
}

template <class Total, class Task>
auto scanning_of(const Task& work) {
  using anchor = anchor_type<Task>;
  return make_scanning<Total, anchor::policy_type::reversed, typename anchor::value_type>(
      epilogue_of(work), nth<0>(anchor_of(work).children));
}

}  // namespace heddle::detail
