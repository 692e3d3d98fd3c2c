// The launches of a row program over one domain.
#pragma once

#include <heddle/gpu/staged/rows/kernel.hpp>
#include <heddle/gpu/tile/whole.hpp>
#include <numeric>

namespace heddle::detail {

template <class Program>
class row_launches {
  using kernel = row_kernel<Program, false>;
  using domain = typename Program::domain;
  using kept = typename Program::kept;
  using folded = typename Program::folded;
  static constexpr char inner = Program::inner;
  static constexpr int lanes = Program::lanes;
  static constexpr row_passes passes = Program::passes;

  template <class Axes>
  using box = decltype(uniform_dims<Axes>(index{0}));

 public:
  using extents = box<domain>;

  row_launches(const Program& program, const extents& whole, index most_items)
      : rows_(tabulate(kept{}, [&]<char A>(axis<A>) { return index(at_or<A>(whole, 1)); })),
        terms_(arrange<folded>(whole)),
        most_items_(most_items),
        most_terms_(Program::segmented ? most_extent : most_items) {
    if constexpr (Program::along_row) {
      count_packs(program, terms_);
    } else {
      count_packs(program, rows_);
    }
    if (const index packs = element_count("run", terms_);
        Program::segmented && packs > most_terms_) {
      fail("run", "a row has ", packs, " packs of ", lanes,
           " elements, but beside a reduction over other axes the most is ", most_terms_,
           "; give that reduction a run of its own");
    }
    shape_.segment = static_cast<int>(greater<index>(segment_packs(), 1));
    config_ = row_tuner(problem()).choose();
    shape_.teams = config_.teams;
    shape_.thread_bits = config_.thread_bits;
  }

  [[nodiscard]] const row_config& config() const { return config_; }

  /// Whether one team has all of a row, so that one launch can make all passes.
  [[nodiscard]] bool keeps_rows_whole() const {
    return config_.last_splits == 1 && element_count("run", terms_) <= most_terms_;
  }

  /// The partial results that a fold along the rows, or one across them, leaves for each output.
  [[nodiscard]] index part_count(bool across) const {
    index count = 0;
    if (across && Program::segmented) {
      const index share = ceil_div(element_count("run", terms_), config_.last_splits);
      if (share > 0) count = ceil_div<index>(shape_.segment, share) + int{config_.last_splits > 1};
    } else if (across) {
      for_each_row_grid(true, [&](const auto& rows) { count += row_blocks(rows, true); });
    } else {
      for_each_term_grid(terms_, most_terms_, [&](const auto&) { count += config_.splits; });
    }
    return count;
  }

  /// Whether the kernel for whole packs can serve all steps.
  [[nodiscard]] bool has_whole_packs(const Program& program) const {
    bool whole = shape_.width == lanes * at<inner>(arrange<domain>(rows_, terms_)) &&
                 element_count("run", terms_) <= most_terms_ &&
                 (Program::held.packs == 0 || problem().held.packs != 0);
    const auto check = [&](const auto& tree) {
      whole = whole && has_aligned_packs<inner>(tree, arrange<domain>(rows_, terms_), lanes);
    };
    for_each_member(program.sources, [&]<class Source>([[maybe_unused]] const Source& source) {
      if constexpr (in_memory<Source>) check(source);
    });
    for_each_member(program.steps, [&]<class Step>(const Step& step) {
      if (Step::role != row_role::row && is_pointwise<typename Step::tree_type>) check(step.tree);
      if (Step::role == row_role::element && Step::stored) check(memory_node(step.out));
    });
    return whole;
  }

  /// Launches what computes these folds and stores these steps. The rows may be `in_registers`.
  template <class Launch>
  void launch(const Program& program, step_set folding, step_set storing, bool in_registers,
              int shared_limit, const Launch& launch) const {
    const bool is_last = (storing & ~passes.early_stores()) != 0 || (folding & passes.across) != 0;
    const bool sweeps = folding != 0 || (storing & passes.elements) != 0;
    const index sweeping = is_last ? config_.last_splits : config_.splits;
    const index splits = sweeps ? sweeping : 1;
    const row_duties duties{folding, storing, passes.needs(folding, storing), 0, config_.streams};
    kernel k{{program, shape_, duties, {}}};
    k.shape.rounds = is_last ? config_.rounds : 1;

    int term_part = 0;
    for_each_term_grid(terms_, most_terms_, [&](const auto& terms) {
      if (term_part != 0 && !sweeps) return;
      k.shape.terms = terms;
      k.shape.share = static_cast<int>(ceil_div<index>(terms.count, splits));
      const int bytes = lay_out(k, in_registers, shared_limit);
      int row_part = 0;
      for_each_row_grid(is_last, [&](const auto& rows) {
        const auto blocks = static_cast<int>(row_blocks(rows, is_last));
        k.shape.rows = rows;
        k.shape.row_blocks = divisor<>(blocks);
        k.shape.last_block = starts_backwards(k.duties) ? (blocks * splits) - 1 : 0;
        k.duties.first_part = is_last ? row_part : term_part;
        launch(k, launch_shape{static_cast<unsigned>(blocks * splits),
                               static_cast<unsigned>(config_.threads()),
                               static_cast<std::size_t>(bytes), shared_limit});
        row_part += blocks;
      });
      term_part += static_cast<int>(splits);
      k.duties.storing &= passes.elements;  // a value for the row is stored once
    });
  }

