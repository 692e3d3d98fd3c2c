// The one exception that heddle throws, and how its messages are put together.
#pragma once

#include <initializer_list>
#include <iosfwd>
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

/// A `std::ostream`, whose header only a program that prints has to compile.
template <class Traits>
using text_stream = std::basic_ostream<char, Traits>;

/// A piece of a message. It forgets its type, so that the many messages share one body of code.
struct text_part {
  const void* value;
  void (*append)(std::string& to, const void* value);
};

template <class Number>
[[gnu::cold, gnu::noinline]] void append_number(std::string& to, Number number) {
  to += std::to_string(number);
}

template <class Part>
[[gnu::cold]] void append_part(std::string& to, const void* value) {
  const Part& part = *static_cast<const Part*>(value);
  if constexpr (std::is_same_v<Part, char>) {
    to += {'\'', part, '\''};
  } else if constexpr (std::is_arithmetic_v<Part>) {
    append_number(to, part + 0LL);  // widened, so that all integers share two functions
  } else if constexpr (requires { Part::value; }) {
    append_number(to, Part::value + 0LL);
  } else {
    to += part;
  }
}

inline void append_literal(std::string& to, const void* letters) {
  to += static_cast<const char*>(letters);
}

template <class Part>
text_part part_of(const Part& part) {
  if constexpr (std::is_array_v<Part>) {
    return {part, append_literal};
  } else {
    return {static_cast<const void*>(&part), append_part<Part>};
  }
}

[[gnu::cold, gnu::noinline]] inline std::string join(std::initializer_list<text_part> parts) {
  std::string result;
  for (const text_part& part : parts) part.append(result, part.value);
  return result;
}

[[noreturn, gnu::cold, gnu::noinline]] inline void throw_error(
    const char* operation, std::initializer_list<text_part> parts) {
  throw error(join({part_of("heddle::"), part_of(operation), part_of(": ")}) + join(parts));
}

/// The parts in a row. A `char` is an axis, and is quoted.
template <class... Parts>
std::string text(const Parts&... parts) {
  return join({part_of(parts)...});
}

/// By value, so that messages of all lengths share one function.
template <class... Parts>
// NOLINTNEXTLINE(performance-unnecessary-value-param)
[[noreturn, gnu::cold, gnu::noinline]] void fail(const char* operation, Parts... parts) {
  throw_error(operation, {part_of(parts)...});
}

}  // namespace detail
}  // namespace heddle
