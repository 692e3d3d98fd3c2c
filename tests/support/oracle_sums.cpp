// The oracle's operators that add up many terms.
#include "oracle_sums.hpp"

#include <cmath>
#include <stdexcept>

#include "slides.hpp"

namespace oracle {
namespace {

array filled(const shape& form, double value) {
  return {form, std::vector<double>(form.count(), value)};
}

shape without_all(shape form, const std::string& axes) {
  for (const char axis : axes) form = form.without(axis);
  return form;
}

// The coordinate of `at` among all those of `parts`, the last fastest.
int flattened(const point& at, const shape& parts) {
  int position = 0;
  for (const char part : parts.axes) position = position * parts.extent(part) + at[part];
  return position;
}

struct product {
  point pixel;
  point tap;
  point output;
};

// Visits each term of a convolution: output += pixel * tap. Padding gives none.
void for_each_product(const shape& image, const shape& filter, const window& options, int groups,
                      const std::function<void(const product&)>& visit) {
  const bool dense = filter.has('k');
  if (dense && (image.extent('c') != filter.extent('c') * groups)) {
    throw std::logic_error("oracle: the channels do not match");
  }
  const auto slides = slides_of(image, taps_of(filter), options);
  const shape summed = dense ? taps_of(filter).with('c', filter.extent('c')) : taps_of(filter);
  conv_shape(image, filter, options).for_each([&](const point& output) {
    point first = output;
    first['k'] = output['c'];
    const auto visit_tap = [&](const point& tap) {
      point pixel = tap;
      if (dense) pixel['c'] += tap['k'] / (filter.extent('k') / groups) * filter.extent('c');
      if (move_to_pixel(pixel, slides)) visit({pixel, tap, output});
    };
    summed.for_each(visit_tap, first);
  });
}

}  // namespace

array mean(const array& x, const std::string& axes) {
  return sum(x, axes) / static_cast<double>(x.form().ordered(axes).count());
}

array amax(const array& x, const std::string& axes) {
  array most = filled(without_all(x.form(), axes), -infinity);
  x.form().for_each([&](const point& at) {
    if (x[at] > most[at] || std::isnan(x[at])) most[at] = x[at];
  });
  return most;
}

array amin(const array& x, const std::string& axes) { return amax(x * -1, axes) * -1; }

array scatter_add(const array& x, char axis, const array& index, int size) {
  const std::string replaced = index.form().has(axis) ? std::string{axis} : index.form().axes;
  array total = filled(without_all(x.form(), replaced).with(axis, size), 0);
  x.form().for_each([&](const point& from) {
    if (index[from] < 0 || index[from] >= size) return;
    point to = from;
    to[axis] = static_cast<int>(index[from]);
    total[to] += x[from];
  });
  return total;
}

array split(const array& x, char axis, const shape& parts) {
  shape form = x.form().without(axis);
  for (const char part : parts.axes) form = form.with(part, parts.extent(part));
  return {form, [&](point at) {
            at[axis] = flattened(at, parts);
            return x[at];
          }};
}

array merge(const array& x, const std::string& parts, char axis) {
  const shape merged = x.form().ordered(parts);
  array result =
      filled(without_all(x.form(), parts).with(axis, static_cast<int>(merged.count())), nan);
  x.form().for_each([&](const point& from) {
    point to = from;
    to[axis] = flattened(from, merged);
    result[to] = x[from];
  });
  return result;
}

shape conv_shape(const shape& image, const shape& filter, const window& options) {
  shape form = filter.has('k') ? image.with('c', filter.extent('k')) : image;
  for (const slide& s : slides_of(image, taps_of(filter), options)) {
    form = form.with(s.axis, s.outputs);
  }
  return form;
}

array grouped_conv(const array& x, const array& filter, int groups, const window& options) {
  array y = filled(conv_shape(x.form(), filter.form(), options), 0);
  for_each_product(x.form(), filter.form(), options, groups,
                   [&](const product& p) { y[p.output] += x[p.pixel] * filter[p.tap]; });
  return y;
}

array conv_transpose(const array& y, const array& filter, const list& size, const window& options,
                     int groups) {
  shape image = filter.form().has('k') ? y.form().with('c', filter.extent('c') * groups) : y.form();
  const std::string taps = taps_of(filter.form()).axes;
  for (std::size_t i = 0; i < taps.size(); ++i) image = image.with(axis_under(taps[i]), size.at(i));
  if (conv_shape(image, filter.form(), options).extents != y.form().extents) {
    throw std::logic_error("oracle: conv does not map this size to y's");
  }
  array x = filled(image, 0);
  for_each_product(image, filter.form(), options, groups,
                   [&](const product& p) { x[p.pixel] += y[p.output] * filter[p.tap]; });
  return x;
}

array conv_filter_grad(const array& x, const array& dy, const shape& filter, const window& options,
                       int groups) {
  array total = filled(filter, 0);
  for_each_product(x.form(), filter, options, groups,
                   [&](const product& p) { total[p.tap] += x[p.pixel] * dy[p.output]; });
  return total;
}

array conv_table(const array& x, const array& filter, const array& planes, const window& options) {
  const array chosen = rename(gather(x, 'c', planes), "k", "o");
  return rename(sum(conv(chosen, rename(filter, "k", "o"), options), "f"), "o", "c");
}

}  // namespace oracle
