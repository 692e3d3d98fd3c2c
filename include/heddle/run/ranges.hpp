// A `run` that has ranges of statements. Each statement of a range is a program of its own, and the
// statements outside ranges are one more. All are checked before any is launched.
#pragma once

#include <heddle/plan/range_alias.hpp>
#include <heddle/run/steps.hpp>
#include <span>
#include <tuple>

namespace heddle::detail {

template <class Range>
using element_of = typename decltype(std::span(std::declval<const Range&>()))::value_type;

template <class T>
concept statement_range = is_statement<element_of<T>>;

/// A backend may have `batches`, which `enqueue(executor, batches, task, scratch, step)` fills.
template <class Executor>
concept has_batches = requires { typename backend<Executor>::batches; };

template <class Executor>
struct batches_of : std::type_identity<always> {};
template <has_batches Executor>
struct batches_of<Executor> : std::type_identity<typename backend<Executor>::batches> {};

/// If its statements share launches, each has its own part of the workspace.
template <class Executor, class Statement>
class range_part {
 public:
  range_part(const Executor& executor, std::span<const Statement> all, index first_number)
      : executor_(executor), all_(all), first_number_(first_number) {}

  /// Returns the bytes of workspace. Statements that need none are enqueued on the way.
  index check(run_memory<Executor>& memory) {
    index bytes = 0;
    for (std::size_t i = 0; i < all_.size(); ++i) {
      const statement_place place{first_number_ + static_cast<index>(i), static_cast<index>(i)};
      const auto source = make_program<Executor>(all_[i]);
      memory.add(source.planned(), source.output_regions(), {&place, 1});
      try {
        bytes = check_next(source, bytes);
      } catch (const error& problem) {
        throw error(text(problem.what(), ", in ", place.name()));
      }
    }
    return bytes;
  }

  void launch(void* workspace) {
    enqueue_rest(workspace);
    if constexpr (has_batches<Executor>) batches_.launch(executor_);
  }

  /// `f(program, layout)` for each statement.
  template <class F>
  void for_each_program(const F& f, std::size_t first = 0) const {
    for (const Statement& each : all_.subspan(first)) {
      const auto source = make_program<Executor>(each);
      f(source, prepare(executor_, source));
    }
  }

  /// The launches of the whole range. `apart` is how many its statements would take one by one.
  int launches([[maybe_unused]] int apart) {
    if constexpr (has_batches<Executor>) {
      enqueue_rest(nullptr);
      return batches_.count();
    } else {
      return apart;
    }
  }

  [[nodiscard]] std::vector<std::string> notes(const auto& find) const {
    return all_.empty() ? std::vector<std::string>{} : find(all_.front());
  }

 private:
  /// Given the bytes of workspace so far, returns those with this statement's.
  template <class Program>
  index check_next(const Program& source, index bytes) {
    if constexpr (has_batches<Executor> && Program::graph.step_count == 1) {
      // A lone task reads no workspace, so it is put together only once.
      for_each_task(source, workspace_map{}, [&](const auto& work, int step) {
        bytes = checked_sum("run", bytes, whole_units(backend<Executor>::check(executor_, work)));
        if (bytes == 0) backend<Executor>::enqueue(executor_, batches_, work, nullptr, step);
      });
      enqueued_ += int{bytes == 0};
      return bytes;
    } else {
      const auto layout = prepare(executor_, source);
      const auto own = static_cast<index>(layout.bytes);
      bytes = has_batches<Executor> ? checked_sum("run", bytes, own) : greater(bytes, own);
      if (has_batches<Executor> && bytes == 0) enqueue(source, layout.at(nullptr));
      return bytes;
    }
  }

  void enqueue_rest(void* workspace) {
    auto* next = static_cast<unsigned char*>(workspace);
    for_each_program(
        [&](const auto& source, const auto& layout) {
          enqueue(source, layout.at(next));
          if (has_batches<Executor> && next != nullptr) next += layout.bytes;
        },
        enqueued_);
  }

