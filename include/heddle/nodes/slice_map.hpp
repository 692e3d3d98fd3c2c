// The index map source = start + step * coordinate, on some axes.
#pragma once

#include <heddle/nodes/index_map.hpp>

namespace heddle::detail {

/// An axis that has a start but no step is dropped.
template <class Start, class Step>
struct slice_map {
  using sets = typename Start::names;
  using uses = typename Step::names;
  static constexpr bool translates = std::is_same_v<Step, decltype(uniform_dims<sets>(one{}))>;

  template <char A, index First = static_at<Start, A>, index By = static_at<Step, A>>
  static constexpr axis_reach reach{.down = By < 0 && By != dynamic ? -By : By,
                                    .before = First == dynamic ? dynamic : -First,
                                    .rises = By > 0};

  Start start;
  Step step;

  template <char A, class Point>
  HEDDLE_DETAIL_INLINE auto source(axis<A>, [[maybe_unused]] const Point& p, index) const {
    if constexpr (has<uses, A>) {
      return shifted(scaled(get<A>(p), at<A>(step)), at<A>(start));
    } else {
      return static_cast<typename Point::index_type>(at<A>(start));
    }
  }

  template <char A>
  [[nodiscard]] index offset(axis<A>) const {
    return at_or<A>(start, 0);
  }

  bool operator==(const slice_map&) const = default;
};

}  // namespace heddle::detail
