// Times work on the GPU, and measures the two ceilings that the floors come from.
#pragma once

#include <functional>

namespace bench {

// Microseconds a call, for work enqueued on the default stream: the median over batches of
// back-to-back calls, with a CUDA event between batches.
double median_microseconds(const std::function<void()>& enqueue);

// Bytes read plus bytes written a microsecond, by a device-to-device copy.
double measure_copy_rate();

// Operations a microsecond in float, counting a fused multiply-add as two.
double measure_arithmetic_rate();

}  // namespace bench
