// The cpu schedule for a task that is evaluated in blocks: one without an anchor, or whose anchor
// has a reader.
#pragma once

#include <heddle/cpu/accumulation.hpp>
#include <heddle/cpu/elementwise.hpp>
#include <heddle/cpu/filter.hpp>
#include <heddle/cpu/folds.hpp>
#include <heddle/cpu/gather.hpp>
#include <heddle/cpu/median.hpp>
#include <heddle/cpu/moves.hpp>
#include <heddle/cpu/resample.hpp>
#include <heddle/cpu/taps.hpp>
#include <heddle/cpu/walk.hpp>
#include <heddle/geometry/anchor.hpp>
#include <heddle/plan/report.hpp>

namespace heddle::detail::on_cpu {

template <class Anchor>
concept has_block_reader = Anchor::what == kind::banded ||
                           filters_planes<typename Anchor::policy_type> || folds_window<Anchor>;

/// The axes of a task's blocks. Lines lie along the output's fastest axis, unless that has the
/// channels of interleaved pixels, each of which is then a line.
template <class Task>
struct block_axes {
  using out = typename Task::out_type;
  using tree = typename Task::tree_type;
  using names = typename out::shape_type::names;

  static constexpr char inner = inner_axis<out>;
  static constexpr char pixel = inner == no_axis ? '\0' : last_letter<without<names, axis<inner>>>;
  static constexpr index channels = static_at<typename out::shape_type, inner>;
  static constexpr bool is_few = channels != dynamic && channels <= most_planes;
  static constexpr bool may_have_pixels = pixel != '\0' && (inner == 'c' || is_few);

  /// Whether the extents may decide for the fastest axis, if that is long or folds with others.
  static constexpr bool may_turn = [] {
    if constexpr (may_have_pixels || (pixel != '\0' && inner != 'w' && !has_anchor<tree>))
      return reads_along<inner, tree, block_scope<axes<pixel, inner>>>;
    return false;
  }();

  static constexpr bool has_pixels = [] {
    if constexpr (may_have_pixels && !may_turn && !has_anchor<tree>) {
      const bool has_bytes = channels == dynamic && sizeof(typename out::value_type) == 1;
      return (is_few || has_bytes) && !may_fold<tree, inner, pixel>();
    }
    return may_have_pixels || may_turn;
  }();

  static constexpr char along = has_pixels ? pixel : inner;
  static constexpr preference wishes = prefers<tree, along>;

  /// Planes of the output go together too if they may share work, or the pixels of an input.
  static constexpr bool joins_planes =
      has<names, 'c'> && along != 'c' && (!is_pointwise<tree> || wishes.across == 'c');
  static constexpr char plane = joins_planes ? 'c' : '\0';
  static constexpr char across = has_pixels ? inner : plane;

  using others = without<names, axes<along, across>>;
  static constexpr char row = has<others, 'h'> ? 'h' : last_letter<others>;
  /// If an input's fastest axis is another, short lines are visited along that axis, so that the
  /// cache lines that one of them loads serve the next.
  static constexpr bool transposes = has<others, wishes.pixels_across> && !has_anchor<tree>;
  static constexpr char down = transposes ? wishes.pixels_across : row;
};

template <class Task>
struct host_map {
  using roles = block_axes<Task>;
  using tree = typename Task::tree_type;
  using value = typename Task::out_type::value_type;
  using names = united<axis<roles::along>, typename roles::names>;
  static constexpr char turned = roles::may_turn ? roles::inner : roles::along;
  using scope = block_scope<axes<roles::along, turned>>;

  /// With half as many, the calls between the loops make most jobs a tenth slower.
  static constexpr int block_elements = 4096;
  /// Each element of a transposed line is in a cache line of its own.
  static constexpr int transposed_elements = 256;
  /// The rows at the top of a band have to read their whole windows.
  static constexpr int band = 128;
  /// Fewer channels than this would not fill a vector.
  static constexpr index least_turned = 16;

  static void describe(const Task&, plan::step& step) {
    constexpr kind anchor = has_anchor<tree> ? anchor_type<Task>::what : kind::leaf;
    step.schedule = roles::transposes ? "transpose" : "map";
    if (anchor == kind::contraction) step.schedule = "stencil";
    if (anchor == kind::reduction) step.schedule = "window";
    if (anchor == kind::banded) step.schedule = "resample";
    step.tile = text(roles::transposes ? transposed_elements : block_elements);
  }

