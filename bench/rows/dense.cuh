// Dense layers, forward and in both adjoints. Every number in them is a run-time value.
#pragma once

#include "operands.cuh"

namespace bench {

// What an H100's tensor cores sustain, in operations a microsecond.
constexpr double f16_rate = 740e6;
constexpr double tf32_rate = 370e6;

enum class pass : std::uint8_t { forward, data, filter };

struct layer {
  int batch, inputs, side, outputs, taps, stride, padding;

  [[nodiscard]] __host__ __device__ int result_side() const {
    return ((side + (2 * padding) - taps) / stride) + 1;
  }
};

// Halves lie channels last, and floats in planes. Both are read as (n, c, h, w).
template <class T>
struct layouts {
  static constexpr bool planar = std::is_same_v<T, float>;

  static auto image(int n, int c, int side) {
    if constexpr (planar) {
      return input<"nchw", T>(n, c, side, side);
    } else {
      return input<"nhwc", T>(n, side, side, c);
    }
  }

  static auto filter(const layer& l) {
    if constexpr (planar) {
      return input<"kcrs", T>(l.outputs, l.inputs, l.taps, l.taps);
    } else {
      return input<"krsc", T>(l.outputs, l.taps, l.taps, l.inputs);
    }
  }

  template <class Operand>
  static double read(const Operand& x, index n, index c, index i, index j) {
    return planar ? x(n, c, i, j) : x(n, i, j, c);
  }

  template <class Reference>
  static auto in_layout(const Reference& f) {
    return
        [f](index n, index a, index b, index c) { return planar ? f(n, a, b, c) : f(n, c, a, b); };
  }

  __device__ static index offset(int channels, int side, index n, int c, int i, int j) {
    return planar ? (((((n * channels) + c) * side) + i) * side) + j
                  : (((((n * side) + i) * side) + j) * channels) + c;
  }
};

// One weight's gradient, in double.
template <class T>
__global__ void add_weight(double* sum, layer l, const T* x, const T* dy, int k, int c, int r,
                           int s) {
  const int side = l.result_side();
  double own = 0;
  for (index pixel = thread_in_grid(); pixel < index{l.batch} * side * side;
       pixel += grid_threads) {
    const index n = pixel / side / side;
    const auto i = static_cast<int>(pixel / side % side);
    const auto j = static_cast<int>(pixel % side);
    const int y = (i * l.stride) + r - l.padding;
    const int z = (j * l.stride) + s - l.padding;
    if (y < 0 || y >= l.side || z < 0 || z >= l.side) continue;
    own += double{static_cast<float>(dy[layouts<T>::offset(l.outputs, side, n, k, i, j)])} *
           static_cast<float>(x[layouts<T>::offset(l.inputs, l.side, n, c, y, z)]);
  }
  for (int distance = warpSize / 2; distance > 0; distance /= 2)
    own += __shfl_down_sync(~0U, own, distance);
  if (threadIdx.x % warpSize == 0 && own != 0) atomicAdd(sum, own);
}

template <class T, class Image, class Filter>
auto forward_reference(const layer& l, const Image& x, const Filter& f) {
  using as = layouts<T>;
  return [=](index n, index k, index i, index j) {
    double sum = 0;
    for (int tap = 0; tap < l.taps * l.taps; ++tap) {
      const index row = (i * l.stride) + (tap / l.taps) - l.padding;
      const index column = (j * l.stride) + (tap % l.taps) - l.padding;
      for (int c = 0; c < l.inputs && inside(row, l.side) && inside(column, l.side); ++c)
        sum += as::read(x, n, c, row, column) * as::read(f, k, c, tap / l.taps, tap % l.taps);
    }
    return sum;
  };
}

template <class T, class Image, class Filter>
auto data_reference(const layer& l, const Image& dy, const Filter& f) {
  using as = layouts<T>;
  const auto window = [l](index place) { return place % l.stride == 0 ? place / l.stride : -1; };
  return [=](index n, index c, index i, index j) {
    double sum = 0;
    for (int tap = 0; tap < l.taps * l.taps; ++tap) {
      const index row = window(i + l.padding - (tap / l.taps));
      const index column = window(j + l.padding - (tap % l.taps));
      if (!inside(row, l.result_side()) || !inside(column, l.result_side())) continue;
      for (int k = 0; k < l.outputs; ++k)
        sum += as::read(dy, n, k, row, column) * as::read(f, k, c, tap / l.taps, tap % l.taps);
    }
    return sum;
  };
}

template <class T, class Image>
auto filter_reference(const layer& l, const Image& x, const Image& dy) {
  return [=, sum = allocate<double>(1)](int k, int c, int r, int s) {
    double value = 0;
    require(cudaMemsetAsync(sum.get(), 0, sizeof value));
    add_weight<<<grid_blocks, block_threads>>>(sum.get(), l, static_cast<const T*>(x.data.data()),
                                               static_cast<const T*>(dy.data.data()), k, c, r, s);
    require(cudaMemcpy(&value, sum.get(), sizeof value, cudaMemcpyDeviceToHost));
    return value;
  };
}

template <class T, pass Pass, class... Tf32>
job dense_job(const layer& l, const Tf32&... tf32) {
  using as = layouts<T>;
  const auto x = as::image(l.batch, l.inputs, l.side);
  const auto f = as::filter(l);
  const auto y = as::image(l.batch, l.outputs, l.result_side());
  const auto result = hd::conv(hd::let<"x">(x.view), hd::let<"f">(f.view), hd::stride(l.stride),
                               hd::padding(l.padding), tf32...);
  const auto finished = [&](const auto& out, const auto& e, const auto& reference) {
    constexpr bool rough = sizeof...(Tf32) > 0;
    const double of_floats = rough ? tolerance::tf32 : tolerance::f32;
    const double most_error = as::planar ? of_floats : tolerance::f16;
    job made{run_of(hd::assign(out.view, e)),
             {expect(out, most_error, as::in_layout(reference))},
             bytes_of(x, f, y),
             y.data.size() * 2 * l.inputs * l.taps * l.taps};
    if (rough || !as::planar) made.matrix_rate = rough ? tf32_rate : f16_rate;
    return made;
  };

  if constexpr (Pass == pass::forward) {
    return finished(y, result, forward_reference<T>(l, x, f));
  } else if constexpr (Pass == pass::data) {
    return finished(x, hd::grad<"x">(result, y.view), data_reference<T>(l, y, f));
  } else {
    return finished(f, hd::grad<"f">(result, y.view), filter_reference<T>(l, x, y));
  }
}

// A row that is held to cuDNN, which PyTorch's eager mode calls.
template <class T, pass Pass = pass::forward, class... Tf32>
row dense_row(const std::string& id, std::optional<double> must, const layer& l, Tf32... tf32) {
  const auto number = [](int value) { return std::to_string(value); };
  const std::string title = number(l.inputs) + " to " + number(l.outputs) + ", " + number(l.taps) +
                            "x" + number(l.taps) + "/" + number(l.stride) + " on " + number(l.side);
  return {id, title, must,
          [=](nudge by) {
            layer nudged = l;
            nudged.side = by(l.side);
            return dense_job<T, Pass>(nudged, tf32...);
          },
          "eager"};
}

}  // namespace bench
