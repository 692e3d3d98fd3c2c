// The demo's GPU half in a build without nvcc, which can use no GPU.
#include "on_gpu.hpp"

namespace demo {

std::optional<image> process_on_gpu(const std::optional<image>&) { return std::nullopt; }

}  // namespace demo
