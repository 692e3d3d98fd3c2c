// The oracle's joins, statistics, orders, pools and samplers.
#include "oracle_composed.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>

#include "slides.hpp"

namespace oracle {
namespace {

// The windows over `x`, with `in_padding` there and `beyond` where ceil_mode hangs over.
array pool_windows(array x, const pooling& how, double in_padding, double beyond) {
  const window& options = how.options;
  if (options.mode != padding::given) throw std::logic_error("oracle: spell a pool's padding out");
  const shape image = x.form();
  std::string axes;
  for (const char tap : how.taps.axes) axes += axis_under(tap);
  for (std::size_t i = 0; i < axes.size(); ++i) {
    x = pad(x, {axes[i]}, {option(options.before, i)}, {option(options.after, i)}, border::fill,
            in_padding);
  }
  for (std::size_t i = 0; how.ceil_mode && i < axes.size(); ++i) {
    const int stride = option(options.stride, i);
    const int span = option(options.dilation, i) * (how.taps.extents[i] - 1) + 1;
    const int image_end = option(options.before, i) + image.extent(axes[i]);
    int last = 0;  // where the last window starts
    while (last + stride + span <= x.extent(axes[i])) last += stride;
    if (last + span < x.extent(axes[i]) && last + stride < image_end) last += stride;
    x = pad(x, {axes[i]}, {0}, {last + span - x.extent(axes[i])}, border::fill, beyond);
  }
  return im2col(x, how.taps, {.stride = options.stride, .dilation = options.dilation});
}

}  // namespace

array roll(const array& x, char axis, int by) {
  const int extent = x.extent(axis);
  return {x.form(), [&](point at) {
            at[axis] = ((at[axis] - by) % extent + extent) % extent;
            return x[at];
          }};
}

array concat(char axis, const array& a, const array& b) {
  const int seam = a.extent(axis);
  return {a.form().with(axis, seam + b.extent(axis)), [&](point at) {
            if (at[axis] < seam) return a[at];
            at[axis] -= seam;
            return b[at];
          }};
}

array softmax(const array& x, const std::string& axes) {
  const array powers = apply(x - amax(x, axes), [](double v) { return std::exp(v); });
  return powers / sum(powers, axes);
}

array log_softmax(const array& x, const std::string& axes) {
  const array shifted = x - amax(x, axes);
  return shifted - logsumexp(shifted, axes);
}

array logsumexp(const array& x, const std::string& axes) {
  const array largest = amax(x, axes);
  const array total = sum(apply(x - largest, [](double v) { return std::exp(v); }), axes);
  return apply(largest, total,
               [](double top, double s) { return std::isinf(top) ? top : top + std::log(s); });
}

array var(const array& x, const std::string& axes) {
  const array distance = x - mean(x, axes);
  return mean(distance * distance, axes);
}

array argmax(const array& x, const std::string& axes) {
  const array largest = amax(x, axes);
  const shape terms = x.form().ordered(axes);
  return {largest.form(), [&](const point& output) {
            int position = 0;
            int first = -1;
            const auto visit = [&](const point& at) {
              if (first < 0 && (x[at] == largest[output] || std::isnan(x[at]))) first = position;
              ++position;
            };
            terms.for_each(visit, output);
            return first;
          }};
}

array argmin(const array& x, const std::string& axes) { return argmax(x * -1, axes); }

array any(const array& x, const std::string& axes) {
  const auto truth = [](double v) { return v != 0 ? 1 : 0; };
  return apply(sum(apply(x, truth), axes), truth);
}

array all(const array& x, const std::string& axes) {
  return 1 - any(apply(x, [](double v) { return v == 0 ? 1 : 0; }), axes);
}

array max_pool(const array& x, const pooling& how) {
  return amax(pool_windows(x, how, -infinity, -infinity), how.taps.axes);
}

array avg_pool(const array& x, const pooling& how) {
  return sum(pool_windows(x, how, 0, 0), how.taps.axes) /
         sum(pool_windows(x * 0 + 1, how, how.count_padding ? 1 : 0, 0), how.taps.axes);
}

double nearest_weight(double distance) { return distance > -0.5 && distance <= 0.5 ? 1 : 0; }
double linear_weight(double distance) { return std::max(1 - std::abs(distance), 0.0); }

double cubic_weight(double distance) {
  const double t = std::abs(distance);
  if (t <= 1) return 1.25 * t * t * t - 2.25 * t * t + 1;
  return t < 2 ? -0.75 * (t * t * t - 5 * t * t + 8 * t - 4) : 0;
}

array sample(const array& x, const array& ys, const array& xs, double (*weight)(double),
             border rule, double fill) {
  const array reach = apply(ys, xs, [](double a, double b) { return std::max({-a, -b, a, b}); });
  int margin = 3;
  for (const double far : reach.values()) margin = std::max(margin, static_cast<int>(far) + 4);
  const array padded = pad(x, "hw", {margin}, {margin}, rule, fill);
  shape form = x.form().without('h').without('w');
  for (const char axis : reach.form().axes) form = form.with(axis, reach.extent(axis));
  return {form, [&](const point& output) {
            const double row = ys[output] + margin;
            const double column = xs[output] + margin;
            double total = 0;
            point at = output;
            for (at['h'] = static_cast<int>(row) - 1; at['h'] <= row + 2; ++at['h']) {
              for (at['w'] = static_cast<int>(column) - 1; at['w'] <= column + 2; ++at['w'])
                total += padded[at] * weight(at['h'] - row) * weight(at['w'] - column);
            }
            return total;
          }};
}

array cumsum(const array& x, const std::string& axes) {
  array sums = x;
  for (const char axis : axes) {
    x.form().for_each([&](const point& at) {
      point before = at;
      if (before[axis]-- > 0) sums[at] += sums[before];
    });
  }
  return sums;
}

array argsort(const array& x, char axis) {
  array result = x;
  x.form().without(axis).for_each([&](point at) {
    std::vector<int> places(static_cast<std::size_t>(x.extent(axis)));
    std::iota(places.begin(), places.end(), 0);
    const auto value_at = [&](int place) {
      at[axis] = place;
      return x[at];
    };
    std::ranges::stable_sort(places, [&](int i, int j) {
      const double a = value_at(i);
      const double b = value_at(j);
      return a < b || (!std::isnan(a) && std::isnan(b));
    });
    at[axis] = 0;
    for (const int place : places) {
      result[at] = place;
      ++at[axis];
    }
  });
  return result;
}

array sort(const array& x, char axis) { return gather(x, axis, argsort(x, axis)); }

array median(const array& x, char axis) {
  return select(sort(x, axis), {axis}, {(x.extent(axis) - 1) / 2});
}

array warped(const array& matrix, char axis, int height, int width) {
  const auto entry = [&](int j) { return select(matrix, "ij", {axis == 'h' ? 1 : 0, j}); };
  return entry(0) * iota('w', width) + entry(1) * iota('h', height) + entry(2);
}

array cropped(const array& boxes, char axis, int count) {
  const array low = select(boxes, "b", {axis == 'h' ? 0 : 1});
  const array high = select(boxes, "b", {axis == 'h' ? 2 : 3});
  return low + (high - low) * (iota(axis, count) + 0.5) / count - 0.5;
}

}  // namespace oracle
