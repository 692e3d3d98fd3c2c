// A large filter of a half type on each plane, on tensor cores. A block loads a tile of one plane
// and its filter, and each warp adds up the Toeplitz products of gemm/band.hpp for 16 rows.
#pragma once

#include <heddle/geometry/anchor.hpp>
#include <heddle/gpu/gemm/band.hpp>
#include <heddle/gpu/gemm/plain_sum.hpp>
#include <heddle/gpu/gemm/tile.hpp>
#include <heddle/gpu/tile/haste.hpp>

namespace heddle::detail {

template <class Anchor>
concept is_half_plane_filter =
    Anchor::what == kind::contraction && !is_dense<typename Anchor::policy_type> &&
    std::is_same_v<typename Anchor::policy_type::touched, plane_axes> &&
    half_type<typename child_type<Anchor, 0>::value_type> &&
    std::is_same_v<typename child_type<Anchor, 0>::value_type,
                   typename child_type<Anchor, 1>::value_type> &&
    static_stride<decltype(filter_taps<Anchor>::window_type::stride)>(-1) == 1 &&
    static_stride<decltype(filter_taps<Anchor>::window_type::dilation)>(-1) == 1;

template <class Task>
struct toeplitz_kernel {
  using anchor = anchor_type<Task>;
  using value = typename child_type<anchor, 0>::value_type;
  static constexpr index column_taps =
      static_at<decltype(filter_taps<anchor>::window_type::taps), 'w'>;
  using band = band_product<value, toeplitz_squares(column_taps)>;
  /// Blocks that share sectors run together.
  using fastest = without<axis<anchor_inner<Task>()>, joined<plane_axes, axis<'\0'>>>;
  using order =
      joined<without<typename anchor::names, joined<plane_axes, fastest>>, plane_axes, fastest>;
  static constexpr int warps = 4;
  static constexpr int most_threads = warps * warp_size;
  static constexpr int least_blocks = 4;

  decltype(epilogue_of(std::declval<Task>())) end;
  plain_sum<anchor> plain;
  grid<int, order::rank> tiles;

  template <char A>
  [[nodiscard]] HEDDLE_DETAIL_INLINE static int extent() {
    if (A == 'h') return warps * band_square;
    return A == 'w' ? band::groups * band_outputs : 1;
  }

  /// The image's tile comes first, and then the filter.
  HEDDLE_DETAIL_INLINE static int image_size(int rows) {
    return (extent<'h'>() + rows - 1) * band::pitch;
  }
  static std::size_t shared_bytes(int rows) {
    return (sizeof(value) * image_size(rows)) + (sizeof(std::uint32_t) * rows * band::pairs);
  }

  template <class Block>
  HEDDLE_DETAIL_DEVICE void operator()(const Block& block) const {
    const auto thread = static_cast<int>(block.thread());
    const auto corner =
        tile_corner(*this, end, tiles.locate(static_cast<int>(block.index())), order{});
    const auto rows = static_cast<int>(taps().template taps<'h'>());
    const auto columns = static_cast<int>(taps().template taps<'w'>());
    auto* const image = reinterpret_cast<value*>(block.shared());
    auto* const pairs = reinterpret_cast<std::uint32_t*>(image + image_size(rows));

    // If the band has room, it starts with zeros, so that the image is loaded in aligned vectors.
    const int first = taps().template source<'w'>(get<'w'>(corner), 0);
    const int spare = first & (lanes - 1);
    const int skipped = columns + spare <= band::most_taps ? spare : 0;
    const int left = first - skipped;
    const int width = lesser(end.template end<'w'>() - get<'w'>(corner), extent<'w'>());
    const int squares = ceil_div(skipped + columns - 1 + width, band_square);
    const int outputs = lesser(end.template end<'h'>() - get<'h'>(corner), extent<'h'>());
    load_filter(corner, rows, skipped, thread, pairs);
    load_image(corner, next_multiple(outputs, band_square) + rows - 1, left, squares, thread,
               image);
    block.barrier();

    const int top = thread / warp_size * band_square;
    if (top >= outputs) return;
    typename band::sums_type totals{};
    HEDDLE_DETAIL_UNROLL_BY(1)
    for (int r = 0; r < rows; r += stretch) {
      typename band::sums_type sums{};
      const auto add_rows = [&](int count) {
        HEDDLE_DETAIL_UNROLL_BY(2)
        for (int i = r; i < lesser(r + stretch, rows); ++i)
          band::add(sums, image + ((top + i) * band::pitch), pairs + (i * band::pairs), count,
                    thread % warp_size);
      };
      // With no test between the squares, their loads are all ahead of the products.
      squares == band::all_squares ? add_rows(band::all_squares) : add_rows(squares);
      totals = added(totals, sums);
    }
    const auto own = flat_with(corner, put<'h'>(get<'h'>(corner) + top));
    if (has_nan(totals)) [[unlikely]]
      mend(own, thread % warp_size, totals);
    store(own, thread % warp_size, totals);
  }

 private:
  static constexpr int lanes = vector_lanes<value>;
  /// The rows whose products the tensor cores add up; see gemm/rounding.hpp.
  static constexpr int stretch = 8;

  [[nodiscard]] HEDDLE_DETAIL_INLINE const filter_taps<anchor>& taps() const { return plain.taps; }

