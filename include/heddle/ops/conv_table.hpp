// `conv_table`: a convolution whose connections are data. It gathers each output's planes, and
// filters them as a group.
#pragma once

#include <heddle/ops/conv/geometry.hpp>
#include <heddle/ops/conv/products.hpp>
#include <heddle/ops/gather.hpp>

namespace heddle {

/// result[k] = the sum over f of conv(input[planes[k, f]], filter[k, f]). A plane that the input
/// lacks gives NaN, or 0 for integers, and touches no memory.
template <detail::shaped X, detail::shaped Filter, detail::shaped Planes, class... Options>
auto conv_table(X&& input, Filter&& filter, Planes&& planes, const Options&... options) {
  using namespace detail;
  static_assert(takes_option<decltype(stray_among<stride_tag, dilation_tag, padding_tag,
                                                  size_choices<>, tf32_option>(options...))>,
                "heddle::conv_table: remove an option; it takes only stride, dilation, a padding, "
                "specialize and tf32");
  using pair = axes<'k', 'f'>;
  constexpr bool skipped = mistaken<X> || mistaken<Filter> || mistaken<Planes>;
  constexpr bool has_planes = has<axes_of<X>, 'c'>;
  constexpr bool is_filter = has_all<axes_of<Filter>, pair> && !has<axes_of<Filter>, 'c'>;
  constexpr bool is_table = has_all<axes_of<Planes>, pair> && axes_of<Planes>::rank == 2;
  static_assert(skipped || has_planes, "heddle::conv_table: the input has no axis c");
  static_assert(skipped || is_filter,
                "heddle::conv_table: the filter has the axes k and f, and its taps");
  static_assert(skipped || is_table, "heddle::conv_table: the planes have the axes k and f");
  using dense = replaced<axes_of<Filter>, 'f', axis<'c'>>;
  return compose<filter_fits<X, dense, has_planes && is_filter && is_table>::value>(
      [&]<class Root, class Taps, class Table>(const Root& x, const Taps& f, const Table& table) {
        check_factor_types<true, typename Root::operand_type, typename Taps::operand_type>();
        const auto connections = meet<pair>("conv_table", f.shape, table.shape);
        const auto gathered =
            gather_node<'c'>(x, merge_node<'c'>(pair{}, reshaped(connections, table)));
        const auto weights =
            rename_node<axis<'f'>, axis<'c'>>(reshaped(updated(f.shape, connections), f));
        const auto placed =
            place_filter("conv_table", gathered.shape, weights.shape,
                         make_dims<axes<'g', 'k'>>(at<'k'>(connections), one{}), options...);
        return conv_node(placed.how, placed.result, gathered, weights);
      },
      std::forward<X>(input), std::forward<Filter>(filter), std::forward<Planes>(planes));
}

}  // namespace heddle
