// Labels for failures, and the check of an error's message.
#include "harness.hpp"

#include <doctest/doctest.h>

#include <heddle/core/error.hpp>

namespace test {

void labelled(const char* executor, action body) {
  INFO("on ", std::string(executor));
  body();
}

void check_refused(action body, const std::string& operation,
                   std::initializer_list<const char*> fragments, std::source_location caller) {
  std::string message = "nothing was thrown";
  try {
    body();
  } catch (const heddle::error& error) {
    message = error.what();
  }
  INFO(std::string(caller.file_name()), ":", caller.line(), ": ", message);
  CHECK(message.starts_with("heddle::" + operation + ": "));
  for (const std::string fragment : fragments) {
    CAPTURE(fragment);
    CHECK(message.find(fragment) != std::string::npos);
  }
}

}  // namespace test