  template <class Program>
  void enqueue(const Program& source, const workspace_map& workspace) {
    if constexpr (has_batches<Executor>) {
      for_each_task(source, workspace, [&](const auto& work, int step) {
        backend<Executor>::enqueue(executor_, batches_, work, workspace.scratch(step), step);
      });
    } else {
      execute_steps(executor_, source, workspace);
    }
    ++enqueued_;
  }

  Executor executor_;
  std::span<const Statement> all_;
  index first_number_;
  std::size_t enqueued_ = 0;
  typename batches_of<Executor>::type batches_;
};

/// The statements outside ranges, which must outlive it.
template <class Executor, class... Statements>
class joint_part {
 public:
  struct placed {
    std::tuple<const Statements&...> statements;
    std::array<statement_place, sizeof...(Statements)> places;
  };

  // NOLINTNEXTLINE(modernize-pass-by-value): a move of it is a second copy
  joint_part(const Executor& executor, const placed& given) : executor_(executor), given_(given) {}

  index check(run_memory<Executor>& memory) const {
    index bytes = 0;
    for_each_program([&](const auto& source, const auto& layout) {
      memory.add(source.planned(), source.output_regions(), given_.places);
      bytes = static_cast<index>(layout.bytes);
    });
    return bytes;
  }

  void launch(void* workspace) const {
    for_each_program([&](const auto& source, const auto& layout) {
      execute_steps(executor_, source, layout.at(workspace));
    });
  }

  template <class F>
  void for_each_program(const F& f) const {
    const auto source = std::apply(make_program<Executor, Statements...>, given_.statements);
    f(source, prepare(executor_, source));
  }

  static int launches(int apart) { return apart; }

  [[nodiscard]] std::vector<std::string> notes(const auto& find) const {
    return std::apply(find, given_.statements);
  }

 private:
  Executor executor_;
  placed given_;
};

/// The parts of a run, as they are sorted out of its arguments.
template <class Executor, class Ranges = std::tuple<>, class... Others>
struct run_parts {
  Executor executor;
  Ranges ranges{};
  typename joint_part<Executor, Others...>::placed others{};
  index count = 0;

  template <statement_range Range>
  auto operator+(const Range& range) && {
    using part = range_part<Executor, element_of<Range>>;
    auto all = std::tuple_cat(std::move(ranges), std::tuple(part(executor, range, count + 1)));
    return run_parts<Executor, decltype(all), Others...>{executor, std::move(all), others,
                                                         count + std::ssize(std::span(range))};
  }

  template <class Statement>
  auto operator+(const Statement& next) && {
    run_parts<Executor, Ranges, Others..., Statement> more{
        executor,
        std::move(ranges),
        {std::tuple_cat(others.statements, std::tie(next)), {}},
        count + 1};
    std::ranges::copy(others.places, more.others.places.begin());
    more.others.places.back().number = more.count;
    return more;
  }

  template <class F>
  void for_each(const F& f) {
    if constexpr (sizeof...(Others) > 0) {
      joint_part<Executor, Others...> joint(executor, others);
      f(joint);
    }
    std::apply([&](auto&... range) { (f(range), ...); }, ranges);
  }

  /// Returns the bytes of workspace, which the parts use one after another.
  std::size_t check(run_memory<Executor>& memory) {
    index bytes = 0;
    memory.reserve(2 * static_cast<std::size_t>(count));
    for_each([&](auto& part) { bytes = greater(bytes, part.check(memory)); });
    memory.check_aliases();
    return static_cast<std::size_t>(bytes);
  }
};

template <class Executor, class... Arguments>
void run_ranges(const Executor& executor, const Arguments&... arguments) {
  auto parts = (run_parts<Executor>{executor} + ... + arguments);
  run_memory<Executor> memory;
  const std::size_t bytes = parts.check(memory);
  const scratch<Executor> workspace(executor, bytes);
  memory.check_reach(executor, workspace.data(), bytes);
  parts.for_each([&](auto& part) { part.launch(workspace.data()); });
}

}  // namespace heddle::detail
