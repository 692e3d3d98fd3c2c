// The cpu schedule for a reduction. Floating terms are added in `double`, so that long sums stay
// accurate in any order. Where outputs are few, their terms are taken in pieces, one for each core.
#pragma once

#include <heddle/cpu/parallel.hpp>
#include <heddle/geometry/reduce.hpp>
#include <heddle/plan/report.hpp>
#include <vector>

namespace heddle::detail {

template <class Task>
struct host_reduce : reduce_axes<anchor_type<Task>> {
  using roles = reduce_axes<anchor_type<Task>>;
  using typename roles::kept, typename roles::summed, typename roles::operation;
  using wide = std::conditional_t<floating<typename roles::total>, double, typename roles::total>;
  using totals = pack<wide, host_lanes>;

  /// Enough pieces for any number of cores. It is fixed, so that results do not depend on that.
  static constexpr index wanted_pieces = 128;

  static void describe(const Task&, plan::step& step) {
    step.schedule = "reduce";
    step.tile = text(roles::sums_lanes ? 1 : host_lanes);
  }

  static void execute(const Task& work, void*) {
    const auto& anchor = anchor_of(work);
    const auto end = epilogue_of(work);
    auto terms = roles::terms_of(anchor, INT64_MAX);
    auto outputs = roles::outputs_of(end);
    const index width = roles::pack_inner(terms, outputs, host_lanes);
    const index count = element_count("run", terms);
    const index output_count = element_count("run", outputs);
    const auto pieces = bounded<index>(count / (batch_elements / host_lanes), 1,
                                       ceil_div(wanted_pieces, output_count));
    const index share = ceil_div(count, pieces);

    const auto total_of = [&](const auto& item, index piece) {
      const index first = lesser(piece * share, count);
      return add_terms(anchor, roles::template output_point<host_lanes>(end, item, kept{}), item,
                       width, terms, first, lesser(share, count - first));
    };
    if (pieces == 1) {
      return for_each_in_parallel(
          outputs, lesser(count, batch_elements) * host_lanes,
          [&](const auto& item) { store(end, item, width, total_of(item, 0)); });
    }
    std::vector<totals> parts(static_cast<std::size_t>(output_count * pieces));
    for_each_in_parallel(
        make_dims<axis<'p'>>(output_count * pieces), batch_elements, [&](const auto& here) {
          const index number = here.values[0];
          for_each_point(outputs, number / pieces, 1, [&](const auto& item) {
            parts[static_cast<std::size_t>(number)] = total_of(item, number % pieces);
          });
        });
    auto part = parts.begin();
    for_each_point(outputs, 0, output_count, [&](const auto& item) {
      totals total = *part++;
      for (index i = 1; i < pieces; ++i) total = lanewise(operation{}, total, *part++);
      store(end, item, width, total);
    });
  }

  template <class Output, class Item, class Terms>
  [[gnu::flatten]] static totals add_terms(const anchor_type<Task>& anchor, const Output& output,
                                           const Item& item, index width, const Terms& terms,
                                           index first, index count) {
    totals total = neutral_lanes<operation, wide, host_lanes>();
    const auto base = with(output, put<style_key>(host_access{}));
    for_each_point(terms, first, count, [&](const auto& term) {
      const auto p = roles::template term_point<host_lanes>(base, term, summed{});
      const auto live = roles::template live_lanes<host_lanes>(item, term, width);
      total = lanewise(operation{}, total, convert_lanes<wide>(roles::terms_at(anchor, p, live)));
    });
    return total;
  }

  template <class Epilogue, class Item>
  static void store(const Epilogue& end, const Item& item, index width, const totals& total) {
    const auto p = roles::template output_point<host_lanes>(end, item, kept{});
    end.store(with(p, put<style_key>(host_access{})),
              roles::template live_outputs<host_lanes>(item, width),
              roles::results(roles::settled(total)));
  }
};

}  // namespace heddle::detail
