// Loops and arithmetic over the oracle's arrays.
#include "array.hpp"

#include <numeric>
#include <stdexcept>
#include <utility>

namespace oracle {

std::size_t shape::count() const {
  return std::accumulate(extents.begin(), extents.end(), std::size_t{1}, std::multiplies<>());
}

shape shape::with(char axis, int extent) const {
  shape result = *this;
  if (has(axis)) {
    result.extents[axes.find(axis)] = extent;
  } else {
    result.axes += axis;
    result.extents.push_back(extent);
  }
  return result;
}

shape shape::without(char axis) const {
  std::string kept = axes;
  std::erase(kept, axis);
  return ordered(kept);
}

shape shape::ordered(const std::string& order) const {
  shape result{order, {}};
  for (const char axis : order) result.extents.push_back(extent(axis));
  return result;
}

void shape::for_each(const std::function<void(const point&)>& visit, point at) const {
  for (const char axis : axes) at[axis] = 0;
  for (std::size_t left = count(); left > 0; --left) {
    visit(at);
    for (std::size_t i = axes.size(); i > 0 && ++at[axes[i - 1]] == extents[i - 1]; --i) {
      at[axes[i - 1]] = 0;
    }
  }
}

array::array(double scalar) : values_{scalar} {}

array::array(shape form, std::vector<double> values)
    : form_(std::move(form)), values_(std::move(values)) {
  if (values_.size() != form_.count()) throw std::logic_error("oracle: wrong number of values");
}

array::array(shape form, const std::function<double(const point&)>& formula)
    : form_(std::move(form)) {
  values_.reserve(form_.count());
  form_.for_each([&](const point& at) { values_.push_back(formula(at)); });
}

std::size_t array::position(const point& at) const {
  int position = 0;
  for (std::size_t i = 0; i < form_.axes.size(); ++i) {
    const int coordinate = at[form_.axes[i]];
    if (coordinate < 0 || coordinate >= form_.extents[i]) {
      throw std::logic_error("oracle: read outside an array");
    }
    position = position * form_.extents[i] + coordinate;
  }
  return static_cast<std::size_t>(position);
}

array apply(const array& x, const std::function<double(double)>& f) {
  return {x.form(), [&](const point& at) { return f(x[at]); }};
}

array apply(const array& a, const array& b, const std::function<double(double, double)>& f) {
  shape both = a.form();
  for (const char axis : b.form().axes) {
    if (both.has(axis) && both.extent(axis) != b.extent(axis)) {
      throw std::logic_error("oracle: extents differ");
    }
    both = both.with(axis, b.extent(axis));
  }
  return {both, [&](const point& at) { return f(a[at], b[at]); }};
}

array operator+(const array& a, const array& b) { return apply(a, b, std::plus<>()); }
array operator-(const array& a, const array& b) { return apply(a, b, std::minus<>()); }
array operator*(const array& a, const array& b) { return apply(a, b, std::multiplies<>()); }
array operator/(const array& a, const array& b) { return apply(a, b, std::divides<>()); }

array relu(const array& x) {
  return apply(x, [](double value) { return value < 0 ? 0 : value; });
}

array sum(const array& x, const std::string& axes) {
  shape kept = x.form();
  for (const char axis : axes) kept = kept.without(axis);
  array total(kept, std::vector<double>(kept.count()));
  x.form().for_each([&](const point& at) { total[at] += x[at]; });
  return total;
}

double dot(const array& a, const array& b) {
  const array products = a * b;
  return sum(products, products.form().axes)[point{}];
}

}  // namespace oracle
