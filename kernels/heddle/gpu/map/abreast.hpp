// Statements that share no points, but one launch. Their blocks take turns, each statement's in
// proportion to their number. So all go through an operand that they share at the same pace, and it
// comes from device memory once.
#pragma once

#include <array>
#include <heddle/gpu/batch.hpp>
#include <heddle/gpu/map/choose.hpp>
#include <heddle/gpu/staged/window/schedule.hpp>

namespace heddle::detail {

inline constexpr int abreast_threads = 128;
/// The blocks of the largest statement in one turn.
inline constexpr unsigned longest_turn = 256;

/// Whether a statement has one kernel, whose blocks are like the others'.
template <class Task>
constexpr bool may_run_abreast() {
  using schedule = pointwise_schedule<Task>;
  constexpr bool is_pointwise = !suits_window<Task>();
  if constexpr (is_pointwise && std::is_same_v<schedule, map_schedule<Task>>) {
    return !map_blocking<Task>::has_whole_form;
  } else if constexpr (is_pointwise && std::is_same_v<schedule, pixel_schedule<Task>>) {
    return pixel_blocking<Task>::threads == abreast_threads;
  } else {
    return false;
  }
}

template <class Task, bool = may_run_abreast<Task>()>
struct abreast_member {
  static constexpr bool exists = false;
  static constexpr unsigned blocks = 0;
};

template <class Task>
struct abreast_member<Task, true> {
  using kernel = typename pointwise_schedule<Task>::kernel;
  static_assert(kernel::most_threads == abreast_threads);
  static constexpr bool exists = true;

  unsigned blocks;
  unsigned first;  // of its blocks in each turn
  unsigned share;
  alignas(kernel) unsigned char bytes[sizeof(kernel)];  // a kernel has no default constructor
};

template <class... Tasks>
struct abreast_kernel {
  static constexpr int most_threads = abreast_threads;
  static constexpr int least_blocks = 1;

  divisor<> turn;
  tuple<abreast_member<Tasks>...> members;

  template <class Block>
  HEDDLE_DETAIL_DEVICE void operator()(const Block& block) const {
    run_all(block, turn.divide(block.index()), std::index_sequence_for<Tasks...>{});
  }

  /// Gives the members their shares, and returns the blocks of all turns.
  unsigned share_out() {
    unsigned most = 1;
    for_each_member(members, [&](const auto& member) { most = greater(most, member.blocks); });
    const unsigned turns = ceil_div(most, longest_turn);
    unsigned length = 0;
    for_each_ordinal<sizeof...(Tasks)>([&](auto i) { place(nth<i>(members), turns, length); });
    turn = divisor<>(length);
    return turns * length;
  }

 private:
  template <class Member>
  static void place([[maybe_unused]] Member& member, [[maybe_unused]] unsigned turns,
                    [[maybe_unused]] unsigned& length) {
    if constexpr (Member::exists) {
      member.first = length;
      member.share = ceil_div(member.blocks, turns);
      length += member.share;
    }
  }

  template <class Block, std::size_t... I>
  HEDDLE_DETAIL_DEVICE void run_all(const Block& block, division<unsigned> at,
                                    std::index_sequence<I...>) const {
    static_cast<void>((ran(nth<I>(members), block, at) || ...));
  }

  template <class Member, class Block>
  HEDDLE_DETAIL_DEVICE static bool ran([[maybe_unused]] const Member& member,
                                       [[maybe_unused]] const Block& block,
                                       [[maybe_unused]] division<unsigned> at) {
    if constexpr (Member::exists) {
      const unsigned own = at.remainder - member.first;
      if (own >= member.share) return false;
      if (const unsigned number = (at.quotient * member.share) + own; number < member.blocks)
        (*reinterpret_cast<const typename Member::kernel*>(member.bytes))(
            member_block<Block>{block, number});
      return true;
    } else {
      return false;
    }
  }
};

template <class Steps>
struct abreast_schedule;

template <std::size_t... I, class... Tasks>
struct abreast_schedule<members<std::index_sequence<I...>, Tasks...>> {
  using kernel = abreast_kernel<Tasks...>;
  static constexpr int count = sizeof...(Tasks);
  static constexpr bool possible = (int{may_run_abreast<Tasks>()} + ...) > 1 &&
                                   sizeof(kernel) <= most_joined_bytes;

  /// Whether it can stand in for this schedule of a step.
  template <int Step, class Schedule>
  static constexpr bool replaces =
      possible && may_run_abreast<nth_type<Step, tuple<Tasks...>>>() &&
      std::is_same_v<Schedule, pointwise_schedule<nth_type<Step, tuple<Tasks...>>>>;

  std::array<bool, count> takes{};

  [[nodiscard]] int taken() const { return (int{takes[I]} + ...); }

  void describe(const tuple<Tasks...>& steps, plan::step& step) const {
    for_each_taken(steps, [&](const auto& work, auto) { describe_pointwise(work, step); });
    if (taken() > 1) step.tile += text(", ", taken(), " abreast");
  }

  /// A statement with several grids has each in another launch.
  template <class Launch>
  void for_each_launch(const tuple<Tasks...>& steps, void*, index most_items,
                       const Launch& launch) const {
    kernel all{};
    std::size_t shared_bytes = 0;
    const auto flush = [&] {
      const unsigned blocks = all.share_out();
      launch(all, launch_shape{blocks, abreast_threads, shared_bytes});
      all = {};
    };
    const auto each = lesser<index>(most_items, INT32_MAX / (2 * count));
    for_each_taken(steps, [&](const auto& work, auto i) {
      launch_pointwise(work, each, [&](const auto& own, launch_shape shape) {
        auto& member = nth<i>(all.members);
        if (member.blocks != 0) flush();
        std::memcpy(member.bytes, &own, sizeof(member.bytes));
        member.blocks = shape.blocks;
        shared_bytes = greater(shared_bytes, shape.shared_bytes);
      });
    });
    flush();
  }

 private:
  template <class F>
  void for_each_taken(const tuple<Tasks...>& steps, const F& f) const {
    for_each_ordinal<count>([&]<int Step>(ordinal<Step> i) {
      if constexpr (may_run_abreast<nth_type<Step, tuple<Tasks...>>>()) {
        if (takes[Step]) f(nth<Step>(steps), i);
      }
    });
  }
};

}  // namespace heddle::detail
