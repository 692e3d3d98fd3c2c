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

  static constexpr bool keeps_views = true;

  Start start;
  Step step;

  template <class View, class Shape>
  [[nodiscard]] auto viewed(const char* operation, const View& v, const Shape& shape) const {
    index offset = 0;
    if (!is_empty(shape))
      for_each_axis(sets{}, [&]<char A>(axis<A>) { offset += at<A>(start) * at<A>(v.strides); });
    const auto strides = tabulate(typename Shape::names{}, [&]<char A>(axis<A>) {
      return checked_product(operation, at<A>(v.strides), at_or<A>(step, one{}));
    });
    return make_view(v.pointer + offset, shape, strides);
  }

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

template <class Start, class Step>
slice_map(Start, Step) -> slice_map<Start, Step>;

}  // namespace heddle::detail
