// Makes the channels of an output constant, where a task moves interleaved bytes whose number of
// channels is known only at run time. The kernels in which a thread has whole pixels need that.
#pragma once

#include <heddle/gpu/map/choose.hpp>
#include <heddle/gpu/tile/image.hpp>

namespace heddle::detail {

/// The tree keeps its extents.
template <index Channels, class Task>
auto with_channels(const Task& work) {
  const auto shape = arrange<typename Task::out_type::shape_type::names>(
      make_dims<axis<'c'>>(constant<Channels>{}), work.out.shape);
  return make_task(make_view(work.out.pointer, shape, work.out.strides), work.tree);
}

template <class Node>
inline constexpr bool reverses_channels = false;
template <class Policy, class Value, class Shape, class... Children>
inline constexpr bool reverses_channels<node<Policy, Value, Shape, Children...>> = requires {
  requires static_at<typename Policy::strides_type, 'c'> == -1;
} || (reverses_channels<Children> || ...);

/// For a task that has a value at every point. Wider elements are left out, since they are as often
/// a network's features, for which the further kernels would only cost time to compile.
template <class Task>
constexpr bool gains_from_known_channels() {
  using out = typename Task::out_type;
  using tree = typename Task::tree_type;
  if constexpr (!has_all<typename out::shape_type::names, axes<'w', 'c'>> ||
                static_at<typename out::shape_type, 'c'> != dynamic) {
    return false;
  } else {
    using known = decltype(with_channels<3>(std::declval<Task>()));
    constexpr bool reads_bytes = prefers<tree, 'c'>.along && prefers<tree, 'c'>.widest == 1;
    constexpr bool writes_bytes = inner_axis<out> == 'c' && sizeof(typename out::value_type) == 1;
    constexpr bool may_be_flat = may_fold<tree, 'c', 'w'>() && !is_transposing<Task>() &&
                                 !pixel_axes<known>::turns && !reverses_channels<tree>;
    if (reads_narrow_pixels<tree> && suits_samples<known>()) return true;
    return (reads_bytes || writes_bytes) && (suits_samples<known>() || deinterleaves<known>() ||
                                             (suits_pixels<known>() && !may_be_flat));
  }
}

/// Calls `f(schedule, task)` if the output has so many channels.
template <index Channels, class Task, class F>
bool try_channels(const Task& work, const F& f) {
  if (at<'c'>(work.out.shape) != Channels) return false;
  const auto known = with_channels<Channels>(work);
  f(pointwise_schedule<std::remove_const_t<decltype(known)>>{}, known);
  return true;
}

}  // namespace heddle::detail
