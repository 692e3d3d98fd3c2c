// An image as a factor of a matrix product. Its units are copied from where they lie if that can be
// done. If not, a launch first packs it into workspace: channels last, in whole units and in
// pieces.
#pragma once

#include <heddle/core/backend.hpp>
#include <heddle/geometry/reduce.hpp>
#include <heddle/gpu/gemm/factor.hpp>
#include <heddle/gpu/gemm/units.hpp>

namespace heddle::detail {

/// Where units are folded: along each axis with taps, the packed pixel i starts at the image's
/// `first + i * step`, which may lie in the padding.
template <class Sliding>
struct folded_image {
  struct line {
    int first = 0;
    int step = 1;

    index count = 0;
  };

  line lines[greater(Sliding::rank, 1)];
  int spacing = 1;       // between the pixels of one unit
  bool overlaps = true;  // else, as in patches, each unit is read whole and by one row of a run
};

/// Four threads take neighbouring units, and the next four the next pixel. So whole sectors are
/// read and written, whichever axis of the image is fastest.
template <class Format, class Tree, class Pixels, class Sliding, char C>
struct image_packer {
  static constexpr int rank = Pixels::rank;
  using fastest = common<axis<favoured_axis<Tree>()>, Pixels>;
  using walked = joined<without<Pixels, fastest>, fastest>;
  /// The axes that are slower than the bundles.
  static constexpr int outer = int{rank > fastest::rank};
  static constexpr int most_threads = packing_threads;
  static constexpr int least_blocks = 1;

  Tree tree;
  channel_units units;
  folded_image<Sliding> fold;
  divisor<> group_units;
  int first;  // of the channels
  int all_units;
  int bundle;  // the units that neighbouring threads take
  unsigned char* packed;
  index strides[rank];  // as they are walked
  index piece_bytes;
  grid<int, rank + 2> items;  // the outer axes, the bundles, the others, and a bundle's units

  template <class Block>
  HEDDLE_DETAIL_DEVICE void operator()(const Block& block) const {
    const unsigned item = (block.index() * most_threads) + block.thread();
    if (item >= static_cast<unsigned>(items.count)) return;
    const pack<int, rank + 2> digits = items.locate(static_cast<int>(item));
    const int unit = (digits.values[outer] * bundle) + digits.values[rank + 1];
    if (unit >= all_units) return;
    pack<int, rank> pixel;
    unsigned char* to = packed + (index{unit} * vector_bytes);
    HEDDLE_DETAIL_UNROLL
    for (int i = 0; i < rank; ++i) {
      pixel.values[i] = digits.values[i < outer ? i : i + 1];
      to += widen(pixel.values[i]) * strides[i];
    }
    const auto [group, number] = group_units.divide(unit);
    const auto p = point_at(walked{}, pixel);
    store_pieces<Format>(
        to, piece_bytes,
        values(with(p, put<C>(first + (group * static_cast<int>(units.channels.value)))), number,
               Sliding{}));
  }

  template <class Point, char... A>
  HEDDLE_DETAIL_DEVICE auto values(const Point& p, int number, axes<A...>) const {
    const auto q = with(p, put<A>(fold.lines[position<Sliding, A>].first +
                                  (get<A>(p) * fold.lines[position<Sliding, A>].step))...);
    return units.values<Format::lanes, C>(tree, q, true, number, fold.spacing, Sliding{});
  }
};

/// Decides how an image is read, and packs it if need be.
template <class Format, class Tree, class Pixels, class Sliding, char C = 'c'>
class image_plan {
  using factor_type = image_factor<Format, Tree, Pixels, C>;
  static constexpr int rank = Pixels::rank;

