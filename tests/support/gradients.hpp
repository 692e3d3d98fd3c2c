// Holds `grad` to the laws of laws.hpp, in double and on each executor.
//
//   auto x = variable<"hw">(h, w);
//   check_linear<"hw">(x, hd::flip<"w">(x.named()),
//                      [](const array& v) { return oracle::flip(v, "w"); });
//
// The oracle supplies the forward values, so only the gradient's kernels are compiled, and a
// gradient cannot pass by sharing a mistake with the library's forward pass.
#pragma once

#include <utility>
#include <vector>

#include "check.hpp"
#include "laws.hpp"

namespace test {

using oracle::array;

// An input of doubles from -1 to 1.
template <layout Layout, class... Extents>
auto reals(Extents... extents) {
  auto result = input<Layout.text, double>(extents...);
  result.randomise_reals(-1, 1);
  return result;
}

// The same with the extents that the oracle gives.
template <layout Layout>
auto reals_like(const oracle::shape& form) {
  auto result = pitched<Layout.text, const double>(form.ordered(Layout.text).extents, {});
  result.randomise_reals(-1, 1);
  return result;
}

template <class View, class GradientView>
struct differentiated : operand<View> {
  operand<GradientView> gradient;

  auto named() const { return hd::let<"x">(this->view); }
};

// Reals, with room for their gradient.
template <layout Layout, class... Extents>
auto variable(Extents... extents) {
  auto x = reals<Layout.text>(extents...);
  auto gradient = output<Layout.text, double>(extents...);
  return differentiated<decltype(x.view), decltype(gradient.view)>{std::move(x),
                                                                   std::move(gradient)};
}

inline prediction random_finite_difference(const function& f, const array& x, const array& dy) {
  buffer direction(describe<double>(), x.form(), strides_of(x.form().extents), 0, filler::input);
  direction.randomise_reals(-1, 1);
  return finite_difference(f, x, dy, direction.values());
}

inline void require_obeyed(const buffer& gradient, const std::vector<prediction>& laws,
                           std::source_location caller = std::source_location::current()) {
  const array values = gradient.load();
  gradient.require(values, 0, caller);  // its guard bands
  for (const prediction& law : laws) {
    const std::string fault = law.difference(values);
    INFO(std::string(caller.file_name()), ":", caller.line(), ": ", fault);
    REQUIRE(fault.empty());
  }
}

// Assigns `e` to `gradient`, which must then obey the laws.
template <class View, class Expression>
void check_laws(operand<View>& gradient, const Expression& e, const std::vector<prediction>& laws,
                std::source_location caller = std::source_location::current()) {
  on_each_executor([&](const auto& executor) {
    gradient.poison(0);
    hd::run(executor, hd::assign(gradient.view, e));
    require_obeyed(gradient, laws, caller);
  });
}

// `y` is f(x.named()), and `Layout` is that of dy. Checks by a finite difference.
template <layout Layout, class Variable, class Expression>
void check_gradient(Variable& x, const Expression& y, const function& f,
                    std::source_location caller = std::source_location::current()) {
  const auto dy = reals_like<Layout.text>(f(x.values()).form());
  check_laws(x.gradient, hd::grad<"x">(y, dy.view),
             {random_finite_difference(f, x.values(), dy.values())}, caller);
}

// The same, and by the adjoint law too.
template <layout Layout, class Variable, class Expression>
void check_linear(Variable& x, const Expression& y, const function& f,
                  std::source_location caller = std::source_location::current()) {
  const auto dy = reals_like<Layout.text>(f(x.values()).form());
  check_laws(x.gradient, hd::grad<"x">(y, dy.view),
             {adjoint_law(f, x.values(), dy.values()),
              random_finite_difference(f, x.values(), dy.values())},
             caller);
}

}  // namespace test
