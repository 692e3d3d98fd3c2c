// The oracle's array: doubles on named axes, all known only at run time. It shares no code with the
// library.
#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <string>
#include <vector>

namespace oracle {

using list = std::vector<int>;

// A coordinate for every letter. An array reads only those of its own axes, which is how operands
// broadcast.
class point {
 public:
  int& operator[](char axis) { return coordinates_[static_cast<std::size_t>(axis - 'a')]; }
  int operator[](char axis) const { return coordinates_[static_cast<std::size_t>(axis - 'a')]; }

 private:
  std::array<int, 26> coordinates_{};
};

struct shape {
  std::string axes;  // slowest first
  list extents;

  bool has(char axis) const { return axes.find(axis) != std::string::npos; }
  int extent(char axis) const { return extents.at(axes.find(axis)); }
  std::size_t count() const;

  shape with(char axis, int extent) const;  // changes an extent, or appends an axis
  shape without(char axis) const;
  shape ordered(const std::string& order) const;  // the axes named, in that order

  // Visits every point, the last axis fastest. Other axes keep the coordinates of `at`.
  void for_each(const std::function<void(const point&)>& visit, point at = {}) const;
};

class array {
 public:
  array(double scalar);  // NOLINT(google-explicit-constructor): a plain number is an operand
  array(shape form, std::vector<double> values);
  array(shape form, const std::function<double(const point&)>& formula);

  const shape& form() const { return form_; }
  int extent(char axis) const { return form_.extent(axis); }
  const std::vector<double>& values() const { return values_; }

  double& operator[](const point& at) { return values_[position(at)]; }
  double operator[](const point& at) const { return values_[position(at)]; }

 private:
  std::size_t position(const point& at) const;

  shape form_;
  std::vector<double> values_;
};

array apply(const array& x, const std::function<double(double)>& f);
array apply(const array& a, const array& b, const std::function<double(double, double)>& f);
array operator+(const array& a, const array& b);
array operator-(const array& a, const array& b);
array operator*(const array& a, const array& b);
array operator/(const array& a, const array& b);
array relu(const array& x);
array sum(const array& x, const std::string& axes);
double dot(const array& a, const array& b);

}  // namespace oracle
