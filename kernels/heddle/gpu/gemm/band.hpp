// One row of a filter as a Toeplitz product on mma.sync, or in plain C++ where there is none.
//
// The first factor is 16 rows of an image. The second has the taps along a band, and zeros around
// it: for the input k and the output n it is the tap k - n.
#pragma once

#include <heddle/core/words.hpp>
#include <heddle/gpu/tile/grid.hpp>

namespace heddle::detail {

/// One instruction takes a *square* of 16 rows by 16 inputs, for 8 outputs of each row.
inline constexpr int band_square = 16;
inline constexpr int band_outputs = 8;

/// A row of the filter lies in shared memory as the pairs of taps (i, i + 1), from this far before
/// i = 0 on.
inline constexpr int band_lead = 8;

/// A warp's 16 rows by 64 outputs, each of which meets so many `Squares`.
template <class T, int Squares>
struct band_product {
  static constexpr int groups = 8;  // of outputs
  static constexpr int all_squares = Squares + (groups / 2) - 1;
  static constexpr int most_taps = (Squares - 1) * band_square + 1;
  static constexpr int pairs = band_lead + (Squares * band_square);
  /// An odd number of vectors, so that eight rows have all banks.
  static constexpr int pitch = (all_squares * band_square) + vector_lanes<T>;
  using sums_type = pack<float, 4 * groups>;

  /// The place of a thread's sum.
  HEDDLE_DETAIL_INLINE static int row_of(int lane, int i) { return (lane / 4) + (i % 4 / 2 * 8); }
  HEDDLE_DETAIL_INLINE static int column_of(int lane, int i) {
    return (i / 4 * band_outputs) + (lane % 4 * 2) + (i % 2);
  }

  /// The whole warp calls this. Only the first `squares` are read.
  HEDDLE_DETAIL_DEVICE static void add(sums_type& sums, const T* image, const std::uint32_t* taps,
                                       int squares, int own) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
    std::uint32_t band[(2 * Squares) + 1] = {};  // for every eighth tap, from -8 on
    HEDDLE_DETAIL_UNROLL
    for (int i = 0; i < 2 * Squares; ++i)
      band[i + 1] = taps[band_lead + (8 * i) + (own % 4 * 2) - (own / 4)];
    const auto first = static_cast<unsigned>(
        __cvta_generic_to_shared(image + ((own % 16 * pitch) + (own / 16 * 8))));
    HEDDLE_DETAIL_UNROLL
    for (int square = 0; square < all_squares; ++square) {
      if (square >= squares) break;
      std::uint32_t a[4];
      asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                   : "=r"(a[0]), "=r"(a[1]), "=r"(a[2]), "=r"(a[3])
                   : "r"(first + (square * band_square * unsigned{sizeof(T)}))
                   : "memory");
      HEDDLE_DETAIL_UNROLL
      for (int group = 0; group < groups; ++group) {
        if (meets(group, square))
          multiply(&sums.values[4 * group], a, &band[(2 * square) - group + 1]);
      }
    }
#else
    for (int i = 0; i < 4 * groups; ++i) {
      for (int k = 0; k < squares * band_square; ++k) {
        if (!meets(i / 4, k / band_square)) continue;
        const int tap = k - column_of(own, i);
        const auto bits = static_cast<std::uint16_t>(tap < -band_lead ? 0 : taps[band_lead + tap]);
        sums.values[i] += convert<float>(image[(row_of(own, i) * pitch) + k]) *
                          convert<float>(same_bits<T>(bits));
      }
    }
#endif
  }

 private:
  HEDDLE_DETAIL_INLINE static constexpr bool meets(int group, int square) {
    return square >= group / 2 && square < (group / 2) + Squares;
  }

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  HEDDLE_DETAIL_DEVICE static void multiply(float* d, const std::uint32_t* a,
                                            const std::uint32_t* b) {
#define HEDDLE_DETAIL_MMA(type)                                                       \
  asm volatile("mma.sync.aligned.m16n8k16.row.col.f32." type "." type                 \
               ".f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};" \
               : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])                       \
               : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]))
    if constexpr (std::is_same_v<T, __half>) {
      HEDDLE_DETAIL_MMA("f16");
    } else {
      HEDDLE_DETAIL_MMA("bf16");
    }
#undef HEDDLE_DETAIL_MMA
  }
#endif
};

}  // namespace heddle::detail
