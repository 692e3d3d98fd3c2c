// The implicit GEMM schedule, and the rule for when a filter or a sum of products takes it.
#pragma once

#include <heddle/gpu/gemm/conv.hpp>
#include <heddle/gpu/gemm/filter_grad.hpp>
#include <heddle/gpu/gemm/product.hpp>
#include <heddle/gpu/gemm/toeplitz.hpp>
#include <heddle/plan/report.hpp>

namespace heddle::detail {

/// The terms of one sum are counted in 32 bits, for all products of pieces together.
inline constexpr index most_gemm_terms = index{1} << 28;

/// What a task's type says of the choice, `wanted(task)` for the rest, and its `launches`.
template <class Task, class Anchor = anchor_type<Task>>
struct gemm_rule {
  static constexpr bool possible = false;
  static constexpr bool certain = false;
};

template <is_product_task Task, class Anchor>
  requires std::is_same_v<typename Anchor::value_type, float>
struct gemm_rule<Task, Anchor> {
  using roles = product_roles<Task>;
  using launches = product_gemm<Task>;
  static constexpr bool possible =
      may_repay_gemm(roles::row_count, roles::column_count, roles::term_count,
                     product_job<Task>::format::products);
  static constexpr bool certain = false;

  static bool wanted(const Task& work) { return launches::is_wanted(work); }
};

template <class Task, is_half_plane_filter Anchor>
struct gemm_rule<Task, Anchor> {
  using launches = toeplitz_launches<Task>;
  static constexpr bool possible = launches::possible;
  static constexpr bool certain = false;

  static bool wanted(const Task& work) { return launches(work).is_wanted(); }
};

template <class Task, has_filter Anchor>
  requires Anchor::policy_type::filtering_type::dense &&
           std::is_same_v<typename Anchor::value_type, float>
struct gemm_rule<Task, Anchor> {
  using how = typename Anchor::policy_type::filtering_type;
  static constexpr bool is_gradient = Anchor::what == kind::reduction;
  using launches = std::conditional_t<is_gradient, filter_grad_gemm<Task>, conv_gemm<Task>>;
  static constexpr bool is_transposed = requires { requires Anchor::policy_type::transposed; };
  static constexpr int products = format_of<Anchor, is_gradient>::products;
  using filter = std::conditional_t<is_gradient, Anchor, child_type<Anchor, 1>>;
  static constexpr index inputs = static_at<typename filter::shape_type, 'c'>;
  static constexpr index outputs = how::grouped ? static_at<decltype(how::groups), 'k'>
                                                : static_at<typename filter::shape_type, 'k'>;
  static constexpr index phases =
      is_transposed ? static_stride<decltype(how::window_type::stride)>(-1) : 1;
  static constexpr index groups = static_at<decltype(how::groups), 'g'>;
  static constexpr bool known =
      groups != dynamic && inputs != dynamic && outputs != dynamic && phases != dynamic;

  using native = typename format_of<Anchor, is_gradient>::native;
  static constexpr bool is_interleaved = is_addressable<child_type<Anchor, 0>, native, 'c'>;
  /// The outputs that may share a row of the product. A stack does not repay packing the image.
  static constexpr index sharing(index strides, bool dilated, index channels, index terms) {
    const bool stacks = may_stack_outputs<Anchor>() && strides == 1 && !dilated &&
                        terms % format_of<Anchor, is_gradient>::lanes == 0 && is_interleaved;
    return stacks ? usual_stack_height : merged_phases(strides, dilated, channels);
  }

  static constexpr bool repays(index count, index c, index k, index merged) {
    return (is_interleaved && repays_interleaved_bundles(count, c, k, products)) ||
           repays_tensor_cores(count, c, k, merged, products);
  }

  static constexpr bool possible =
      has_all<joined<axes<'k', 'c'>, tap_axes>, typename filter::names> &&
      (!known || (phases <= most_gemm_phases &&
                  repays(groups, inputs, outputs, sharing(phases, false, outputs, inputs))));
  static constexpr double most_in_vain = [] {
    double factor = 1;
    for (int i = 0; is_transposed && i < how::window_type::names::rank; ++i) {
      const index taps = decltype(how::window_type::taps)::statics[i];
      factor *= walked_in_vain(taps == dynamic ? most_reach : taps, 0);
    }
    return factor;
  }();
  static constexpr bool may_be_thin = !is_gradient && !is_interleaved && groups == 1;
  static constexpr bool certain =
      possible && known && (!may_be_thin || repays_packing(outputs, 0)) &&
      repays(groups, inputs, outputs, 1) && most_in_vain * products <= tensor_core_gain;

  static double in_vain(const Anchor& n) {
    const auto& window = n.policy.how.window;
    double factor = 1;
    for_each_axis(typename how::window_type::names{}, [&]<char A>(axis<A>) {
      factor *= walked_in_vain(ceil_div<index>(at<A>(window.taps), at<A>(window.stride)),
                               at<A>(nth<0>(n.children).shape));
    });
    return factor;
  }

  static const auto& filter_of(const Anchor& n) {
    if constexpr (is_gradient) {
      return n.shape;
    } else {
      return nth<1>(n.children).shape;
    }
  }

  static bool wanted(const Task& work) {
    const Anchor& n = anchor_of(work);
    const auto& window = n.policy.how.window;
    const index k = at<'k'>(filter_of(n)) / at<'g'>(n.policy.how.groups);
    const index c = at<'c'>(filter_of(n));
    const index strides = is_transposed ? element_count("run", window.stride) : 1;
    if (strides > most_gemm_phases) return false;
    if (is_transposed && in_vain(n) * products > tensor_core_gain) return false;
    const bool dilated = std::ranges::max(window.dilation.values) > 1;
    if (!repays(at<'g'>(n.policy.how.groups), c, k, sharing(strides, dilated, k, c))) return false;
    const index terms = checked_product("run", element_count("run", window.taps), c);
    if (may_be_thin &&
        !repays_packing(k, static_cast<double>(terms) / static_cast<double>(strides)))
      return false;
    if (terms > most_gemm_terms) {
      fail("conv", "a filter has ", terms,
           " weights for each output channel, but on the gpu the most is ", most_gemm_terms);
    }
    return true;
  }
};

template <class Task>
struct gemm_schedule {
  using launches = typename gemm_rule<Task>::launches;

  matrix_hardware hardware;

  static index scratch_bytes(const Task& work, index most_items) {
    return launches(work).scratch_bytes(most_items);
  }

  void describe(const Task& work, plan::step& step) const {
    constexpr const char* names[] = {"", "mma.sync", "wgmma", "mma.sync or wgmma"};
    step.schedule = "gemm";
    step.tile = launches(work).tile();
    step.instructions = names[static_cast<int>(
        is_half_plane_filter<anchor_type<Task>> ? matrix_path::mma : hardware.path)];
  }

  template <class Launch>
  void for_each_launch(const Task& work, void* scratch, index most_items,
                       const Launch& launch) const {
    launches(work).for_each_launch(scratch, hardware, most_items, launch);
  }
};

}  // namespace heddle::detail
