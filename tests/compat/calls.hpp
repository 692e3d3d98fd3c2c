// Checks of a call to a classic operator. `call` takes the executor.
#pragma once

#include <source_location>
#include <string>

#include "../support/check.hpp"

namespace test {

// `call` must overwrite `out`, which is poisoned first, with `expected`.
template <class Call>
void check_writes(buffer& out, const oracle::array& expected, const Call& call,
                  std::source_location caller = std::source_location::current()) {
  on_each_executor([&](const auto& executor) {
    out.poison(expected);
    call(executor);
    out.require(expected, 0, caller);
  });
}

// `call` must turn out.values() into `expected`.
template <class Call>
void check_updates(buffer& out, const oracle::array& expected, const Call& call,
                   std::source_location caller = std::source_location::current()) {
  on_each_executor([&](const auto& executor) {
    out.restore();
    call(executor);
    out.require(expected, 0, caller);
  });
}

// `call` must leave `out` as it is, and throw a message with the entry point and the fragment. No
// check depends on the executor, so the device's stands for all.
inline void check_untouched(const buffer& out, const std::string& entry, const char* fragment,
                            action call,
                            std::source_location caller = std::source_location::current()) {
  check_refused(call, "compat::" + entry, {fragment}, caller);
  out.require(out.values(), 0, caller);
}

// A view with other extents over the same memory, which must have room for them.
template <layout Layout, class View, class... Extents>
auto reshaped(const operand<View>& x, Extents... extents) {
  return hd::view<Layout.text>(x.view.data(), extents...);
}

}  // namespace test
