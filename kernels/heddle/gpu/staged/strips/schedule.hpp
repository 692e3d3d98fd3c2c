// The strips schedule, for a task or for a chain whose filters all read images.
#pragma once

#include <heddle/gpu/staged/strips/kernel.hpp>
#include <heddle/plan/chain/task.hpp>
#include <heddle/plan/report.hpp>

namespace heddle::detail {

/// A tree of a chain, with its stages and sources written out.
template <class Chain, class Node>
auto written_out(const Chain& chain, const Node& n) {
  if constexpr (is_held<Node>) {
    return written_out(chain, nth<Node::policy_type::number>(chain.stages).tree);
  } else if constexpr (requires { Node::policy_type::is_source; }) {
    return nth<Node::policy_type::source>(chain.sources);
  } else {
    return with_children(n, [&](auto, const auto& child) { return written_out(chain, child); });
  }
}

template <class Chain>
auto as_one_task(const Chain& chain) {
  const auto& end = nth<0>(chain.epilogues);
  return make_task(end.out, written_out(chain, end.tree));
}

template <class Trees>
inline constexpr bool any_reads_narrow_pixels = false;
template <class Indices, class... Parts>
inline constexpr bool any_reads_narrow_pixels<members<Indices, Parts...>> =
    (reads_narrow_pixels<typename Parts::tree_type> || ...);

template <class Trees>
inline constexpr int total_depth = 0;
template <class Indices, class... Parts>
inline constexpr int total_depth<members<Indices, Parts...>> = (0 + ... + Parts::tree_type::depth);

/// The plan bounds the depth of each stage, but a compiler has to nest all of them in one tree.
inline constexpr int most_written_depth = 40;

template <class Chain>
constexpr bool chain_suits_strips() {
  if constexpr (Chain::epilogue_types::count == 1 &&
                Chain::stage_types::count <= 3 * most_strip_images &&
                total_depth<typename Chain::stage_types> +
                        total_depth<typename Chain::epilogue_types> <=
                    most_written_depth &&
                any_reads_narrow_pixels<typename Chain::stage_types>) {
    return suits_strips<decltype(as_one_task(std::declval<Chain>()))>();
  } else {
    return false;
  }
}

template <class Task>
struct strip_schedule {
  using index_type = int;
  using kernel = strip_kernel<Task>;
  using roles = typename kernel::roles;

  /// Unless the types show it, the channels may be too many.
  static constexpr bool certain = roles::planes != dynamic;
  static bool is_wanted(const Task& work) {
    return at_or<roles::plane>(work.out.shape, 1) <= most_channels;
  }

  static void describe(const Task& work, plan::step& step) {
    step.schedule = "strips";
    if (is_empty(work.out.shape)) return;
    const kernel k = shaped(work, typename roles::each_window{});
    step.tile =
        text(k.results.count(), "x", k.rows * k.groups, "x", k.strips.value * kernel::lanes);
    for_each_member(k.windows, [&]<class Window>(const Window&) {
      if (Window::down::count * Window::along::count > 1)
        step.unrolled +=
            text(step.unrolled.empty() ? "" : " ", Window::down::count, "x", Window::along::count);
    });
  }

  template <class Launch>
  static void for_each_launch(const Task& work, void*, index most_items, const Launch& launch) {
    if (is_empty(work.out.shape)) return;
    kernel k = shaped(work, typename roles::each_window{});
    const auto bytes = static_cast<std::size_t>(lay_out(k, work));
    auto box = domain_of<typename kernel::order>(work.out);
    box.values[box.rank - 2] = ceil_div<index>(at<'h'>(box), k.rows * k.groups);
    box.values[box.rank - 1] = ceil_div<index>(at<'w'>(box), k.strips.value * kernel::lanes);
    for_each_grid<int>(box, most_items, [&](const auto& tiles) {
      k.tiles = tiles;
      launch(k, launch_shape{static_cast<unsigned>(tiles.count), kernel::most_threads, bytes});
    });
  }

 private:
  template <int... N>
  static kernel shaped(const Task& work, std::integer_sequence<int, N...>) {
    using windows = decltype(kernel::windows);
    kernel k{strip_search::with_stand_ins(work.tree),
             {{nth_type<N, windows>(strip_window_of(strip_search::found<N>(work.tree)))}...},
             decltype(kernel::results)(work.out),
             {},
             {},
             0,
             0};
    const auto bytes_for = [&](const strip_config& c) {
      k.strips = divisor<>(c.strips);
      k.groups = c.groups;
      k.rows = c.rows;
      return lay_out(k, work);
    };
    bytes_for(choose_strips(at<'h'>(work.out.shape), at<'w'>(work.out.shape), kernel::lanes,
                            roles::unrolled, k.results.count(), bytes_for));
    return k;
  }

  /// Returns the bytes of shared memory.
  static int lay_out(kernel& k, const Task& work) {
    const image_box outputs{0, 0, k.rows * k.groups,
                            static_cast<int>(k.strips.value) * kernel::lanes};
    const bool straddles =
        k.results.layers() == 1 && k.strips.value * k.results.count() % warp_size != 0;
    const int apart = straddles && k.groups > 1 ? k.rows : 0;
    int bytes =
        k.results.place(0, outputs.rows, outputs.columns, kernel::most_threads,
                        domain_of<typename kernel::order>(work.out), {apart, outputs.columns});
    for_each_ordinal<decltype(k.windows)::count>([&]<int I>(ordinal<I>) {
      auto& window = nth<I>(k.windows);
      using type = std::remove_reference_t<decltype(window)>;
      int start = bytes;
      for_each_ordinal<I>([&]<int J>(ordinal<J>) {
        if (have_one_tile(window, nth<J>(k.windows), outputs)) start = nth<J>(k.windows).tile.start;
      });
      window.loads = start == bytes;
      const image_box inputs = window.inputs_of(outputs);
      bytes = greater(bytes, window.tile.place(
                                 start, inputs.rows, inputs.columns, kernel::most_threads,
                                 {apart * type::down::step, outputs.columns * type::along::step}));
    });
    return bytes;
  }

  template <class A, class B>
  static bool have_one_tile([[maybe_unused]] const A& a, [[maybe_unused]] const B& b,
                            [[maybe_unused]] const image_box& outputs) {
    if constexpr (std::is_same_v<decltype(a.tile), decltype(b.tile)> &&
                  can_compare<decltype(a.tile.source.image)> && A::down::step == B::down::step &&
                  A::along::step == B::along::step && !floating<decltype(a.tile.source.outside)>) {
      return same_value(a.tile.source.image, b.tile.source.image) &&
             a.tile.source.outside == b.tile.source.outside &&
             a.inputs_of(outputs) == b.inputs_of(outputs);
    }
    return false;
  }
};

}  // namespace heddle::detail
