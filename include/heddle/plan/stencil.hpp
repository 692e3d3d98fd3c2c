// A task with a contraction in it, seen as a stencil: a producer, a filter and a consumer, over
// tiles of planes, rows and columns. Both executors build their loops on this.
#pragma once

#include <heddle/core/access.hpp>
#include <heddle/nodes/contraction.hpp>
#include <heddle/nodes/index_map.hpp>
#include <heddle/plan/stage.hpp>
#include <heddle/plan/tap_walk.hpp>

namespace heddle::detail {

template <class Node>
inline constexpr bool has_contraction = false;
template <class Policy, class Value, class Shape, class... Children>
inline constexpr bool has_contraction<node<Policy, Value, Shape, Children...>> =
    Policy::what == kind::contraction || (has_contraction<Children> || ...);

struct contraction_path {
  template <class Node>
  static constexpr int child() {
    int found = -1;
    for_each_ordinal<Node::arity>([&]<int I>(ordinal<I>) {
      if (has_contraction<child_type<Node, I>>) found = I;
    });
    return found;
  }
};

/// For each axis of the contraction, in order: the name that the root has for it, and the
/// contraction's coordinate where the root's is 0.
template <class Node>
auto contraction_offsets(const Node& n) {
  if constexpr (constexpr int next = contraction_path::child<Node>(); next < 0) {
    return uniform_dims<typename Node::names>(index{0});
  } else if constexpr (const auto below = contraction_offsets(nth<next>(n.children));
                       translates<typename Node::policy_type>) {
    return [&]<char... A>(axes<A...>) {
      return make_dims<axes<moving_axis<Node, 0>(A)...>>(at<A>(below) +
                                                         n.policy.offset(axis<A>{})...);
    }(typename decltype(below)::names{});
  } else {
    return below;
  }
}

/// `Usual` if `Axes` has it, else the last of `Others`, else `StandIn`.
template <class Axes, char Usual, class Others, char StandIn>
inline constexpr char first_choice =
    last_letter<joined<axis<StandIn>, Others, common<Axes, axis<Usual>>>>;

/// Which of a contraction's axes a tile spans. A role that no axis can take gets a stand-in, which
/// is no letter and has extent 1.
template <class Contraction>
struct stencil_roles {
  using names = typename Contraction::names;
  using filter_names = typename child_type<Contraction, 1>::names;
  using windowed = typename Contraction::policy_type::window_type::names;

  static constexpr char column = has<names, 'w'> ? 'w' : '$';
  // All rows of a tile meet the same filter.
  using row_choices = without<names, joined<filter_names, windowed, axis<'w'>>>;
  static constexpr char row = first_choice<names, 'h', row_choices, '#'>;
  using plane_choices = without<names, joined<windowed, taps_for<windowed>, axes<row, column>>>;
  static constexpr char plane = first_choice<plane_choices, 'c', plane_choices, '%'>;

  using outer = without<names, axes<plane, row, column>>;
};

/// Coordinates here are the contraction's, not the output's. `base` is a point with the outer ones.
template <class Out, class Consumer, class Contraction, class Offsets>
struct stencil : stencil_roles<Contraction> {
  using roles = stencil_roles<Contraction>;
  using roles::column, roles::row, roles::plane;
  using names = typename roles::names;
  using out_type = Out;
  using producer_type = child_type<Contraction, 0>;
  using window_type = typename Contraction::policy_type::window_type;
  using sum_type = typename Contraction::value_type;
  static constexpr bool dense = Contraction::policy_type::dense;
  static constexpr bool planes_share_filter = !has<typename roles::filter_names, plane>;

  /// The output's name for an axis, or 0.
  template <char A>
  static constexpr char target = letter_at<typename Offsets::names, position<names, A>>;

  Out out;
  Consumer consumer;
  Contraction centre;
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

  template <char A>
  [[nodiscard]] HEDDLE_DETAIL_INLINE auto taps() const {
    return at_or<A>(centre.policy.window.taps, one{});
  }

  template <char A>
  [[nodiscard]] HEDDLE_DETAIL_INLINE auto stride() const {
    return at_or<A>(centre.policy.window.stride, one{});
  }

  template <char A>
  [[nodiscard]] HEDDLE_DETAIL_INLINE auto dilation() const {
    return at_or<A>(centre.policy.window.dilation, one{});
  }

  /// The input planes that one output sums over.
  [[nodiscard]] HEDDLE_DETAIL_INLINE auto channels() const {
    return at_or<dense ? 'c' : '\0'>(nth<0>(centre.children).shape, one{});
  }

