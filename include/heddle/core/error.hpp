// The one exception that heddle throws, and how its messages are put together.
#pragma once

#include <stdexcept>
#include <string>
#include <type_traits>

namespace heddle {

/// Any mistake that is not visible in the types. It is thrown before anything is written.
class error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

namespace detail {

template <class Part>
std::string to_text(const Part& part) {
  if constexpr (std::is_same_v<Part, char>) {
    return {'\'', part, '\''};
  } else if constexpr (std::is_arithmetic_v<Part>) {
    return std::to_string(part);
  } else if constexpr (requires { Part::value; }) {
    return std::to_string(Part::value);
  } else {
    return part;
  }
}

/// The parts in a row. A `char` is an axis, and is quoted.
template <class... Parts>
std::string text(const Parts&... parts) {
  std::string result;
  ((result += to_text(parts)), ...);
  return result;
}

/// By value, so that messages of all lengths share one function.
template <class... Parts>
// NOLINTNEXTLINE(performance-unnecessary-value-param)
[[noreturn, gnu::cold, gnu::noinline]] void fail(const char* operation, Parts... parts) {
  throw error(text("heddle::", operation, ": ", parts...));
}

}  // namespace detail
}  // namespace heddle
