// The launches of a dense convolution on tensor cores: the packing of the filter and of the image
// where they need it, the product, and the combining of its splits.
#pragma once

#include <algorithm>
#include <heddle/geometry/anchor.hpp>
#include <heddle/gpu/gemm/conv_job.hpp>
#include <heddle/gpu/staged/reduce/schedule.hpp>
#include <heddle/graph/workspace.hpp>
#include <limits>

namespace heddle::detail {

/// The phases that become columns of one product. Those of a dilated filter read other pixels.
constexpr index merged_phases(index phases, bool dilated, index channels) {
  return !dilated &&
                 phases * next_multiple<index>(channels, stored_channels) <= most_tile_columns / 2
             ? phases
             : 1;
}

template <class Task>
class conv_gemm {
  using anchor = anchor_type<Task>;
  using policy = typename anchor::policy_type;
  using sliding = typename policy::touched;
  using pixels = without<typename anchor::names, axis<'c'>>;
  using epilogue_type = decltype(epilogue_of(std::declval<Task>()));
  using format = format_of<anchor, false>;
  using image_type = child_type<anchor, 0>;
  using job = conv_job<format, anchor, pixels, epilogue_type>;
  using panels_type = typename job::panels_type;
  using all_terms = decltype(panels_type::terms);

 public:
  explicit conv_gemm(const Task& work)
      : anchor_(&anchor_of(work)),
        epilogue_(epilogue_of(work)),
        bundle_(bundle_of<format>(anchor_->policy.how, nth<1>(anchor_->children).shape)),
        groups_(at<'g'>(anchor_->policy.how.groups) / bundle_),
        form_(best_form()),
        image_(nth<0>(anchor_->children), groups_, form_.terms.units, form_.terms.fold),
        panels_(plan_panels()) {}

  [[nodiscard]] std::string tile() const {
    return text(form_.rows, "x", form_.columns,
                form_.stack.count > 1 ? text(" of ", form_.stack.count, " rows") : "",
                form_.order.uses > 1 ? " in strips" : "");
  }

  /// It does not depend on addresses, so it has room for a filter that turns out misaligned.
  [[nodiscard]] index scratch_bytes(index) const {
    return checked_sum("run", packed_bytes(),
                       splits() > 1 ? byte_count<float>("run", partials_at(nullptr).shape) : 0);
  }

  template <class Launch>
  void for_each_launch(void* scratch, const matrix_hardware& hardware, index most_items,
                       const Launch& launch) const {
    if (is_empty(epilogue_.out.shape)) return;
    panels_type panels = panels_;
    panels.packed = static_cast<unsigned char*>(scratch);
    const filter_in_place<sliding> filter = unpacked_filter();
    panels.order.copies_stages = filter.data != 0;
    if (filter.data == 0) {
      using packer = filter_packer<format, child_type<anchor, 1>, panels_type>;
      launch_items(packer{nth<1>(anchor_->children), panels, {}}, packer::box_for(groups_, panels),
                   most_items, launch);
    }
    const auto partials = partials_at(bytes_on(scratch, packed_bytes()));
    const auto image = image_.prepare(bytes_on(scratch, filter_bytes()), most_items, launch);
    const auto [firsts, counts] = row_box(form_.stack.count);
    const index most_rows = lesser(most_items, most_extent / 2);
    for_each_grid<int>(counts, most_rows, [&, &firsts = firsts](auto rows) {
      for (int i = 0; i < pixels::rank; ++i) rows.origin[i] += static_cast<int>(firsts.values[i]);
      divisor<>& run = rows.extents[pixels::rank - 1];
      rows.count += rows.count / static_cast<int>(run.value) * panels.order.halo();
      run = divisor<>(index{run.value} + panels.order.halo());
      const int step = panels.order.tile_step(form_.rows, run.value);
      const job part{image,
                     panels,
                     filter,
                     epilogue_,
                     partials,
                     job::plain_for(*anchor_),
                     panels.columns,
                     step,
                     form_.share,
                     form_.rows < tile_rows,
                     stores_whole(),
                     rows,
                     {}};
      const int row_tiles = ceil_div(rows.count - panels.order.halo(), step);
      launch_tiles(part, panels.order,
                   plain_box<4>{{groups_, row_tiles, panels.count[0] * splits(), panels.count[1]}},
                   hardware, most_items, launch);
    });
    if (splits() > 1) sum_partials(epilogue_, partials, most_items, launch);
  }