  template <char A>
  [[nodiscard]] tap_walk walk(int halo, int dense_stride = 1) const {
    return make_tap_walk(taps<A>(), stride<A>(), dilation<A>(), halo, dense_stride);
  }

  /// The input that a tap of an output reads.
  template <char A, class Index>
  [[nodiscard]] HEDDLE_DETAIL_INLINE Index source(Index output, [[maybe_unused]] int tap) const {
    if constexpr (has<typename roles::windowed, A>) {
      return centre.policy.window.input(axis<A>{}, output, static_cast<Index>(tap));
    } else {
      return output;
    }
  }

  /// The producer's values, and 0 in the padding and on lanes that are not `wanted`.
  template <class Base, class Plane, class Row, class Column, class Mask>
  HEDDLE_DETAIL_INLINE auto input(const Base& base, [[maybe_unused]] int depth_tap, const Plane& p,
                                  const Row& y, const Column& x, const Mask& wanted) const {
    const auto& producer = nth<0>(centre.children);
    const auto inside =
        both(wanted, within(p, at_or<plane>(producer.shape, 1)),
             within(x, at_or<column>(producer.shape, 1)), within(y, at_or<row>(producer.shape, 1)));
    const auto q = with(base, put<plane>(p), put<row>(y), put<column>(x));
    if constexpr (has<typename roles::windowed, 'd'>) {
      const auto z = source<'d'>(get<'d'>(base), depth_tap);
      return produce(with(q, put<'d'>(z)), both(inside, within(z, at<'d'>(producer.shape))));
    } else {
      return produce(q, inside);
    }
  }

  template <class Point, class Mask>
  HEDDLE_DETAIL_INLINE auto produce(const Point& p, const Mask& inside) const {
    const auto values = [&] {
      return convert_lanes<sum_type>(evaluate_or_zero(nth<0>(centre.children), p, inside));
    };
    // A line that is all padding must not send its warp down the paths for partly live lanes.
    return any(inside) ? values() : decltype(values()){};
  }

  /// The filter's values for an output plane; anything, if there is no such plane.
  template <class Base, class R, class Mask = always, class Index = typename Base::index_type>
  HEDDLE_DETAIL_INLINE auto weights(const Base& base, Index output_plane,
                                    [[maybe_unused]] Index channel, int t, const R& r, int s,
                                    const Mask& wanted = {}) const {
    const auto live = both(wanted, within(output_plane, at_or<plane>(centre.shape, 1)));
    const auto q =
        with(base, put<'t'>(Index{t}), put<'r'>(r), put<'s'>(Index{s}), put<live_key>(live));
    const auto& filter = nth<1>(centre.children);
    if constexpr (dense) {
      return convert_lanes<sum_type>(
          evaluate(filter, with(q, put<'k'>(output_plane), put<'c'>(channel))));
    } else if constexpr (planes_share_filter) {
      return convert_lanes<sum_type>(evaluate(filter, q));
    } else {
      return convert_lanes<sum_type>(evaluate(filter, with(q, put<plane>(output_plane))));
    }
  }

  /// Applies the consumer to finished sums, and stores the lanes that are inside the output.
  template <class Base, class Plane, class Row, class Column, class Sums>
  HEDDLE_DETAIL_INLINE void finish(const Base& base, const Plane& p, const Row& y, const Column& x,
                                   const Sums& sums) const {
    const auto live = both(within(shifted(p, -first<plane>()), count<plane>()),
                           within(shifted(x, -first<column>()), count<column>()),
                           within(shifted(y, -first<row>()), count<row>()));
    if (!any(live)) return;
    const auto q = output_point(with(base, put<plane>(p), put<row>(y), put<column>(x)), names{});
    const auto full =
        with(q, put<live_key>(live), put<staged_key>(sums), put<style_key>(get<style_key>(base)));
    destination_at(out, full).store(evaluate(consumer, full));
  }

  template <class Point, char... A>
  HEDDLE_DETAIL_INLINE auto output_point(const Point& p, axes<A...>) const {
    return make_point<typename Point::index_type>(
        put<target<A>>(shifted(get<A>(p), -first<A>()))...);
  }
};

template <class Task>
auto make_stencil(const Task& work) {
  auto consumer = consumer_part<contraction_path>(work.tree);
  auto centre = staged_part<contraction_path>(work.tree);
  auto offsets = contraction_offsets(work.tree);
  return stencil<typename Task::out_type, decltype(consumer), decltype(centre), decltype(offsets)>{
      {}, work.out, consumer, centre, offsets};
}

}  // namespace heddle::detail
