// What an operator gives in place of its result after a mistake. The operators that follow pass it
// on without a check, so that a compiler reports one error.
//
// As a rule the operator has made its own assertion. But a compiler prints all the types on the way
// to one, and some mistakes have very long types. For those the operator only notes a cause, which
// is reported by what takes the expression in the end, when nothing else is left of it.
#pragma once

#include <heddle/nodes/leaf.hpp>

namespace heddle::detail {

/// A cause is reported by completing its type `report`. This one has been already.
struct reported {
  static void refuse() {}

  struct report {};
};

template <int Depth, int Operators>
struct expression_too_large {
  static void refuse() { fail("let", "an expression is too large without names"); }

  struct report {
    static_assert(Depth < 0,
                  "heddle: name parts of this expression with let or call, and in a long chain "
                  "materialize them too; it is over 64 operators deep, or has over 4096 of them");
  };
};

/// A string is the one form in which a compiler prints a name as a word.
template <literal Name>
struct used_twice {
  static_assert(sizeof(Name.text) == 0,
                "heddle::let: two different values have the same name; rename one, or apply the "
                "function that has the name with heddle::call, which keeps its names private");
};

template <class Name>
struct name_clash {
  static void refuse() {
    fail("let", "two different values have the name \"", &Name::letters[0], "\"");
  }

  struct report : used_twice<literal{Name::letters}> {};
};

template <class Cause>
struct mistake : number<float> {
  using cause = Cause;
};

/// It throws only in a program that never took the expression, and so could be compiled.
template <class Cause = reported>
auto mistake_node() {
  Cause::refuse();
  return make_node<float>(mistake<Cause>{}, no_dims{});
}

template <class X>
concept mistaken = requires { typename std::remove_cvref_t<X>::root_type::policy_type::cause; };

/// The cause of the first of some operands that is mistaken.
template <class... X>
struct cause_among : std::type_identity<reported> {};
template <class First, class... Rest>
struct cause_among<First, Rest...> : cause_among<Rest...> {};
template <mistaken First, class... Rest>
struct cause_among<First, Rest...>
    : std::type_identity<typename std::remove_cvref_t<First>::root_type::policy_type::cause> {};

template <class X>
inline constexpr bool report_mistake = sizeof(typename cause_among<X>::type::report) != 0;

}  // namespace heddle::detail