 private:
  /// Folds other axes into `inner`, and counts it in packs.
  template <class Box>
  void count_packs(const Program& program, Box& with_inner) {
    if (!is_empty(with_inner)) program.fold_axes(with_inner);
    index& width = with_inner.values[Box::rank - 1];
    shape_.width = static_cast<int>(width);
    unsigned all_steps = lanes;
    // Accumulators across rows need each lane to have the same place in every row.
    if (width >= index{least_aligned_packs} * lanes &&
        !(Program::along_row && Program::accumulates)) {
      take_steps(program);
      for_each_axis(domain{}, [&]<char A>(axis<A>) {
        const bool moves = A != inner && at_or<A>(rows_, 1) * at_or<A>(terms_, 1) > 1;
        unsigned& step = shape_.steps[position<domain, A>];
        step = moves && (Program::along_row || has<kept, A>) ? step : 0;
        all_steps = std::gcd(all_steps, step);
      });
    }
    shape_.lead_mask = lanes - 1;
    width = ceil_div<index>(width + lanes - all_steps, lanes);
  }

  /// From the first view over the whole domain, among the outputs and then the sources.
  void take_steps(const Program& program) {
    bool found = false;
    const auto consider = [&]<class Strides>([[maybe_unused]] const Strides& strides) {
      if constexpr (has_all<typename Strides::names, domain>) {
        if (found || index(at<inner>(strides)) != 1) return;
        found = true;
        for_each_axis(domain{}, [&]<char A>(axis<A>) {
          shape_.steps[position<domain, A>] = static_cast<unsigned>(at<A>(strides)) % lanes;
        });
      }
    };
    for_each_member(program.steps, [&](const auto& step) {
      if (step.stored) consider(step.out.strides);
    });
    for_each_member(program.sources, [&]<class Source>([[maybe_unused]] const Source& source) {
      if constexpr (in_memory<Source>) consider(source.policy.strides);
    });
  }

  /// Aligning a line takes one more pack, which shorter ones do not repay.
  static constexpr int least_aligned_packs = 2;

  static int bytes_of(step_set sources) {
    int bytes = 0;
    for (int i = 0; i < Program::source_count; ++i)
      bytes += (sources & step_bit(most_row_steps + i)) != 0 ? Program::pack_bytes[i] : 0;
    return bytes;
  }

  /// `f(step number, bytes for one pack)` for each fold across rows.
  template <class F>
  static void for_each_across(const F& f) {
    for_each_ordinal<Program::step_count>([&]<int S>(ordinal<S>) { visit_across<S>(f); });
  }
  template <int S, class F>
  static void visit_across([[maybe_unused]] const F& f) {
    using step = typename kernel::template step_type<S>;
    if constexpr (step::role == row_role::across && Program::accumulates)
      f(S, across_accumulators<Program, step>::bytes);
  }

  [[nodiscard]] index segment_packs() const {
    if (!Program::segmented || is_empty(terms_)) return 0;
    return element_count("run", arrange<typename Program::segment>(terms_));
  }

  /// It does not depend on addresses, so neither do the workspace and the order of sums.
  [[nodiscard]] row_problem problem() const {
    row_problem result{element_count("run", rows_),
                       lesser(element_count("run", terms_), most_terms_), Program::along_row,
                       at_or<inner>(rows_, 1)};
    for (int pass = 0; pass <= passes.last; ++pass)
      result.pass_bytes = greater(result.pass_bytes, bytes_of(passes.bodies[pass]));
    if (result.packs == index{Program::held.packs} << Program::held.team_bits)
      result.held = Program::held;
    result.segment = segment_packs();
    result.folds = Program::fold_count;
    result.has_half_packs = Program::lanes * Program::widest < vector_bytes;
    result.revisits = passes.sweeps() > 1;
    result.source_bytes = bytes_of(~step_set{0});
    for_each_across([&](int, int bytes) { result.across_bytes += bytes; });
    return result;
  }

  template <class F>
  void for_each_row_grid(bool is_last, const F& f) const {
    const index splits = is_last ? config_.last_splits : config_.splits;
    if (!is_empty(rows_)) for_each_grid<int>(rows_, greater<index>(most_items_ / splits, 1), f);
  }

  template <class Grid>
  [[nodiscard]] index row_blocks(const Grid& rows, bool is_last) const {
    return ceil_div<index>(rows.count,
                           index{config_.team_count()} * (is_last ? config_.rounds : 1));
  }

  static bool starts_backwards(const row_duties& duties) {
    int pass = 0;
    while (pass < passes.last && (passes.goals[pass] & duties.folding) == 0) ++pass;
    return duties.zigzags && pass % 2 == 1;
  }