 private:
  struct form {
    forward_terms<sliding> terms;
    output_stack stack;
    step_order order;
    int rows = 0;
    int columns = 0;
    int share = 0;  // the steps of one split
    double cycles = 0;
  };

  [[nodiscard]] index splits() const {
    return ceil_div(greater(panels_.most_steps, 1), form_.share);
  }

  [[nodiscard]] typename job::partials_type partials_at(void* memory) const {
    return packed_view("run", static_cast<float*>(memory),
                       tabulate(typename job::partial_names{}, [&]<char A>(axis<A>) {
                         return A == split_axis ? splits() : index(epilogue_.template count<A>());
                       }));
  }

  [[nodiscard]] filter_in_place<sliding> unpacked_filter() const {
    if constexpr (job::may_read_in_place) {
      if (bundle_ == 1 && form_.stack.count == 1 &&
          form_.terms.units.channels.value % format::lanes == 0 &&
          !repays_packed_filter(form_.cycles, form_.rows, form_.share / form_.order.uses))
        return filter_in_place<sliding>::template of<typename format::native>(
            nth<1>(anchor_->children));
    }
    return {};
  }

  [[nodiscard]] forward_terms<sliding> terms_folded_along(int line) const {
    const anchor& n = *anchor_;
    const index channels = bundle_ * at<'c'>(nth<1>(n.children).shape);
    forward_terms<sliding> terms(n.policy.how.window, n.shape, nth<0>(n.children).shape, channels,
                                 format::lanes, line);
    if constexpr (policy::transposed) {
      terms.all = backward_lines(n.policy);
      terms.units = channel_units(channels, format::lanes);
      terms.fold = {};
    }
    return terms;
  }

  /// The first row and their number, along each axis. A transposed row has a pixel in each phase.
  /// Stacks of several outputs are numbered from 0.
  [[nodiscard]] auto row_box(int stacked = 1) const {
    const auto& window = anchor_->policy.how.window;
    const auto row = [&]<char A>(axis<A>, index output) {
      return policy::transposed ? (output + at_or<A>(window.before, 0)) / at_or<A>(window.stride, 1)
                                : output;
    };
    auto firsts = tabulate(
        pixels{}, [&]<char A>(axis<A> a) { return index(row(a, epilogue_.template first<A>())); });
    auto counts = tabulate(pixels{}, [&]<char A>(axis<A> a) {
      return row(a, epilogue_.template end<A, index>() - 1) + 1 - at<A>(firsts);
    });
    if (constexpr int place = position<pixels, all_terms::stacked_axis>; stacked > 1) {
      firsts.values[place] = 0;
      counts.values[place] = ceil_div(counts.values[place], stacked);
    }
    return std::pair{firsts, counts};
  }

  [[nodiscard]] numbered_box<sliding::rank> phases() const {
    return policy::transposed ? box_of(anchor_->policy.how.window.stride)
                              : numbered_box<sliding::rank>{};
  }
  [[nodiscard]] index channels() const { return at<'c'>(anchor_->shape) / groups_; }
  [[nodiscard]] index padded() const { return next_multiple<index>(channels(), stored_channels); }
  [[nodiscard]] index merged() const {
    const bool dilated = std::ranges::max(anchor_->policy.how.window.dilation.values) > 1;
    return merged_phases(phases().count, dilated, channels());
  }

  [[nodiscard]] bool stores_whole() const {
    return has_aligned_runs<'c'>(epilogue_) && merged() == 1 && splits() == 1 &&
           channels() % job::column_unit == 0 &&
           epilogue_.template count<'c'>() == groups_ * channels();
  }

  [[nodiscard]] panels_type plan_panels() const {
    const auto side_by_side = static_cast<int>(merged() * form_.stack.count);
    panels_type panels{{anchor_->policy, form_.terms.all, phases(), side_by_side, form_.stack},
                       form_.terms.units,
                       form_.order,
                       bundle_ > 1,
                       static_cast<int>(channels()),
                       divisor<>(padded()),
                       form_.order.steps(form_.terms.all, form_.terms.units.count),
                       form_.columns,
                       {static_cast<int>(phases().count / merged()),
                        static_cast<int>(ceil_div<index>(padded() * side_by_side, form_.columns))},
                       nullptr,
                       {}};
    const term_lines<sliding> loaded = form_.order.of_strips(form_.terms.all);
    for (int i = 0; i <= line_units; ++i)
      panels.first_places[i] = term_place<sliding>::at(i, loaded, form_.terms.units.count);
    return panels;
  }

