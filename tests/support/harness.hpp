// The parts of a check that need not be templates.
#pragma once

#include <initializer_list>
#include <source_location>
#include <string>

namespace test {

// Refers to a callable that outlives it. Much cheaper to compile than std::function.
class action {
 public:
  template <class F>
  action(const F& f)  // NOLINT(google-explicit-constructor)
      : callable_(&f), call_([](const void* callable) {
          static_cast<void>((*static_cast<const F*>(callable))());
        }) {}

  void operator()() const { call_(callable_); }

 private:
  const void* callable_;
  void (*call_)(const void*);
};

// Any failure inside `body` is reported with the executor's name.
void labelled(const char* executor, action body);

// `body` must throw heddle::error, with a message that starts "heddle::<operation>: " and holds
// every fragment.
void check_refused(action body, const std::string& operation,
                   std::initializer_list<const char*> fragments = {},
                   std::source_location caller = std::source_location::current());

}  // namespace test
