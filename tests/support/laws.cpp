// Both sides of the laws of gradients.
#include "laws.hpp"

#include <cmath>
#include <sstream>

namespace test {

std::string prediction::difference(const oracle::array& gradient) const {
  double total = 0;
  double magnitude = 1;
  const oracle::array terms = direction * gradient;
  for (const double term : terms.values()) {
    total += term;
    magnitude += std::abs(term);
  }
  if (std::isfinite(total) && std::abs(total - value) <= tolerance * magnitude + slack) return {};
  std::ostringstream text;
  text.precision(17);
  text << law << " gives " << value << ", but the gradient gives " << total;
  return text.str();
}

prediction adjoint_law(const function& f, const oracle::array& x, const oracle::array& dy) {
  return {"the adjoint law", x, oracle::dot(f(x), dy), 1e-12};
}

prediction finite_difference(const function& f, const oracle::array& x, const oracle::array& dy,
                             const oracle::array& v) {
  // Small enough that a random x is almost never this close to a kink.
  constexpr double step = 1e-6;
  const oracle::array rise = f(x + v * step) - f(x - v * step);
  return {"a finite difference", v, oracle::dot(rise, dy) / (2 * step), 1e-7};
}

}  // namespace test
