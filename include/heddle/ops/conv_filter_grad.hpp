// `conv_filter_grad`: the adjoint of `conv` in its filter.
#pragma once

#include <heddle/ops/conv/geometry.hpp>
#include <heddle/ops/conv/products.hpp>

namespace heddle {

/// result[k, c, r, s] = the sum over y, x and the samples of dy[k, y, x] * input[c, y * stride + r
/// * dilation - padding, ...], for a filter of this layout, `window(...)` and the options of a
/// `conv`.
template <detail::literal Layout, detail::shaped X, detail::shaped Dy, class... Options>
auto conv_filter_grad(X&& input, Dy&& upstream, const Options&... options) {
  using namespace detail;
  using names = axes_from<Layout>;
  static_assert(
      takes_option<decltype(stray_among<stride_tag, dilation_tag, padding_tag, size_choices<>,
                                        tf32_option, groups_tag, window_tag>(options...))>,
      "heddle::conv_filter_grad: remove an option; it takes only window, stride, dilation, a "
      "padding, groups, specialize and tf32");
  static_assert(times_given<window_tag, Options...> == 1,
                "heddle::conv_filter_grad: give window(...)");
  return compose<filter_fits<X, names>::value>(
      [&]<class Root, class Gradient>(const Root& x, const Gradient& dy) {
        constexpr const char* operation = "conv_filter_grad";
        constexpr bool dense = has<names, 'k'>;
        check_factor_types<dense, typename Root::operand_type, typename Gradient::operand_type>();
        const auto counts =
            detail::bind<spaces_for<names>>(pick<window_tag>(window(1), options...));
        const auto count = group_count<dense>(operation, options...);
        const auto shape = tabulate(names{}, [&]<char A>(axis<A>) {
          if constexpr (has<tap_axes, A>) {
            return at<space_of<A>>(counts);
          } else if constexpr (A == 'k') {
            return at_or<'c'>(dy.shape, one{});
          } else if constexpr (A == 'c') {
            return per_group(operation, A, at_or<A>(x.shape, one{}), count);
          } else {
            return at_or<A>(x.shape, one{});
          }
        });
        const auto placed = place_filter(operation, x.shape, shape,
                                         groups_of(operation, shape, options...), options...);
        check_result(operation, x.shape, placed.result, dy.shape);
        return filter_grad_node(placed.how, shape, x, dy);
      },
      std::forward<X>(input), std::forward<Dy>(upstream));
}

}  // namespace heddle
