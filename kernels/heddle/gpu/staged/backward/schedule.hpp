// The backward schedule: one launch for the gradients of a filter's image, weights and bias, and a
// small one to combine the partial sums of each of the last two. Types cannot show that the steps
// have the same upstream gradient, so each that turns out to have another gets its own launch.
#pragma once

#include <heddle/gpu/staged/backward/parts.hpp>
#include <heddle/gpu/staged/reduce/schedule.hpp>
#include <heddle/gpu/tile/partials.hpp>
#include <heddle/graph/workspace.hpp>
#include <heddle/plan/joint.hpp>

namespace heddle::detail {

/// The strips and the teams for an upstream gradient of some extents.
template <class Axes>
class backward_layout {
 public:
  template <class Shape>
  backward_layout(const Shape& shape, index more_rows, index more_columns)
      : all_rows(static_cast<int>(at_or<Axes::row>(shape, 1) + more_rows)),
        strips_(tabulate(typename Axes::walked{},
                         [&]<char A>(axis<A>) {
                           if (A == Axes::column)
                             return ceil_div<index>(at<A>(shape) + more_columns, Axes::width);
                           return A == Axes::row ? 1 : index(at<A>(shape));
                         })),
        teams_(tabulate(typename Axes::teams{},
                        [&]<char A>(axis<A>) { return index(at_or<A>(shape, 1)); })) {
    height = backward_height(all_rows, volume(strips_) * volume(teams_), Axes::rows, Axes::width);
    if constexpr (Axes::row != no_axis)
      strips_.values[position<typename Axes::walked, Axes::row>] = ceil_div(all_rows, height);
  }

  /// `f(strips, shares, teams)` for each grid of strips. The extents of `teams` start with its
  /// splits.
  template <class F>
  void for_each_part(index most_items, const F& f) const {
    if (is_empty(strips_) || is_empty(teams_)) return;
    for_each_grid<int>(strips_, lesser(most_items, most_extent), [&](const auto& strips) {
      const backward_teams shares =
          choose_backward_teams(element_count("run", teams_), at_or<Axes::inner>(teams_, 1),
                                strips.count, height * Axes::width);
      auto teams = teams_;
      teams.values[0] = ceil_div(strips.count, shares.share);
      f(strips, shares, teams);
    });
  }

  /// The partial sums of a gradient with these extents.
  template <class Shape>
  [[nodiscard]] auto sums_at(const Shape& shape, void* memory, index most_items) const {
    index splits = 0;
    for_each_part(most_items, [&](const auto&, backward_teams, const auto& teams) {
      splits += teams.values[0];
    });
    using names =
        joined<axis<split_axis>, common<tap_axes, typename Shape::names>, typename Axes::kept>;
    return partials_in<float, names>(memory, splits, shape);
  }

  int all_rows;
  int height = 1;

 private:
  template <class Names>
  using extents = decltype(uniform_dims<Names>(index{0}));

  extents<typename Axes::walked> strips_;
  extents<typename Axes::teams> teams_;
};

template <class Joint>
class backward_launches {
  using steps_type = typename Joint::joined_types;
  using parts = backward_parts<steps_type>;
  using roles = typename parts::axes_type;

 public:
  backward_launches(const Joint& work, void* scratch, index most_items)
      : steps_(&work.steps), scratch_(scratch), most_items_(most_items) {}

  [[nodiscard]] index scratch_bytes() const {
    return checked_sum("run", bytes_of<backward_role::filter>(), bytes_of<backward_role::bias>());
  }

  [[nodiscard]] std::string tile() const {
    return text(layout_of(nth<0>(*steps_)).height, "x", roles::width);
  }

  template <class Launch>
  void for_each_launch(const Launch& launch) const {
    backward_duties done;
    for_each_member(*steps_, [&]<class Task>(const Task& step) {
      if (!duty<Task>(done)) sweep(step, done, launch);
    });
    combine<backward_role::filter>(launch);
    combine<backward_role::bias>(launch);
  }

 private:
  template <class Task>
  static bool& duty(backward_duties& duties) {
    if (role_of_step<Task> == backward_role::image) return duties.image;
    return role_of_step<Task> == backward_role::filter ? duties.filter : duties.bias;
  }

