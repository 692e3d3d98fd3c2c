// More of the oracle: reductions, scatter_add, the convolution family, split and merge.
#pragma once

#include <string>

#include "oracle.hpp"

namespace oracle {

array mean(const array& x, const std::string& axes);
array amax(const array& x, const std::string& axes);
array amin(const array& x, const std::string& axes);
array scatter_add(const array& x, char axis, const array& index, int size);

array split(const array& x, char axis, const shape& parts);
array merge(const array& x, const std::string& parts, char axis);

// The shape that conv gives.
shape conv_shape(const shape& image, const shape& filter, const window& options = {});
array grouped_conv(const array& x, const array& filter, int groups, const window& options = {});

// `size` holds the result's extents along the axes that have taps.
array conv_transpose(const array& y, const array& filter, const list& size,
                     const window& options = {}, int groups = 1);
array conv_filter_grad(const array& x, const array& dy, const shape& filter,
                       const window& options = {}, int groups = 1);
array conv_table(const array& x, const array& filter, const array& planes,
                 const window& options = {});

}  // namespace oracle
