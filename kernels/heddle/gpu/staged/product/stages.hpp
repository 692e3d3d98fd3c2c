// An extreme over several axes of all pairs, such as the best of all scores, has too few outputs to
// be taken in slabs. So its last axis is folded first, and then the others.
#pragma once

#include <heddle/geometry/anchor.hpp>
#include <heddle/gpu/staged/product/slabs.hpp>

namespace heddle::detail {

template <class Task>
constexpr bool suits_pair_stages() {
  if constexpr (pair_sum_search::count<typename Task::tree_type>() == 1 &&
                has_anchor<typename Task::tree_type>) {
    using fold = anchor_type<Task>;
    if constexpr (keeps_coordinates<fold> && pair_sum_search::count<fold>() == 1)
      return fold::policy_type::summed::rank > 1 && is_closed<fold>();
  }
  return false;
}

/// It stands in for `pair_slabs`, with the first stage's results as its slab.
template <class Task, class Choose>
class pair_stages {
  using fold = anchor_type<Task>;
  using operation = typename fold::policy_type::operation;
  using summed = typename fold::policy_type::summed;
  using total = total_type<fold>;

  static auto first_stage(const Task& work) {
    return reduction_node<total, operation, axis<last_letter<summed>>>(
        nth<0>(anchor_of(work).children));
  }

 public:
  pair_stages(const Task& work, const Choose& choose) : work_(work), choose_(choose) {}

  [[nodiscard]] bool is_wanted() const {
    const auto& sum = pair_sum_search::found<0>(work_.tree);
    return !is_empty(nth<0>(anchor_of(work_).children).shape) &&
           repays_pair_stages(element_count("run", sum.policy.extents),
                              at<last_letter<summed>>(anchor_of(work_).policy.extents),
                              volume(first_stage(work_).shape));
  }

  [[nodiscard]] index slab_bytes() const {
    return whole_units(byte_count<total>("run", first_stage(work_).shape));
  }

  template <class F>
  void for_each_task(void* memory, const F& f) const {
    const auto first = first_stage(work_);
    const auto found = packed_view("run", static_cast<total*>(memory), first.shape);
    choose_(make_task(found, first), f);
    choose_(with_anchor(work_, reduction_node<typename fold::operand_type, operation, summed>(
                                   memory_node(found))),
            f);
  }

 private:
  const Task& work_;
  const Choose& choose_;
};

}  // namespace heddle::detail
