// A task that has an anchor: how to find it, and what is done with its values.
#pragma once

#include <heddle/core/access.hpp>
#include <heddle/geometry/layout.hpp>
#include <heddle/geometry/stage.hpp>

namespace heddle::detail {

template <class Node>
inline constexpr bool has_anchor = false;
template <class Policy, class Value, class Shape, class... Children>
inline constexpr bool has_anchor<node<Policy, Value, Shape, Children...>> =
    is_anchor(Policy::what) || (has_anchor<Children> || ...);

struct anchor_test {
  template <class Node>
  static constexpr bool accepts = has_anchor<Node>;
};
using anchor_path = path_through<anchor_test>;

/// The task's anchor, or its root if it has none.
template <class Task>
const auto& anchor_of(const Task& work) {
  return staged_part<anchor_path>(work.tree);
}

template <class Task>
using anchor_type = std::remove_cvref_t<decltype(anchor_of(std::declval<const Task&>()))>;

template <class Task, class Node>
auto with_anchor(const Task& work, const Node& anchor) {
  return make_task(work.out, with_part<anchor_path>(work.tree, anchor));
}

/// The task with its filter under the policy `Form`, which evaluates it in place.
template <template <class> class Form, class Task>
auto with_filter_as(const Task& work) {
  using anchor = anchor_type<Task>;
  const anchor& n = anchor_of(work);
  return with_anchor(work, make_node<typename anchor::operand_type>(
                               Form<typename anchor::policy_type>{n.policy}, n.shape,
                               nth<0>(n.children), nth<1>(n.children)));
}

/// For each axis of the anchor, in order: the name that the root has for it, and the anchor's
/// coordinate where the root's is 0.
template <class Node>
auto anchor_offsets(const Node& n) {
  if constexpr (constexpr int next = anchor_path::child<Node>(); next < 0) {
    return uniform_dims<typename Node::names>(index{0});
  } else if constexpr (const auto below = anchor_offsets(nth<next>(n.children));
                       translates<typename Node::policy_type>) {
    return [&]<char... A>(axes<A...>) {
      return make_dims<axes<moving_axis<Node, 0>(A)...>>(at<A>(below) +
                                                         n.policy.offset(axis<A>{})...);
    }(typename decltype(below)::names{});
  } else {
    return below;
  }
}

/// The consumer and the output. Axes and coordinates here are the anchor's, whose axes are `Names`.
template <class Out, class Consumer, class Names, class Offsets>
struct epilogue {
  using out_type = Out;

  /// The output's name for an axis, or 0.
  template <char A>
  static constexpr char target = letter_at<typename Offsets::names, position<Names, A>>;

  Out out;
  Consumer consumer;
  Offsets offsets;

  /// The outputs along an axis start at `first` and number `count`.
  template <char A>
  [[nodiscard]] HEDDLE_DETAIL_INLINE auto first() const {
    return at_or<target<A>>(offsets, zero{});
  }

  template <char A>
  [[nodiscard]] HEDDLE_DETAIL_INLINE auto count() const {
    return at_or<target<A>>(out.shape, one{});
  }

  template <char A, class Index = int>
  [[nodiscard]] HEDDLE_DETAIL_INLINE Index end() const {
    return static_cast<Index>(first<A>() + count<A>());
  }

  /// How many tiles of so many outputs there are along an axis, and where one of them starts.
  template <char A>
  [[nodiscard]] index tile_count(int extent) const {
    return ceil_div<index>(count<A>(), extent);
  }

  template <char A>
  [[nodiscard]] HEDDLE_DETAIL_INLINE int tile_start(int tile, int extent) const {
    return static_cast<int>(first<A>()) + (tile * extent);
  }

  /// Applies the consumer to the anchor's values at `p`, and stores the live lanes. For `Whole`,
  /// see `destination::store_whole`.
  template <bool Whole = false, class Point, class Mask, class Values>
  HEDDLE_DETAIL_INLINE void store(const Point& p, const Mask& live, const Values& values) const {
    if constexpr (Whole) {
      place(p, live).store_whole(consume(p, live, values));
    } else {
      place(p, live).store(consume(p, live, values));
    }
  }

  template <class Point, class Mask>
  [[nodiscard]] HEDDLE_DETAIL_INLINE auto place(const Point& p, const Mask& live) const {
    return destination_at(out, with(output_point(p, Names{}), put<live_key>(live),
                                    put<style_key>(get<style_key>(p))));
  }

  template <class Point, class Mask, class Values>
  [[nodiscard]] HEDDLE_DETAIL_INLINE auto consume(const Point& p, const Mask& live,
                                                  const Values& values) const {
    return evaluate(consumer, with(output_point(p, Names{}), put<live_key>(live),
                                   put<staged_key>(values), put<style_key>(get<style_key>(p))));
  }

  template <class Point, char... A>
  HEDDLE_DETAIL_INLINE auto output_point([[maybe_unused]] const Point& p, axes<A...>) const {
    return make_point<typename Point::index_type>(
        put<target<A>>(shifted(get<A>(p), -first<A>()))...);
  }
};

template <class Task>
auto epilogue_of(const Task& work) {
  auto consumer = consumer_part<anchor_path>(work.tree);
  auto offsets = anchor_offsets(work.tree);
  return epilogue<typename Task::out_type, decltype(consumer), typename anchor_type<Task>::names,
                  decltype(offsets)>{work.out, consumer, offsets};
}

/// The anchor's name for the output's fastest axis.
template <class Task>
constexpr char anchor_inner() {
  using end = decltype(epilogue_of(std::declval<Task>()));
  char found = '\0';
  for_each_axis(typename anchor_type<Task>::names{}, [&]<char A>(axis<A>) {
    if (end::template target<A> == inner_axis<typename Task::out_type>) found = A;
  });
  return found;
}

}  // namespace heddle::detail
