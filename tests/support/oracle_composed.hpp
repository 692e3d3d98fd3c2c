// More of the oracle: the operators that are defined in terms of the others.
#pragma once

#include <string>

#include "oracle_sums.hpp"

namespace oracle {

array roll(const array& x, char axis, int by);
array concat(char axis, const array& a, const array& b);
array softmax(const array& x, const std::string& axes);
array log_softmax(const array& x, const std::string& axes);
array logsumexp(const array& x, const std::string& axes);
array var(const array& x, const std::string& axes);
array argmax(const array& x, const std::string& axes);
array argmin(const array& x, const std::string& axes);
array any(const array& x, const std::string& axes);
array all(const array& x, const std::string& axes);
array cumsum(const array& x, const std::string& axes);
array argsort(const array& x, char axis);
array sort(const array& x, char axis);
array median(const array& x, char axis);  // of numbers

struct pooling {
  shape taps;
  window options = {};
  bool ceil_mode = false;
  bool count_padding = false;
};

array max_pool(const array& x, const pooling& how);
array avg_pool(const array& x, const pooling& how);

// The weight of a pixel whose centre is `distance` past the point that is sampled.
double nearest_weight(double distance);  // ties go up
double linear_weight(double distance);
double cubic_weight(double distance);

array sample(const array& x, const array& ys, const array& xs, double (*weight)(double),
             border rule = border::fill, double fill = 0);

// The rows (axis h) or the columns (axis w) at which these two sample.
array warped(const array& matrix, char axis, int height, int width);
array cropped(const array& boxes, char axis, int count);

}  // namespace oracle
