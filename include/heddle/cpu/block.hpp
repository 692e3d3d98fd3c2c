// The cpu executor evaluates a tree one node at a time, for a block of a few lines. Each node is
// then a plain loop over adjacent elements in the cache, which a compiler vectorises.
#pragma once

#include <cstring>
#include <heddle/core/axes.hpp>
#include <heddle/core/constant.hpp>
#include <new>

namespace heddle::detail::on_cpu {

/// The most lines in a block: the channels of an interleaved pixel.
inline constexpr int most_planes = 4;

/// Memory for elements of any type. It keeps its contents when it grows.
class host_buffer {
 public:
  host_buffer() = default;
  host_buffer(const host_buffer&) = delete;
  host_buffer& operator=(const host_buffer&) = delete;
  ~host_buffer() { ::operator delete(data_, alignment); }

  template <class T>
  T* with_room(index count) {
    if (const auto bytes = static_cast<std::size_t>(count) * sizeof(T); bytes > bytes_) grow(bytes);
    return as<T>();
  }

  template <class T>
  [[nodiscard]] T* as() const {
    return static_cast<T*>(data_);
  }

 private:
  static constexpr std::align_val_t alignment{64};

  void grow(std::size_t least) {
    const std::size_t bytes = greater(least, 2 * bytes_);
    void* const larger = ::operator new(bytes, alignment);
    if (bytes_ != 0) std::memcpy(larger, data_, bytes_);
    ::operator delete(data_, alignment);
    data_ = larger;
    bytes_ = bytes;
  }

  void* data_ = nullptr;
  std::size_t bytes_ = 0;
};

/// What a node keeps from one block to the next. Whoever fills it sets `size`.
struct memo {
  enum class topic : std::uint8_t { rows, weights, columns, values };

  const void* node;
  topic about;
  index first;
  int count;
  memo* next;
  index size = -1;
  host_buffer parts[3] = {};
};

/// The value of a shared node for the current block. `outer` leads to those that were bound before.
struct bound_value {
  int key;
  const void* data;
  index pitch;
  const bound_value* outer;
};

/// All that one thread needs to evaluate blocks.
class block_context {
 public:
  /// The elements from one line of a temporary to the next, and so the most that a line may have.
  const int pitch;
  const bound_value* bound = nullptr;
  /// A number for this evaluation of the innermost short reduction, and how many there have been.
  index reduction = 0;
  index reductions = 0;

  block_context(int line_pitch, int planes) : pitch(line_pitch), planes_(planes) {}
  block_context(const block_context&) = delete;
  block_context& operator=(const block_context&) = delete;
  ~block_context() {
    while (memos_ != nullptr) delete std::exchange(memos_, memos_->next);
    while (spare_ != nullptr) delete std::exchange(spare_, spare_->next);
  }

  /// The coordinate of the block's first element along an axis.
  index& at(char letter) { return coordinates_[static_cast<unsigned char>(letter) % letters]; }

  /// A node's memo for a stretch of an axis. It lasts until the node asks for another on the topic.
  memo& memo_for(const void* node, memo::topic about, index first = 0, int count = 0) {
    memo* newest = nullptr;
    int found = 0;
    for (memo* m = memos_; m != nullptr; m = m->next) {
      if (m->node != node || m->about != about) continue;
      if (m->first == first && m->count == count) return *m;
      if (found++ == 0) newest = m;
    }
    if (found < most_memos) return *(memos_ = new memo{node, about, first, count, memos_});
    newest->first = first;
    newest->count = count;
    newest->size = -1;
    return *newest;
  }

 private:
  friend class temporaries;

  static constexpr unsigned letters = 128;
  /// Enough for the strips of a wide image, and yet a bound for a long signal.
  static constexpr int most_memos = 16;

  struct slot {
    host_buffer memory;
    slot* next = nullptr;
  };

  int planes_;
  index coordinates_[letters] = {};
  memo* memos_ = nullptr;
  slot* spare_ = nullptr;
  slot** unused_ = &spare_;
};

/// `count` neighbours along one axis, for each of `planes` neighbours along another. An axis may be
/// 0, with a count of 1. All of its elements lie in the node that is asked for them.
struct block {
  block_context* context;
  char along;
  char across;
  int count;
  int planes;

  [[nodiscard]] index& at(char letter) const { return context->at(letter); }
  [[nodiscard]] index pitch() const { return context->pitch; }
  [[nodiscard]] block with_count(int other) const {
    return {context, along, across, other, planes};
  }

  /// The part of it that a node with these axes tells apart.
  [[nodiscard]] block over(const char* letters) const {
    block part{context, '\0', '\0', 1, 1};
    for (; *letters != '\0'; ++letters) {
      if (*letters == along) {
        part.along = along;
        part.count = count;
      } else if (*letters == across) {
        part.across = across;
        part.planes = planes;
      }
    }
    return part;
  }
};

/// Memory for blocks, which is given back at the end of the scope.
class temporaries {
 public:
  explicit temporaries(const block& b) : context_(b.context), first_(context_->unused_) {}
  temporaries(const temporaries&) = delete;
  temporaries& operator=(const temporaries&) = delete;
  ~temporaries() { context_->unused_ = first_; }

  template <class T>
  T* take() {
    return static_cast<T*>(take_bytes(sizeof(T)));
  }

 private:
  void* take_bytes(index each) {
    block_context::slot*& own = *context_->unused_;
    if (own == nullptr) own = new block_context::slot;
    context_->unused_ = &own->next;
    return own->memory.with_room<char>(each * context_->pitch * context_->planes_);
  }

  block_context* context_;
  block_context::slot** first_;
};

/// Moves the block along an axis until the end of the scope.
class moved_coordinate {
 public:
  moved_coordinate(const block& b, char letter) : place_(&b.at(letter)), first_(*place_) {}
  moved_coordinate(const moved_coordinate&) = delete;
  moved_coordinate& operator=(const moved_coordinate&) = delete;
  ~moved_coordinate() { *place_ = first_; }

  [[nodiscard]] index original() const { return first_; }
  void set(index coordinate) const { *place_ = coordinate; }

 private:
  index* place_;
  index first_;
};

/// A block's values. The elements of a line are adjacent, and equal lines have a pitch of 0.
template <class T>
struct lines {
  const T* data;
  index pitch;
};

}  // namespace heddle::detail::on_cpu
