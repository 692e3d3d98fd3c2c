// What a generated program includes if it is timed.
#pragma once

#include <doctest/doctest.h>

#include <sstream>

#include "../../examples/executor.hpp"
#include "../support/operands.hpp"
#include "race.hpp"
#include "terms.hpp"

namespace test {

// An H100's cache has 50 MB. A core's share of a processor's has less.
inline constexpr double large_bytes = std::is_same_v<examples::executor, hd::cpu> ? 16e6 : 128e6;

template <class View>
struct large_operand : large_buffer {
  View view;
};

// It is packed, and `How` only says how much of that its type shows.
template <layout Layout, class T, spread How, class... Extents>
auto drawn(race& t, Extents... extents) {
  t.note((static_cast<double>(extents) * ... * double{sizeof(T)}));
  large_buffer memory(describe<std::remove_const_t<T>>(), Layout.text,
                      {static_cast<int>(extents)...}, t.is_timed());
  t.note_operand(memory);
  memory.randomise(least_drawn<T>, most_drawn<T>);
  // A view refuses a null pointer, and while sizes are tried nothing is read.
  static std::remove_const_t<T> unread;
  T* const origin = t.is_timed() ? static_cast<T*>(memory.data()) : &unread;
  const auto view = spread_view<Layout.text, How>(
      origin, [&](std::size_t axis) { return memory.stride(axis); }, extents...);
  return large_operand<std::remove_const_t<decltype(view)>>{std::move(memory), view};
}

template <class Expression>
Expression noted(race& t, const Expression& e) {
  t.note(hd::detail::volume(hd::detail::shape_of(e)) * sizeof(typename Expression::value_type));
  return e;
}

template <class Statement>
void measure(race& t, const large_buffer& out, const Statement& statement) {
  if (!t.is_timed()) return;
  const examples::executor executor{};
  const hd::plan plan = hd::explain(executor, statement);
  std::ostringstream words;
  std::vector<workload> launches;
  for (const auto& step : plan.steps) {
    words << step.schedule << ' ';
    launches.push_back({static_cast<double>(step.bytes), static_cast<double>(step.operations)});
  }
  words << "with " << plan.workspace_bytes / 1'000'000 << " MB";
  t.time([&] { hd::run(executor, statement); }, out, words.str(), launches);
}

inline void plain_copy(race& t) {
  const int count = static_cast<int>(large_bytes / sizeof(float));
  const auto from = drawn<"i", const float, spread::packed>(t, count);
  const auto to = drawn<"i", float, spread::packed>(t, count);
  measure(t, to, hd::assign(to.view, from.view));
}

}  // namespace test
