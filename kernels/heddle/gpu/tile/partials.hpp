// The partial results that blocks leave in scratch memory when they split a sum. They have one more
// axis than the outputs, `split_axis`, which a later launch combines.
#pragma once

#include <heddle/core/access.hpp>

namespace heddle::detail {

/// For so many splits of results with this shape. `Names` gives the order in memory.
template <class T, class Names, class Shape>
auto partials_in(void* memory, index splits, const Shape& shape) {
  return packed_view("run", static_cast<T*>(memory),
                     arrange<Names>(make_dims<axis<split_axis>>(splits), shape));
}

/// Their type, if no extent is a constant.
template <class T, class Names>
using partials_view = decltype(partials_in<T, Names>(nullptr, 0, uniform_dims<Names>(index{0})));

/// Stores one split's values for the point `p`, into partial results that start at the first of the
/// `outputs`.
template <class Partials, class Outputs, class Point, class Mask, class Values, char... A>
HEDDLE_DETAIL_DEVICE void store_partial(const Partials& partials, const Outputs& outputs, int split,
                                        const Point& p, const Mask& live, const Values& values,
                                        axes<A...>) {
  destination_at(partials,
                 make_point<int>(put<split_axis>(split), put<live_key>(live),
                                 put<A>(shifted(get<A>(p), -outputs.template first<A>()))...))
      .store(values);
}

}  // namespace heddle::detail
