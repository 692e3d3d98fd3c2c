// The demo's GPU half, declared so that the rest needs no CUDA.
#pragma once

#include <optional>

#include "image.hpp"

namespace demo {

// Runs the pipeline on the GPU, or returns nothing if there is none.
std::optional<image> process_on_gpu(const std::optional<image>& input);

}  // namespace demo