  template <class Corner>
  HEDDLE_DETAIL_DEVICE void load_filter(const Corner& corner, int rows, int skipped, int thread,
                                        std::uint32_t* pairs) const {
    constexpr int each = band::pairs / lanes;
    HEDDLE_DETAIL_UNROLL_BY(1)
    for (int item = thread; item < rows * each; item += most_threads) {
      const ramp<int, lanes + 1> numbers{(item % each * lanes) - band_lead - skipped};
      const auto weights = filled<lanes + 1>(evaluate_or_zero(
          nth<1>(taps().anchor.children),
          with(corner, put<'r'>(taps().template tap<'h'>(get<'h'>(corner), item / each)),
               put<'s'>(taps().template tap<'w'>(get<'w'>(corner), numbers))),
          within(numbers, taps().template taps<'w'>())));
      const auto bits = [&](int i) {
        return std::uint32_t{same_bits<std::uint16_t>(weights.values[i])};
      };
      words<std::uint32_t, lanes>::from(
          lanewise([&](int i) { return bits(i) | (bits(i + 1) << 16U); }, ramp<int, lanes>{0}))
          .template store<memory_space::shared>(pairs + (index{item} * lanes));
    }
  }

  template <class Corner>
  HEDDLE_DETAIL_DEVICE void load_image(const Corner& corner, int rows, int left, int squares,
                                       int thread, value* image) const {
    constexpr int each = band::all_squares * band_square / lanes;
    const auto& source = nth<0>(taps().anchor.children);
    const int top = taps().template source<'h'>(get<'h'>(corner), 0);
    HEDDLE_DETAIL_UNROLL_BY(1)
    for (int item = thread; item < rows * each; item += most_threads) {
      const int y = item / each;
      const int x = item % each * lanes;
      if (x >= squares * band_square) continue;
      const ramp<int, lanes> xs{left + x};
      const auto live =
          both(within(top + y, at<'h'>(source.shape)), within(xs, at<'w'>(source.shape)));
      words<value, lanes> pixels{};
      if (any(live)) {
        pixels = decltype(pixels)::from(evaluate_or_zero(
            source, with(corner, put<'h'>(top + y), put<'w'>(xs), put<style_key>(vector_loads{})),
            live));
      }
      pixels.template store<memory_space::shared>(image + ((y * band::pitch) + x));
    }
  }

  template <class Point>
  HEDDLE_DETAIL_DEVICE static auto place_of(const Point& p, int own, int i) {
    return flat_with(p, put<'h'>(get<'h'>(p) + band::row_of(own, i)),
                     put<'w'>(get<'w'>(p) + band::column_of(own, i)));
  }

  /// The band's zeros turn a pixel that is not finite into NaN; see gemm/plain_sum.hpp.
  template <class Point>
  HEDDLE_DETAIL_DEVICE void mend(const Point& p, int own, typename band::sums_type& totals) const {
    mend_nans(totals, [&](int i) {
      const auto q = place_of(p, own, i);
      return get<'h'>(q) < end.template end<'h'>() && get<'w'>(q) < end.template end<'w'>()
                 ? plain(q)
                 : 0;
    });
  }

  template <class Point>
  HEDDLE_DETAIL_DEVICE void store(const Point& p, int own,
                                  const typename band::sums_type& totals) const {
    HEDDLE_DETAIL_UNROLL
    for (int i = 0; i < lanes_of<typename band::sums_type>; i += 2) {
      const auto q = place_of(p, own, i);
      const ramp<int, 2> xs{get<'w'>(q)};
      const auto live =
          both(get<'h'>(q) < end.template end<'h'>(), within(xs, end.template end<'w'>()));
      if (any(live))
        end.store(flat_with(q, put<'w'>(xs)), live,
                  pack<float, 2>{totals.values[i], totals.values[i + 1]});
    }
  }
};

template <class Task>
struct toeplitz_launches {
  using kernel = toeplitz_kernel<Task>;
  using taps = decltype(filter_taps<anchor_type<Task>>::window_type::taps);
  static constexpr bool is_planar =
      kernel::fastest::rank == 0 && prefers<child_type<anchor_type<Task>, 0>, 'w'>.along;
  static constexpr bool possible =
      !all_fixed<taps> || repays_toeplitz(static_at<taps, 'h'>, static_at<taps, 'w'>, is_planar);

  kernel k;

  explicit toeplitz_launches(const Task& work) : k{epilogue_of(work), {{anchor_of(work)}}, {}} {}

  [[nodiscard]] bool is_wanted() const {
    const index rows = k.plain.taps.template taps<'h'>();
    const index columns = k.plain.taps.template taps<'w'>();
    return repays_toeplitz(rows, columns, is_planar) && columns <= kernel::band::most_taps &&
           kernel::shared_bytes(static_cast<int>(rows)) <= most_shared_bytes &&
           fills_toeplitz(k.end.template count<'h'>(), k.end.template count<'w'>());
  }

  static std::string tile() {
    return text(kernel::template extent<'h'>(), "x", kernel::template extent<'w'>(), " in bands");
  }
  static index scratch_bytes(index) { return 0; }

  template <class Launch>
  void for_each_launch(void*, const matrix_hardware&, index most_items,
                       const Launch& launch) const {
    for_each_grid<int>(tile_counts(k, k.end), most_items, [&](const auto& tiles) {
      launch(
          kernel{k.end, k.plain, tiles},
          launch_shape{static_cast<unsigned>(tiles.count), kernel::most_threads,
                       kernel::shared_bytes(static_cast<int>(k.plain.taps.template taps<'h'>()))});
    });
  }
};

}  // namespace heddle::detail
