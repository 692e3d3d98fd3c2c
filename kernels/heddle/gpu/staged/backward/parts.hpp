// The parts of a backward pass, from the steps that plan/backward.hpp joined.
#pragma once

#include <heddle/geometry/reduce.hpp>
#include <heddle/gpu/staged/backward/kernel.hpp>
#include <heddle/gpu/tuning/stencil_blocking.hpp>
#include <heddle/graph/traits.hpp>

namespace heddle::detail {

/// What a step is the gradient of.
enum class backward_role : std::uint8_t { image, filter, bias };

template <class Task>
inline constexpr backward_role role_of_step = [] {
  if (anchor_type<Task>::what == kind::contraction) return backward_role::image;
  return has_filter<anchor_type<Task>> ? backward_role::filter : backward_role::bias;
}();

template <class Node>
inline constexpr bool has_inner_filter = false;
template <class Policy, class Value, class Shape, class... Children>
inline constexpr bool has_inner_filter<node<Policy, Value, Shape, Children...>> =
    is_inner_filter<node<Policy, Value, Shape, Children...>> || (has_inner_filter<Children> || ...);

struct inner_filter_test {
  template <class Node>
  static constexpr bool accepts = has_inner_filter<Node>;
};
using inner_filter_path = path_through<inner_filter_test>;

/// The tree with a leaf for each copy of the forward filter.
template <class Node>
auto with_staged_filter(const Node& n) {
  if constexpr (is_inner_filter<Node>) {
    return known_node<staged_key>(n);
  } else if constexpr (has_inner_filter<Node>) {
    return with_children(n, [](auto, const auto& child) { return with_staged_filter(child); });
  } else {
    return n;
  }
}

template <class Task>
const auto& upstream_of(const Task& step) {
  return nth<int{role_of_step<Task> == backward_role::filter}>(anchor_of(step).children);
}

template <class Steps>
class backward_parts;

template <std::size_t... I, class... Tasks>
class backward_parts<members<std::index_sequence<I...>, Tasks...>> {
  using steps_type = tuple<Tasks...>;

 public:
  template <backward_role Role>
  static constexpr bool has_step = ((role_of_step<Tasks> == Role) || ...);

  template <backward_role Role>
  static const auto& step(const steps_type& steps) {
    return nth<(0 + ... + (role_of_step<Tasks> == Role ? I : 0))>(steps);
  }

  static constexpr bool refilters = (has_inner_filter<typename Tasks::tree_type> || ...);

  /// Any node that has the filter's window. Its children are the image and the filter, if the pass
  /// has those, and else it is the one that has the image or the filter.
  static const auto& filtering(const steps_type& steps) {
    if constexpr (refilters) {
      return staged_part<inner_filter_path>(upstream_of(nth<0>(steps)));
    } else if constexpr (has_step<backward_role::image>) {
      return anchor_of(step<backward_role::image>(steps));
    } else {
      return anchor_of(step<backward_role::filter>(steps));
    }
  }

  static auto image([[maybe_unused]] const steps_type& steps) {
    if constexpr (refilters) {
      return nth<0>(filtering(steps).children);
    } else {
      return nth<0>(anchor_of(step<backward_role::filter>(steps)).children);
    }
  }

  static auto filter([[maybe_unused]] const steps_type& steps) {
    if constexpr (refilters || has_step<backward_role::image>) {
      return nth<1>(filtering(steps).children);
    } else {
      return absent{};
    }
  }

  static auto end([[maybe_unused]] const steps_type& steps) {
    if constexpr (has_step<backward_role::image>) {
      return epilogue_of(step<backward_role::image>(steps));
    } else {
      return absent{};
    }
  }

  /// How much longer than its upstream gradient the image's gradient is.
  template <char A>
  static index growth([[maybe_unused]] const steps_type& steps) {
    if constexpr (has_step<backward_role::image>) {
      const auto& n = anchor_of(step<backward_role::image>(steps));
      return greater<index>(at_or<A>(n.shape, 1) - at_or<A>(nth<0>(n.children).shape, 1), 0);
    }
    return 0;
  }

 private:
  using filtering_type = std::remove_cvref_t<decltype(filtering(std::declval<steps_type>()))>;
  using image_type = decltype(image(std::declval<steps_type>()));
  using filter_names =
      typename std::conditional_t<filtering_type::what == kind::reduction, filtering_type,
                                  child_type<filtering_type, 1>>::names;

 public:
  using axes_type = backward_axes<typename filtering_type::policy_type::filtering_type::window_type,
                                  typename image_type::names, without<filter_names, tap_axes>,
                                  favoured_axis<image_type>()>;
};

/// The gradient of a short filter along one axis is best off there alone too: a tile in shared
/// memory would spare few loads.
template <class Anchor>
constexpr bool is_short_line_gradient() {
  constexpr stage_traits found = stage_traits_of<Anchor, typename Anchor::shape_type>;
  if constexpr (found.role == filter_role::gradient) {
    return std::has_single_bit(found.window.along) && found.window.taps[0] <= most_short_taps &&
           set_of<typename child_type<Anchor, 0>::names> ==
               set_of<typename child_type<Anchor, 1>::names>;
  }
  return false;
}

/// Whether a kernel for these steps needs the backward schedule. A step that could not join its
/// pass has the forward filter, or else an ordinary schedule serves it.
template <class Steps>
inline constexpr bool is_backward_pass = false;
template <class Indices, class... Tasks>
inline constexpr bool is_backward_pass<members<Indices, Tasks...>> =
    (has_inner_filter<typename Tasks::tree_type> || ...) ||
    (sizeof...(Tasks) > 1 &&
     ((has_filter<anchor_type<Tasks>> && anchor_type<Tasks>::what == kind::reduction) || ...));

}  // namespace heddle::detail
