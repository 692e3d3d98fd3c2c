// Runs a CUDA grid on the host, one fibre a thread, so that kernels can be tested without a GPU.
#pragma once

#include <cstddef>
#include <functional>

namespace heddle::testing {

// The order in which blocks, and the threads of a block between two barriers, take their turns. A
// kernel without races gives the same result in both.
enum class thread_order { forward, reverse };

// The most shared memory that any GPU gives a block.
inline constexpr std::size_t most_block_bytes = std::size_t{227} * 1024;

class fibre;

// What one thread of a kernel sees of its block.
class block {
 public:
  unsigned thread() const { return thread_; }  // threadIdx.x
  unsigned index() const { return index_; }    // blockIdx.x
  void barrier() const;                        // __syncthreads()
  void pause() const;                          // lets the other threads run, as one does that spins
  unsigned char* shared() const { return shared_; }  // dynamic shared memory

 private:
  friend class fibre;
  block(fibre& owner, unsigned index, unsigned thread, unsigned char* shared)
      : owner_(&owner), index_(index), thread_(thread), shared_(shared) {}

  fibre* owner_;
  unsigned index_;
  unsigned thread_;
  unsigned char* shared_;
};

// Calls `body` once for each thread of each block. Shared memory is a 16-byte aligned heap block of
// exactly `shared_bytes`, so that AddressSanitizer sees an overrun, and starts each block as 0xFF,
// which is NaN in every floating type.
//
// Throws std::invalid_argument past CUDA's launch limits, std::logic_error if some threads of a
// block exit while others wait at a barrier, and whatever `body` throws.
void run_grid(unsigned blocks, unsigned threads, std::size_t shared_bytes, thread_order order,
              const std::function<void(const block&)>& body);

}  // namespace heddle::testing
