// Small blocks of workspace that stay with their streams. To allocate and free one takes 2 us,
// which is a fifth of a short run. The stream's order keeps one use of a block apart from the next.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <utility>

namespace heddle::detail {

class stream_blocks {
 public:
  /// A block of this stream's that no other thread is using, or null if there can be none.
  /// `allocate(bytes)` and `release(pointer)` work in the stream's order.
  template <class Allocate, class Release>
  void* take(unsigned long long stream, std::size_t bytes, const Allocate& allocate,
             const Release& release) {
    block* const own = find([&](const block& each) { return each.stream == stream; });
    if (own != nullptr) {
      if (own->is_busy) return nullptr;
      if (own->bytes >= bytes) {
        own->is_busy = true;
        return own->pointer;
      }
    }
    if (bytes > largest_bytes) return nullptr;
    const std::size_t wanted = std::bit_ceil(std::max(bytes, least_bytes));
    const std::size_t others = total_bytes_ - (own == nullptr ? 0 : own->bytes);
    if (others + wanted > most_total_bytes) return nullptr;
    const block made{stream, allocate(wanted), wanted, true};
    total_bytes_ = others + wanted;
    if (own == nullptr) {
      blocks_[count_++] = made;
    } else {
      release(std::exchange(*own, made).pointer);
    }
    return made.pointer;
  }

  /// Returns whether the block is one of these.
  bool put_back(const void* pointer) {
    block* const found = find([&](const block& each) { return each.pointer == pointer; });
    if (found != nullptr) found->is_busy = false;
    return found != nullptr;
  }

 private:
  struct block {
    unsigned long long stream;
    void* pointer;
    std::size_t bytes;
    bool is_busy;
  };

  /// A run that needs more takes so long that the allocation does not show.
  static constexpr std::size_t largest_bytes = std::size_t{32} << 20U;
  /// Nothing tells when a stream is destroyed, so its block stays. These bound what that can cost,
  /// in memory and in the search.
  static constexpr std::size_t most_total_bytes = std::size_t{64} << 20U;
  static constexpr std::size_t least_bytes = std::size_t{1} << 20U;

  template <class Test>
  block* find(const Test& test) {
    block* const found = std::find_if(blocks_, blocks_ + count_, test);
    return found == blocks_ + count_ ? nullptr : found;
  }

  block blocks_[most_total_bytes / least_bytes] = {};
  std::size_t count_ = 0;
  std::size_t total_bytes_ = 0;
};

}  // namespace heddle::detail