 public:
  /// The factor starts at the channel `first`.
  image_plan(const Tree& tree, index groups, const channel_units& units,
             folded_image<Sliding> fold = {}, index first = 0)
      : tree_(&tree), units_(units), fold_(fold), first_(first), all_units_(groups * units.count) {
    if constexpr (is_addressable<Tree, typename Format::native, C>) {
      survey_units<typename Format::native, C>(tree, survey_);
      packs_ = !survey_.whole || units.channels.value % Format::lanes != 0 || first != 0;
    }
    index bytes = all_units_ * vector_bytes;
    for (int i = rank - 1; i >= 0; --i) {
      const char letter = Pixels::letters[i];
      const index own = tree.shape.values[find_letter(Tree::names::letters, letter)];
      const int line = units.folded > 1 ? find_letter(Sliding::letters, letter) : -1;
      extents_[i] = line >= 0 ? fold.lines[line].count : own;
      strides_[i] = bytes;
      if (packs_ && extents_[i] > 1 && bytes > most_stride_bytes) {
        fail("conv", "a step along axis ", letter, " would take ", bytes,
             " bytes of workspace, but on the gpu the most is ", most_stride_bytes);
      }
      bytes = checked_product("run", bytes, extents_[i]);
    }
    piece_bytes_ = packs_ ? next_multiple(bytes, index{storage_alignment}) : 0;
  }

  [[nodiscard]] index scratch_bytes() const {
    return checked_product("run", piece_bytes_, Format::pieces);
  }

  /// Launches what must come before the factor is read.
  template <class Launch>
  factor_type prepare(void* scratch, index most_items, const Launch& launch) const {
    factor_type factor{.data = reinterpret_cast<std::uintptr_t>(scratch),
                       .piece_bytes = piece_bytes_,
                       .tree = kept_tree()};
    for (int i = 0; i < rank; ++i) {
      factor.strides[i] = static_cast<int>(strides_[i] / vector_bytes);
      factor.extents[i] = static_cast<int>(extents_[i]);
    }
    if (units_.folded > 1 && fold_.overlaps) factor.mode = copy_mode::folded;
    if (packs_) {
      pack_into(scratch, most_items, launch);
      return factor;
    }
    if (factor_type::may_map) factor.mode = copy_mode::mapped;
    if (!survey_.aligned) factor.mode = copy_mode::unaligned;
    if constexpr (in_memory<Tree>) {
      factor.data = reinterpret_cast<std::uintptr_t>(tree_->policy.data);
      for_each_axis(Pixels{}, [&]<char A>(axis<A>) {
        const index stride = at<A>(tree_->shape) > 1 ? index(at<A>(tree_->policy.strides)) : 0;
        factor.strides[position<Pixels, A>] = static_cast<int>(stride / Format::lanes);
      });
    }
    return factor;
  }

 private:
  [[nodiscard]] auto kept_tree() const {
    if constexpr (factor_type::may_map) {
      return *tree_;
    } else {
      return nullptr;
    }
  }

  template <class Launch>
  void pack_into(void* scratch, index most_items, const Launch& launch) const {
    const auto bundle = static_cast<int>(lesser<index>(all_units_, 4));
    using packer = image_packer<Format, Tree, Pixels, Sliding, C>;
    packer kernel{*tree_,
                  units_,
                  fold_,
                  divisor<>(units_.count),
                  static_cast<int>(first_),
                  static_cast<int>(all_units_),
                  bundle,
                  static_cast<unsigned char*>(scratch),
                  {},
                  piece_bytes_,
                  {}};
    plain_box<rank + 2> box{};
    for (int i = 0; i < rank; ++i) {
      const int own = find_letter(Pixels::letters, packer::walked::letters[i]);
      kernel.strides[i] = strides_[own];
      box.values[i < packer::outer ? i : i + 1] = extents_[own];
    }
    box.values[packer::outer] = ceil_div<index>(all_units_, bundle);
    box.values[rank + 1] = bundle;
    launch_items(kernel, box, most_items, launch);
  }

  const Tree* tree_;
  channel_units units_;
  folded_image<Sliding> fold_;
  index first_;
  index all_units_;
  unit_survey survey_;
  bool packs_ = true;
  index extents_[rank] = {};
  index strides_[rank] = {};
  index piece_bytes_ = 0;
};

}  // namespace heddle::detail
