// The packed device arrays that rows read and write. A random element is a hash of the array's seed
// and the element's offset, so the host knows every input without fetching any.
#pragma once

#include <cuda_fp16.h>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

namespace bench {

using index = std::int64_t;

enum class element { f32, f16, u8, u16 };

template <class T>
  requires std::same_as<T, float> || std::same_as<T, __half> ||
               (std::unsigned_integral<T> && sizeof(T) <= 2)
constexpr element element_of =
    static_cast<element>(std::integral<T> ? 1 + sizeof(T) : std::size_t{std::same_as<T, __half>});

// Calls f(T{}) for the type T that `type` stands for.
template <class F>
auto with_type(element type, F f) {
  if (type == element::u8) return f(std::uint8_t{});
  if (type == element::u16) return f(std::uint16_t{});
  return type == element::f32 ? f(float{}) : f(__half{});
}

// Copies share the memory.
class array {
 public:
  // It starts `lead` elements after an aligned address.
  array(element type, std::vector<index> extents, int lead = 0);

  element type() const { return type_; }
  const std::vector<index>& extents() const { return extents_; }
  void* data() const { return memory_.get(); }
  index size() const;
  index bytes() const;
  index offset(std::span<const index> position) const;

  // Fills the array with fresh values, uniform in [-1, 1), or for integers in [0, 256).
  void randomize();
  // The value that randomize() put at `position`.
  double random_value(std::span<const index> position) const;

 private:
  element type_;
  std::vector<index> extents_;
  std::shared_ptr<std::byte> memory_;
  std::uint64_t seed_ = 0;
};

// Values that are made on the host, and their copy on the device.
template <class T>
struct mirrored {
  explicit mirrored(std::vector<T> values);

  std::vector<T> host;
  std::shared_ptr<T> device;
};

// The numbers below `count` in a random order.
mirrored<int> permutation(int count);

// `count` random numbers below `limit`.
mirrored<int> random_indices(int count, int limit);

}  // namespace bench
