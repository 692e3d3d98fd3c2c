// The schedule for a filter's gradient: splits the image's tiles among blocks, and combines their
// sums in a second launch.
#pragma once

#include <heddle/gpu/staged/reduce/filter_kernel.hpp>
#include <heddle/gpu/staged/reduce/schedule.hpp>
#include <heddle/gpu/staged/stencil/schedule.hpp>
#include <heddle/gpu/tile/partials.hpp>

namespace heddle::detail {

/// The convolution whose filter a correlation is the gradient of. Its output stands for the
/// upstream gradient, and has the same fastest axis.
template <class Anchor>
auto forward_stencil(const Anchor& anchor) {
  const auto& dy = nth<1>(anchor.children);
  using upstream = child_type<Anchor, 1>;
  using fastest = axis<favoured_axis<upstream>()>;
  const auto shape = arrange<joined<without<typename upstream::names, fastest>, fastest>>(dy.shape);
  const contraction<typename Anchor::policy_type::filtering_type> policy{anchor.policy.how, {}};
  return make_stencil(
      make_task(packed_view("run", static_cast<typename upstream::value_type*>(nullptr), shape),
                make_node<typename Anchor::value_type>(policy, dy.shape, nth<0>(anchor.children),
                                                       known_node<staged_key>(anchor))));
}

template <class Task>
class filter_grad_launches {
  using anchor = anchor_type<Task>;
  using stencil_type = decltype(forward_stencil(std::declval<anchor>()));
  using sum = typename anchor::value_type;

  static auto partials_for(const Task& work, void* scratch, index splits) {
    using names = joined<axis<split_axis>, typename anchor::names>;
    return partials_in<sum, names>(scratch, splits, anchor_of(work).shape);
  }

  using kernel = filter_grad_kernel<stencil_type, child_type<anchor, 1>,
                                    decltype(partials_for(std::declval<Task>(), nullptr, 0))>;

 public:
  using blocking = typename kernel::blocking;

  explicit filter_grad_launches(const Task& work)
      : work_(&work), s_(forward_stencil(anchor_of(work))) {
    if (is_empty(s_.out.shape)) return;  // no splits: the sums are 0
    tile_ = stencil_tiler<blocking>::choose(s_);
    const index tiles = element_count("run", tiles_along(typename kernel::walked{}));
    if (tiles > INT32_MAX) {
      fail("conv_filter_grad", "the image has ", tiles, " tiles, but on the gpu the most is ",
           INT32_MAX);
    }
    share_ = tiles_in_split(tiles, element_count("run", blocks(1)), most_tiles());
    splits_ = ceil_div(tiles, share_);
  }

  [[nodiscard]] index scratch_bytes() const {
    return byte_count<sum>("run", partials_for(*work_, nullptr, splits_).shape);
  }

  template <class Launch>
  void for_each_launch(void* scratch, index most_items, const Launch& launch) const {
    const auto partials = partials_for(*work_, scratch, splits_);
    if (splits_ > 0) {
      const stencil_loader<stencil_type, blocking> loader(s_, tile_);
      const thread_places<blocking> places(tile_);
      const int threads = threads_for(places, loader);
      const team_layout teams =
          teams_for_sums(tile_.filter_planes * blocking::planes * blocking::row_taps, threads);
      for_each_grid<int>(blocks(splits_), most_items, [&](const auto& grid) {
        launch(kernel{s_, nth<1>(anchor_of(*work_).children), partials, tile_, grid,
                      box_of(tiles_along(typename kernel::walked{})), static_cast<int>(share_),
                      places, loader, threads, teams},
               launch_shape{static_cast<unsigned>(grid.count), static_cast<unsigned>(threads),
                            kernel::shared_bytes(tile_)});
      });
    }
    combine_partials<anchor>(epilogue_of(*work_), partials, most_items, launch);
  }

 private:
  /// So that the sums stay accurate. A thread adds a term for each of its rows of a tile, and at
  /// the end the threads' sums are added, at worst one by one.
  [[nodiscard]] index most_tiles() const {
    if constexpr (std::is_same_v<sum, double>) return INT32_MAX;
    return (most_running_terms - blocking::working_threads) /
           lesser<index>(s_.template count<stencil_type::row>(), blocking::rows);
  }

  template <class Axes>
  [[nodiscard]] auto tiles_along(Axes names) const {
    return tabulate(names, [&]<char A>(axis<A>) {
      return s_.template tile_count<A>(tile_.extent<blocking, A>());
    });
  }

  [[nodiscard]] auto blocks(index splits) const {
    const auto passes = make_dims<without<typename kernel::order, typename kernel::matched>>(
        splits, s_.channels(), s_.template taps<'d'>(), tile_.down.runs(), tile_.along.runs());
    return arrange<typename kernel::order>(passes, tiles_along(typename kernel::matched{}));
  }

  const Task* work_;
  stencil_type s_;
  stencil_tile tile_{};
  index share_ = 0;
  index splits_ = 0;
};

template <class Task>
struct filter_grad_schedule {
  using index_type = int;
  using launches = filter_grad_launches<Task>;

  static index scratch_bytes(const Task& work, index) { return launches(work).scratch_bytes(); }

  static void describe(const Task& work, plan::step& step) {
    step.schedule = "reduce";
    const auto s = forward_stencil(anchor_of(work));
    if (!is_empty(s.out.shape)) describe_tile<typename launches::blocking>(s, step);
  }

  template <class Launch>
  static void for_each_launch(const Task& work, void* scratch, index most_items,
                              const Launch& launch) {
    launches(work).for_each_launch(scratch, most_items, launch);
  }
};

}  // namespace heddle::detail