  /// For each source, the first that has the same values.
  static auto first_equals(const Program& program) {
    std::array<int, Program::source_count + 1> firsts{};
    for_each_ordinal<Program::source_count>([&]<int I>(ordinal<I>) {
      firsts[I] = I;
      for_each_ordinal<I>([&]<int J>(ordinal<J>) {
        if (firsts[I] == I && are_same_trees(nth<I>(program.sources), nth<J>(program.sources)))
          firsts[I] = J;
      });
    });
    return firsts;
  }
  /// Fills in the kernel's memory, and returns its bytes.
  int lay_out(kernel& k, bool in_registers, int shared_limit) const {
    const int threads = config_.threads();
    const int packs = greater(ceil_div(k.shape.share, config_.teams.members()), 1);
    int bytes =
        next_multiple(config_.teams.shared_values(threads) * Program::widest_result, vector_bytes);
    for_each_across([&](int step, int each) {
      k.memory.accumulators[step] = bytes;
      if ((k.duties.folding & passes.across) != 0)
        bytes += next_multiple(packs * threads * each, vector_bytes);
    });

    const auto firsts = first_equals(k.program);
    const auto one_of_each = [&](step_set sources) {
      step_set chosen = 0;
      step_set places = 0;
      for (int i = 0; i < Program::source_count; ++i) {
        if ((sources & step_bit(most_row_steps + i)) == 0 || (places & step_bit(firsts[i])) != 0)
          continue;
        places |= step_bit(firsts[i]);
        chosen |= step_bit(most_row_steps + i);
      }
      return chosen;
    };
    for_each_ordinal<Program::source_count>(
        [&]<int I>(ordinal<I>) { k.memory.pack_steps[I] = pack_step(nth<I>(k.program.sources)); });
    for_each_ordinal<Program::step_count>([&]<int S>(ordinal<S>) {
      k.memory.output_steps[S] = output_step(nth<S>(k.program.steps));
    });
    if (in_registers) {
      k.memory.loads[0] = one_of_each(~step_set{0});
      k.memory.rows_ahead = config_.team_count();
      return bytes;
    }
    k.memory.is_scattered = config_.is_scattered;
    bytes = next_multiple(bytes, copy_alignment);
    // A source that this launch does not need is still read, so it has a place too.
    const int each = bytes_of(one_of_each(~step_set{0}));
    const int room = greater<int>(shared_limit, most_shared_bytes) - bytes;
    const bool resident = !config_.streams && (k.duties.folding & passes.goals[0]) != 0 &&
                          index{packs} * threads * each <= room;
    k.memory.chunk = resident ? packs : row_tuner::chunk_for(threads, each, room);
    k.memory.wrap = resident ? -1 : (2 * k.memory.chunk) - 1;
    const int places = threads * (resident ? packs : lesser(packs, 2 * k.memory.chunk));
    for (int i = 0; i < Program::source_count; ++i) {
      k.memory.sources[i] = firsts[i] == i ? bytes : k.memory.sources[firsts[i]];
      bytes += firsts[i] == i ? places * Program::pack_bytes[i] : 0;
    }
    for (int pass = 0; pass <= passes.last; ++pass) {
      const step_set first = pass == 0 ? ~step_set{0} : 0;
      k.memory.loads[pass] = one_of_each(k.duties.known & (resident ? first : passes.bodies[pass]));
    }
    if (resident && config_.last_splits == 1)
      k.memory.rows_ahead =
          k.shape.rounds > 1 ? config_.team_count() : row_tuner::rows_ahead(config_, bytes);
    return bytes;
  }

  /// The elements from one pack of a row to the next, if that is always the same whole number of
  /// packs.
  template <class Source>
  [[nodiscard]] index pack_step([[maybe_unused]] const Source& source) const {
    if constexpr (in_memory<Source>) {
      const auto& strides = source.policy.strides;
      bool even = index(at<inner>(strides)) == 1 && element_count("run", terms_) <= most_terms_;
      const auto steps = tabulate(folded{}, [&]<char A>(axis<A>) {
        even = even && (at<A>(terms_) == 1 || shape_.steps[position<domain, A>] == 0);
        return wrapping_product<index>(at<A>(strides), A == inner ? lanes : 1);
      });
      index step = 0;
      for (index i = folded::rank - 1, packs = 1; i >= 0; packs *= terms_.values[i--]) {
        if (terms_.values[i] == 1) continue;
        if (packs == 1) step = steps.values[i];
        even = even && steps.values[i] == wrapping_product(step, packs);
      }
      if (even && step % lanes == 0) return step;
    }
    return 0;
  }

  template <class Step>
  [[nodiscard]] index output_step([[maybe_unused]] const Step& step) const {
    if constexpr (Step::role == row_role::element && Step::stored)
      return pack_step(memory_node(step.out));
    return 0;
  }

  box<kept> rows_;
  box<folded> terms_;
  index most_items_;
  index most_terms_;  // in one grid
  row_geometry<Program> shape_{};
  row_config config_;
};

}  // namespace heddle::detail