  [[nodiscard]] form best_form() const {
    constexpr int last = sliding::rank - 1;
    const form plain = best_stack(terms_folded_along(last), false);
    // The last of the folded taps has a unit of its own kind, so they cannot share a strip.
    const forward_terms<sliding> terms = terms_folded_along(greater(last - 1, 0));
    const term_line& line = terms.all.lines[last];
    const index halo = index{line.count - 1} * greater(line.gap, -line.gap);
    const bool shares = last_letter<sliding> == last_letter<pixels> && line.step == 1 && halo > 0 &&
                        halo <= lesser<index>(most_strip_halo, row_run()) &&
                        (terms.units.folded == 1 || last > 0) &&
                        (phases().extents[last].value == 1 || merged() > 1);
    return shares ? std::ranges::min({plain, best_stack(terms, true)}, {}, &form::cycles) : plain;
  }

  [[nodiscard]] index row_run() const { return row_box().second.values[pixels::rank - 1]; }

  [[nodiscard]] form best_stack(const forward_terms<sliding>& terms, bool shared) const {
    form best = best_tile(terms, {}, shared);
    const term_line& line = terms.all.lines[all_terms::stacked_line];
    if (!job::may_stack || channels() > most_stacked_channels || phases().count > 1 ||
        terms.units.folded > 1 || line.step >= line.count || greater(line.gap, -line.gap) != 1)
      return best;
    const auto first = static_cast<int>(at<all_terms::stacked_axis>(row_box().first));
    for (const int count : stack_heights) {
      if (count * padded() > most_tile_columns) break;
      // Whole runs are stored with no test for the last rows.
      if (channels() == job::column_unit &&
          epilogue_.template count<all_terms::stacked_axis>() % count != 0)
        continue;
      forward_terms<sliding> taller = terms;
      const auto stack =
          output_stack::along(taller.all.lines[all_terms::stacked_line], count, first);
      best = std::ranges::min({best, best_tile(taller, stack, shared)}, {}, &form::cycles);
    }
    return best;
  }

  [[nodiscard]] form best_tile(const forward_terms<sliding>& terms, const output_stack& stack,
                               bool shared) const {
    const auto order = step_order::of(terms.all, terms.units.count, shared);
    const int steps = order.steps(terms.all, terms.units.count);
    // An output that is worked out again has its whole sum.
    const bool may_split = phases().count == 1 && bundle_ == 1 && stack.count == 1;
    const index stored = element_count("run", row_box(stack.count).second);
    const auto run = greater<index>(row_run(), 1);
    const index all_rows = stored + (stored / run * order.halo());
    form best{terms, stack, order, 0, 0, 0, std::numeric_limits<double>::max()};
    for (const gemm_config tile : gemm_configs) {
      const index tiles =
          groups_ * (phases().count / merged()) *
          ceil_div<index>(all_rows, order.tile_step(tile.rows, run + order.halo())) *
          ceil_div<index>(padded() * merged() * stack.count, tile.columns);
      const auto most = may_split ? planned_multiprocessors / greater<index>(tiles, 1) : 1;
      for (const index wanted : {index{1}, most / 2, most}) {
        const int share = next_multiple(
            ceil_div(greater(steps, 1), static_cast<int>(greater<index>(wanted, 1))), order.uses);
        const index all_steps = index{share} * format::products;
        if (tile.columns > job::rounding::most_columns(tile.rows, all_steps)) continue;
        const index parts = ceil_div(greater(steps, 1), share);
        const double cycles = gemm_cycles(tile, tiles * parts, all_steps, order.uses, order.width) +
                              combining_cycles(static_cast<double>(stored) *
                                                   static_cast<double>(groups_ * channels()),
                                               parts, job::in_planes);
        if (cycles < best.cycles)
          best = {terms, stack, order, tile.rows, tile.columns, share, cycles};
        if (most < 2) break;
      }
    }
    return best;
  }

  [[nodiscard]] index filter_bytes() const {
    return checked_product("run", groups_, panels_.offset(1, 0, 0, format::pieces));
  }

  [[nodiscard]] index packed_bytes() const {
    return checked_sum("run", filter_bytes(), image_.scratch_bytes());
  }

  const anchor* anchor_;
  epilogue_type epilogue_;
  index bundle_;
  index groups_;  // each of which is a bundle of the filter's own
  form form_;
  image_plan<format, image_type, pixels, sliding> image_;

  panels_type panels_;
};

}  // namespace heddle::detail