  static void execute(const Task& work, void* = nullptr) {
    auto box = domain_of<names>(work.out);
    block_walk walk{names::letters, box.values, roles::along,   roles::across,
                    roles::down,    band,       block_elements, has_anchor<tree> ? 8 : 1};
    bool transposes = roles::transposes;
    if constexpr (roles::may_turn) {
      constexpr char other = prefers<tree, roles::inner>.across;
      auto flat = box;
      if constexpr (!has_anchor<tree>)
        fold_into<roles::inner, other>(flat, INT64_MAX, memory_node(work.out), work.tree);
      if (at<roles::inner>(flat) >= least_turned) {
        box = flat;
        transposes = has<names, other>;
        walk.down = transposes ? other : roles::along;
        walk.along = roles::inner;
        walk.across = '\0';
      }
    }
    if (transposes) walk.most_elements = transposed_elements;
    if (is_pointwise<tree> && !transposes) walk.band = 1;
    if constexpr (has_anchor<tree>) {
      using staged_type = staged_task<anchor_type<Task>, decltype(epilogue_of(work))>;
      const staged_type staged{&anchor_of(work), epilogue_of(work)};
      walk.visit(&staged, staged_type::write);
    } else {
      if (walk.along == roles::along) {
        constexpr char spared = roles::transposes ? roles::down : '\0';
        fold_into<roles::along, spared>(box, INT64_MAX, memory_node(work.out), work.tree);
      }
      walk.visit(&work, write);
    }
  }

 private:
  static void store(const block& b, lines<value> x, const typename Task::out_type& out) {
    store_block(b, x, out.pointer, {b, roles::names::letters, out.strides.values});
  }

  static void write(const void* task, const block& b) {
    const Task& work = *static_cast<const Task*>(task);
    temporaries spare(b);
    store(b, source_of<scope>(work.tree).read(b, spare.take<value>()), work.out);
  }

  /// The consumer finds the anchor's values bound, so it may be any tree.
  template <class Anchor, class Epilogue>
  struct staged_task {
    const Anchor* anchor;
    Epilogue end;

    /// The anchor's name for an axis of the output, or 0.
    static constexpr char own_name(char letter) {
      const int place = find_letter(decltype(end.offsets)::names::letters, letter);
      return letter == '\0' || place < 0 ? '\0' : Anchor::names::letters[place];
    }

    static void write(const void* task, const block& b) {
      const auto& [anchor, end] = *static_cast<const staged_task*>(task);
      constexpr int rank = Anchor::names::rank;
      constexpr const char* targets = decltype(end.offsets)::names::letters;
      index before[rank];
      index moved[rank];
      for (int i = 0; i < rank; ++i) {
        before[i] = b.at(Anchor::names::letters[i]);
        moved[i] = b.at(targets[i]) + end.offsets.values[i];
      }
      for (int i = 0; i < rank; ++i) b.at(Anchor::names::letters[i]) = moved[i];
      temporaries spare(b);
      const auto values =
          source_of<block_scope<axes<own_name(roles::along), own_name(turned)>>>(*anchor).read(
              {b.context, own_name(b.along), own_name(b.across), b.count, b.planes},
              spare.take<typename Anchor::value_type>());
      for (int i = 0; i < rank; ++i) b.at(Anchor::names::letters[i]) = before[i];
      using inner = block_scope<typename scope::line_axes, axes<>,
                                block_binding<staged_key, typename Anchor::value_type, true>>;
      store(
          b,
          read_sharing(b, staged_key, values, source_of<inner>(end.consumer), spare.take<value>()),
          end.out);
    }
  };
};

}  // namespace heddle::detail::on_cpu

namespace heddle::detail {

using on_cpu::has_block_reader, on_cpu::host_map;

/// For the tasks that another schedule is made of.
inline constexpr auto execute_on_host = []<class Task>(const Task& work) {
  host_map<Task>::execute(work);
};

template <class Task>
void describe_on_host(const Task& work, plan::step& step) {
  host_map<Task>::describe(work, step);
}

}  // namespace heddle::detail
