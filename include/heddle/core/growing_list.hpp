// A list that is cheap for the compiler. In the planner `std::vector` would spend most of a
// constant expression's allowance of calls, and elsewhere it adds some 80 functions to a file for
// each type.
#pragma once

namespace heddle::detail {

template <class T>
class growing_list {
 public:
  constexpr growing_list() = default;
  constexpr explicit growing_list(int count)
      : items_(new T[count + 1]{}), count_(count), room_(count + 1) {}
  growing_list(const growing_list&) = delete;
  growing_list& operator=(const growing_list&) = delete;
  constexpr ~growing_list() { delete[] items_; }

  [[nodiscard]] constexpr int size() const { return count_; }
  constexpr T& operator[](int i) const { return items_[i]; }
  [[nodiscard]] constexpr T* begin() const { return items_; }
  [[nodiscard]] constexpr T* end() const { return items_ + count_; }

  constexpr void push(T item) {
    if (count_ == room_) {
      room_ = (4 * room_) + 16;
      T* const larger = new T[room_]{};
      for (int i = 0; i < count_; ++i) larger[i] = items_[i];
      delete[] items_;
      items_ = larger;
    }
    items_[count_++] = item;
  }

  constexpr T pop() { return items_[--count_]; }

 private:
  T* items_ = nullptr;
  int count_ = 0;
  int room_ = 0;
};

}  // namespace heddle::detail
