// Tells from its arguments that a launch would be too deep, before a function is instantiated for
// them: a compiler's trace would spell out their types. So `run` and its kin each have an overload
// that only explains the mistake.
#pragma once

#include <heddle/run/ranges.hpp>

namespace heddle::detail {

template <class Range, class Executor>
concept deep_range = statement_range<Range> && have_deep_launch<Executor, element_of<Range>>;

/// `Joint` collects the statements outside ranges, which are one program. nvcc would pass over a
/// specialisation for ranges.
template <class Executor, class Joint, class... Arguments>
inline constexpr bool deep_among = false;
template <class Executor, class... Joint>
inline constexpr bool deep_among<Executor, std::tuple<Joint...>> =
    have_deep_launch<Executor, Joint...>;
template <class Executor, class... Joint, class Next, class... Rest>
inline constexpr bool deep_among<Executor, std::tuple<Joint...>, Next, Rest...> =
    deep_range<Next, Executor> ||
    deep_among<
        Executor,
        std::conditional_t<statement_range<Next>, std::tuple<Joint...>, std::tuple<Joint..., Next>>,
        Rest...>;

template <class Executor, class... Arguments>
concept shallow_enough = !deep_among<Executor, std::tuple<>, Arguments...>;

/// It takes any statement or range of them and forgets its type, as `any_expression` does.
struct any_statement {
  template <class T>
    requires is_statement<T> || statement_range<T>
  any_statement(const T&) {}
};

}  // namespace heddle::detail