  template <class Task>
  [[nodiscard]] backward_layout<roles> layout_of(const Task& step) const {
    return {upstream_of(step).shape, parts::template growth<roles::row>(*steps_),
            parts::template growth<roles::column>(*steps_)};
  }

  /// A gradient's partial sums. In scratch memory the bias's come before the filter's.
  template <backward_role Role>
  [[nodiscard]] auto sums_of() const {
    if constexpr (parts::template has_step<Role>) {
      const auto& step = parts::template step<Role>(*steps_);
      index offset = 0;
      if constexpr (Role == backward_role::filter) offset = bytes_of<backward_role::bias>();
      return layout_of(step).sums_at(anchor_of(step).shape, bytes_on(scratch_, offset),
                                     most_items_);
    } else {
      return absent{};
    }
  }

  template <backward_role Role>
  [[nodiscard]] index bytes_of() const {
    if constexpr (parts::template has_step<Role>)
      return whole_units(byte_count<float>("run", sums_of<Role>().shape));
    return 0;
  }

  /// Launches a step, and all that have its upstream gradient.
  template <class Task, class Launch>
  void sweep(const Task& step, backward_duties& done, const Launch& launch) const {
    const auto upstream = with_staged_filter(upstream_of(step));
    backward_duties duties;
    duty<Task>(duties) = true;
    for_each_member(*steps_, [&]<class Other>(const Other& other) {
      if (are_same_trees(upstream, with_staged_filter(upstream_of(other))))
        duty<Other>(duties) = duty<Other>(done) = true;
    });
    const backward_layout<roles> layout = layout_of(step);
    backward_kernel<roles, parts::refilters, decltype(parts::image(*steps_)),
                    decltype(parts::filter(*steps_)), std::remove_const_t<decltype(upstream)>,
                    decltype(parts::end(*steps_)), decltype(sums_of<backward_role::filter>()),
                    decltype(sums_of<backward_role::bias>())>
        kernel{parts::image(*steps_),
               parts::filter(*steps_),
               upstream,
               parts::end(*steps_),
               sums_of<backward_role::filter>(),
               sums_of<backward_role::bias>(),
               duties,
               layout.height,
               layout.all_rows,
               0,
               {},
               {},
               {}};
    layout.for_each_part(most_items_, [&](const auto& strips, backward_teams shares,
                                          const auto& teams) {
      kernel.strips = strips;
      kernel.shares = shares;
      for_each_grid<int>(teams, most_items_, [&](const auto& part) {
        kernel.teams = part;
        launch(kernel, launch_shape{static_cast<unsigned>(ceil_div(
                                        part.count, backward_threads >> shares.layout.team_bits)),
                                    backward_threads,
                                    shares.layout.shared_values(backward_threads) *
                                        sizeof(typename decltype(kernel)::sums)});
      });
      kernel.first_split += static_cast<int>(teams.values[0]);
    });
  }

  template <backward_role Role, class Launch>
  void combine([[maybe_unused]] const Launch& launch) const {
    if constexpr (parts::template has_step<Role>) {
      const auto& step = parts::template step<Role>(*steps_);
      if (is_empty(step.out.shape)) return;
      combine_partials<anchor_type<std::remove_cvref_t<decltype(step)>>>(
          epilogue_of(step), sums_of<Role>(), most_items_, launch);
    }
  }

  const steps_type* steps_;
  void* scratch_;
  index most_items_;
};

template <class Joint>
struct backward_schedule {
  static index scratch_bytes(const Joint& work, index most_items) {
    return backward_launches(work, nullptr, most_items).scratch_bytes();
  }

  static void describe(const Joint& work, plan::step& step) {
    using parts = backward_parts<typename Joint::joined_types>;
    step.schedule = "backward";
    step.tile = backward_launches(work, nullptr, INT32_MAX).tile();
    step.unrolled = constant_size(parts::filtering(work.steps).policy.how.window.taps);
  }

  template <class Launch>
  static void for_each_launch(const Joint& work, void* scratch, index most_items,
                              const Launch& launch) {
    backward_launches(work, scratch, most_items).for_each_launch(launch);
  }
};

}  // namespace heddle::detail
