// A strided array in the executors' memory, between guard bands, that can be compared with the
// oracle's.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <source_location>
#include <string>
#include <vector>

#include "array.hpp"
#include "element.hpp"

namespace test {

// Where the rows of an array lie, in elements.
struct placement {
  int offset = 0;       // of the lowest address, from an aligned one
  int row_padding = 0;  // after each row
};

oracle::list strides_of(const oracle::list& extents, int row_padding = 0);

// The byte around and between the elements. An input's is NaN, which spoils any sum that it enters.
// An output's differs, so that a copy of too much shows.
enum class filler : unsigned char { input = 0xFF, output = 0xA5 };

class buffer {
 public:
  // Starts with whole numbers of at most 100, which every element type holds and whose sums are
  // exact in float, so that most checks need no tolerance. They depend only on the test case and on
  // its buffers so far.
  buffer(element type, oracle::shape form, oracle::list strides, int offset, filler gaps);

  void* origin() const;
  element type() const { return type_; }

  // What was last stored from the host. Running a statement does not change it.
  const oracle::array& values() const { return values_; }

  void store(const oracle::array& values);
  void store_list(const std::vector<double>& values);
  void store_bits(const std::vector<std::uint64_t>& bits);
  void randomise(int low, int high);
  void randomise_reals(double low, double high);
  void randomise_taps();  // 1 to 4, of either sign: never 0, so that every tap counts

  void restore();  // back to values()
  void poison(
      const oracle::array& expected);  // makes every element wrong; NaN, where that is wrong

  oracle::array load() const;
  std::vector<std::uint64_t> load_bits() const;

  // The first element that is not `expected` rounded to the element type, within tolerance * (1 +
  // |expected|), or the first changed byte that belongs to no element. Empty if there is neither.
  std::string difference(const oracle::array& expected, double tolerance = 0) const;

  // Ends the test case on a difference.
  void require(const oracle::array& expected, double tolerance = 0,
               std::source_location caller = std::source_location::current()) const;

 private:
  using image = std::vector<unsigned char>;

  std::vector<std::uint64_t> encoded(const oracle::array& values) const;
  oracle::array decoded(const std::vector<std::uint64_t>& bits) const;
  image image_of(const std::vector<std::uint64_t>& bits) const;
  std::vector<std::uint64_t> bits_of(const image& bytes) const;
  void upload(const image& bytes);
  image download() const;
  void fence_guards() const;
  std::string describe(std::size_t position) const;

  element type_;
  oracle::shape form_;
  oracle::list strides_;
  filler gaps_;
  std::vector<std::size_t> positions_;  // of each element in layout order, in bytes
  std::size_t first_ = 0;               // the bytes [first_, last_) span the elements
  std::size_t last_ = 0;
  std::size_t origin_ = 0;
  std::unique_ptr<void, void (*)(void*)> block_;
  oracle::array values_ = 0.0;
};

// Restarts the random numbers.
void reseed();

}  // namespace test
