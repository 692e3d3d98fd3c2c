// Makes a filter's size a constant, where it is known only at run time: for the sizes that
// `specialize` lists, and for the usual ones of a depthwise layer.
#pragma once

#include <heddle/gpu/staged/backward/parts.hpp>
#include <heddle/gpu/staged/reduce/filter_sweep.hpp>
#include <heddle/gpu/staged/stencil/short_line.hpp>
#include <heddle/gpu/staged/stencil/transposed_sweep.hpp>

namespace heddle::detail {

/// The task with so many taps along each axis, and so much padding before them. That stays as it is
/// if `Before` is `dynamic`.
template <index Size, index Before, class Task>
auto with_filter_size(const Task& work) {
  const auto& anchor = anchor_of(work);
  return with_anchor(
      work, make_node<typename anchor_type<Task>::operand_type>(
                anchor.policy.with_filtering(anchor.policy.how.template with_taps<Size, Before>()),
                anchor.shape, nth<0>(anchor.children), nth<1>(anchor.children)));
}

/// Calls `f` with that task, if it is the same.
template <index Size, index Before = dynamic, class Task, class F>
bool try_filter_size(const Task& work, const F& f) {
  const auto& window = anchor_of(work).policy.how.window;
  const auto all_are = [](const auto& list, index value) {
    return std::ranges::count(list.values, value) == list.rank;
  };
  if (!all_are(window.taps, Size) || (Before != dynamic && !all_are(window.before, Before)))
    return false;
  f(with_filter_size<Size, Before>(work));
  return true;
}

/// Whether a task takes a kernel in which a thread holds the whole filter. The others lose little
/// to a run-time size, and would only cost time to compile.
template <class Task>
constexpr bool keeps_filter_in_registers() {
  using anchor = anchor_type<Task>;
  if constexpr (anchor::what == kind::contraction) {
    using stencil_type = decltype(make_stencil(std::declval<Task>()));
    return suits_sweep<stencil_type>() || suits_transposed_sweep<stencil_type>() ||
           has_short_line<Task>();
  } else {
    return suits_filter_sweep<anchor>() || is_short_line_gradient<anchor>();
  }
}

template <int Choice, class Task, class F>
bool try_usual_filter([[maybe_unused]] const Task& work, [[maybe_unused]] const F& f) {
  using window = typename anchor_type<Task>::policy_type::filtering_type::window_type;
  constexpr usual_filter usual = usual_filters[Choice];
  constexpr bool is_line = window::names::rank == 1;
  constexpr auto& taps = decltype(window::taps)::statics;
  if constexpr (taps[0] == taps[window::names::rank - 1] &&
                usual.is_likely(is_line, decltype(window::before)::statics[0])) {
    // The kernels for lines need a constant padding too.
    constexpr index before =
        is_line && !all_fixed<decltype(window::before)> ? usual.before : dynamic;
    if constexpr (keeps_filter_in_registers<decltype(with_filter_size<usual.taps, before>(work))>())
      return try_filter_size<usual.taps, before>(work, f);
  }
  return false;
}

template <class Task>
constexpr bool is_depthwise_layer() {
  using anchor = anchor_type<Task>;
  using filter = std::conditional_t<anchor::what == kind::reduction, anchor, child_type<anchor, 1>>;
  return std::is_same_v<without<typename filter::names, tap_axes>, axis<'c'>> &&
         !has<typename filter::names, 't'> && !has_inner_filter<typename Task::tree_type>;
}

/// Calls `f` with a task of a constant size, if there is one for this filter.
template <class Task, index... Sizes, class F>
bool try_filter_sizes([[maybe_unused]] const Task& work, size_choices<Sizes...>,
                      [[maybe_unused]] const F& f) {
  if constexpr (sizeof...(Sizes) == 0 && is_depthwise_layer<Task>()) {
    return with_ordinals<std::size(usual_filters)>(
        [&]<int... I>(ordinal<I>...) { return (try_usual_filter<I>(work, f) || ...); });
  } else {
    return (try_filter_size<Sizes>(work, f) || ...);
  }
}

}  // namespace heddle::detail
