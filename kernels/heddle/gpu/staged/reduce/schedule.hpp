// The reduce schedule: sizes the teams, and where outputs are few splits the terms among blocks and
// combines their results in a second launch.
#pragma once

#include <heddle/gpu/staged/reduce/kernel.hpp>
#include <heddle/gpu/tile/whole.hpp>
#include <heddle/plan/report.hpp>

namespace heddle::detail {

template <class Anchor, class Along = axis<split_axis>, class Epilogue, class Partials,
          class Launch>
void combine_partials(const Epilogue& end, const Partials& partials, index most_items,
                      const Launch& launch);

/// The launches of one reduction.
template <class Epilogue, class Anchor, bool MaySplit>
class reduce_launches {
  using layout = reduce_layout<Epilogue, Anchor>;
  using roles = typename layout::roles;
  using total = typename roles::total;
  using plain_kernel = reduce_kernel<Epilogue, Anchor, std::nullptr_t>;
  static constexpr int threads = plain_kernel::most_threads;

 public:
  reduce_launches(const Epilogue& end, const Anchor& anchor, index most_items)
      : end_(end),
        anchor_(anchor),
        most_items_(most_items),
        terms_(roles::terms_of(anchor, most_extent)),
        outputs_(items_of(end)),
        width_(roles::pack_inner(terms_, outputs_, plain_kernel::lanes)),
        config_(choose_reduce({lesser(element_count("run", terms_), most_term_items()),
                               lesser(element_count("run", outputs_), most_items),
                               roles::sums_lanes, MaySplit, layout::planes})) {
    if (!MaySplit) return;
    for_each_term_grid(terms_, most_term_items(),
                       [&](const auto&) { partial_count_ += config_.splits; });
  }

  [[nodiscard]] int tile() const {
    return (threads >> config_.team_bits) * (roles::sums_lanes ? 1 : plain_kernel::lanes);
  }

  [[nodiscard]] index scratch_bytes() const {
    return partial_count_ > 1 ? byte_count<total>("run", partial_shape()) : 0;
  }

  template <class Launch>
  void for_each_launch([[maybe_unused]] void* scratch, const Launch& launch) const {
    if constexpr (MaySplit) {
      const auto partials = packed_view("run", static_cast<total*>(scratch), partial_shape());
      launch_terms(partials, launch);
      if (partial_count_ <= 1) return;
      Epilogue shifted_end = end_;  // the partial results start at the first output
      shifted_end.offsets = {};
      combine_partials<Anchor>(shifted_end, partials, most_items_, launch);
    } else {
      launch_terms(nullptr, launch);
    }
  }

 private:
  static auto items_of(const Epilogue& end) {
    auto items = roles::outputs_of(end);
    if constexpr (layout::planes > 1)
      items.values[position<typename roles::kept, layout::plane>] = 1;
    return items;
  }

  [[nodiscard]] bool is_whole() const {
    constexpr int lanes = plain_kernel::lanes;
    if constexpr (plain_kernel::has_whole_form) {
      return width_ % lanes == 0 && end_.template first<roles::inner>() % lanes == 0 &&
             has_aligned_packs<roles::inner>(nth<0>(anchor_.children), terms_, lanes);
    }
    return false;
  }

  /// Partial results are always few enough for one grid.
  [[nodiscard]] index most_term_items() const { return MaySplit ? most_items_ : INT32_MAX; }

  [[nodiscard]] auto partial_shape() const {
    const auto counts =
        tabulate(typename roles::kept{}, [&]<char A>(axis<A>) { return end_.template count<A>(); });
    using names = replaced<typename roles::kept, no_axis, axis<split_axis>>;
    return arrange<names>(make_dims<axis<split_axis>>(partial_count_), counts);
  }

  template <class Partials, class Launch>
  void launch_terms(const Partials& partials, const Launch& launch) const {
    using kernel = reduce_kernel<Epilogue, Anchor, Partials>;
    index first_split = partial_count_ > 1 ? 0 : -1;
    for_each_term_grid(terms_, most_term_items(), [&](const auto& terms) {
      for_each_grid<int>(
          outputs_, greater<index>(most_items_ / config_.splits, 1), [&](const auto& outputs) {
            const int blocks = ceil_div(outputs.count, threads >> config_.team_bits);
            const int column_bits =
                std::countr_zero(static_cast<unsigned>(threads >> config_.team_bits));
            const reduce_shares shares{
                {column_bits, config_.team_bits},
                static_cast<int>(ceil_div<index>(terms.count, config_.splits)),
                divisor<>(blocks)};
            launch(kernel{end_, anchor_, outputs, terms, shares, static_cast<int>(width_),
                          is_whole(), static_cast<int>(first_split), partials},
                   launch_shape{static_cast<unsigned>(blocks * config_.splits), threads,
                                threads * sizeof(typename kernel::totals)});
          });
      first_split += config_.splits;
    });
  }

  Epilogue end_;
  Anchor anchor_;
  index most_items_;
  decltype(roles::terms_of(std::declval<Anchor>(), 0)) terms_;
  decltype(roles::outputs_of(std::declval<Epilogue>())) outputs_;
  index width_;
  reduce_config config_;  // its splits are those of each grid of terms
  index partial_count_ = 0;
};

/// Combines the partial results of `Anchor` along some axes, and applies its epilogue.
template <class Anchor, class Along, class Epilogue, class Partials, class Launch>
void combine_partials(const Epilogue& end, const Partials& partials, index most_items,
                      const Launch& launch) {
  auto combined =
      reduction_node<typename Anchor::operand_type, typename Anchor::policy_type::operation, Along>(
          memory_node(partials));
  reduce_launches<Epilogue, decltype(combined), false>(end, combined, most_items)
      .for_each_launch(nullptr, launch);
}

/// The same for the parts of a filter's sums. These cover only the outputs that `end` wants, and so
/// start at its first.
template <class Epilogue, class Partials, class Launch>
void sum_partials(Epilogue end, const Partials& partials, index most_items, const Launch& launch) {
  end.offsets = {};
  combine_partials<decltype(sum_node<axis<split_axis>>(memory_node(partials)))>(end, partials,
                                                                                most_items, launch);
}

template <class Task>
struct reduce_schedule {
  using index_type = int;

  static auto launches(const Task& work, index most_items) {
    return reduce_launches<decltype(epilogue_of(work)), anchor_type<Task>, true>(
        epilogue_of(work), anchor_of(work), most_items);
  }

  static index scratch_bytes(const Task& work, index most_items) {
    return launches(work, most_items).scratch_bytes();
  }

  static void describe(const Task& work, plan::step& step) {
    step.schedule = "reduce";
    step.tile = text(launches(work, INT32_MAX).tile());
  }

  template <class Launch>
  static void for_each_launch(const Task& work, void* scratch, index most_items,
                              const Launch& launch) {
    launches(work, most_items).for_each_launch(scratch, launch);
  }
};

}  // namespace heddle::detail
