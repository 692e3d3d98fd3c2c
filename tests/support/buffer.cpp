// Filling, poisoning and checking buffers.
#include "buffer.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <random>
#include <sstream>
#include <utility>

#include "memory.hpp"

namespace test {
namespace {

static_assert(std::endian::native == std::endian::little,
              "an element is the low bytes of its bits");

constexpr std::size_t guard_bytes = 2 * memory::alignment;

std::minstd_rand& generator() {
  static std::minstd_rand
      instance;  // NOLINT(*-random-generator-seed, cert-*): failures must repeat
  return instance;
}

int random_between(int low, int high) {
  return low + static_cast<int>(generator()() % static_cast<unsigned>(high - low + 1));
}

bool agrees(element type, std::uint64_t actual, std::uint64_t expected, double tolerance) {
  if (actual == expected) return true;
  if (type.kind != element::family::floating) return false;
  const double got = type.decode(actual);
  const double wanted = type.decode(expected);
  if (std::isnan(wanted)) return std::isnan(got);
  return std::isfinite(wanted) && std::abs(got - wanted) <= tolerance * (1 + std::abs(wanted));
}

}  // namespace

void reseed() {
  generator().seed();
}  // NOLINT(*-random-generator-seed, cert-*): failures must repeat

oracle::list strides_of(const oracle::list& extents, int row_padding) {
  oracle::list strides(extents.size());
  int stride = 1;
  for (std::size_t i = extents.size(); i > 0; --i) {
    strides[i - 1] = stride;
    stride = stride * extents[i - 1] + (i == extents.size() ? row_padding : 0);
  }
  return strides;
}

buffer::buffer(element type, oracle::shape form, oracle::list strides, int offset, filler gaps)
    : type_(type),
      form_(std::move(form)),
      strides_(std::move(strides)),
      gaps_(gaps),
      block_(nullptr, memory::release) {
  const auto bytes = static_cast<std::size_t>(type.bytes);
  first_ = last_ = origin_ = guard_bytes + static_cast<std::size_t>(offset) * bytes;
  for (std::size_t i = 0; i < strides_.size() && form_.count() > 0; ++i) {
    origin_ += static_cast<std::size_t>(std::max(-strides_[i], 0) * (form_.extents[i] - 1)) * bytes;
  }
  form_.for_each([&](const oracle::point& at) {
    int distance = 0;
    for (std::size_t i = 0; i < strides_.size(); ++i) distance += at[form_.axes[i]] * strides_[i];
    positions_.push_back(origin_ + static_cast<std::size_t>(distance) * bytes);
    last_ = std::max(last_, positions_.back() + bytes);
  });
  block_.reset(memory::allocate(last_ + guard_bytes));

  const bool has_sign =
      type.kind == element::family::signed_integer || type.kind == element::family::floating;
  randomise(has_sign ? -100 : 0, type.kind == element::family::boolean ? 1 : 100);
}

void* buffer::origin() const { return static_cast<unsigned char*>(block_.get()) + origin_; }

void buffer::store(const oracle::array& values) { store_bits(encoded(values)); }
void buffer::store_list(const std::vector<double>& values) { store({form_, values}); }

void buffer::store_bits(const std::vector<std::uint64_t>& bits) {
  const image bytes = image_of(bits);
  values_ = decoded(bits_of(bytes));  // elements may share an address
  upload(bytes);
}

void buffer::randomise(int low, int high) {
  store({form_, [&](const oracle::point&) { return random_between(low, high); }});
}

void buffer::randomise_reals(double low, double high) {
  constexpr int steps = 1'000'000'007;
  store({form_, [&](const oracle::point&) {
           return low + (high - low) * random_between(0, steps) / steps;
         }});
}

void buffer::randomise_taps() {
  store({form_, [](const oracle::point&) {
           const int tap = random_between(-3, 4);
           return tap > 0 ? tap : tap - 1;
         }});
}

void buffer::restore() { upload(image_of(encoded(values_))); }

void buffer::poison(const oracle::array& expected) {
  std::vector<std::uint64_t> bits = encoded(expected);
  for (std::uint64_t& each : bits) {
    if (type_.kind == element::family::floating) {
      each = std::isnan(type_.decode(each)) ? 0 : ~std::uint64_t{0};
    } else {
      each ^= 1U;
    }
  }
  upload(image_of(bits));
}

oracle::array buffer::load() const { return decoded(load_bits()); }
std::vector<std::uint64_t> buffer::load_bits() const { return bits_of(download()); }

std::string buffer::difference(const oracle::array& expected, double tolerance) const {
  const image bytes = download();
  const std::vector<std::uint64_t> actual = bits_of(bytes);
  const std::vector<std::uint64_t> wanted = encoded(expected);
  for (std::size_t i = 0; i < actual.size(); ++i) {
    if (agrees(type_, actual[i], wanted[i], tolerance)) continue;
    std::ostringstream text;
    text.precision(17);
    text << describe(i) << " is " << type_.decode(actual[i]) << ", not " << type_.decode(wanted[i]);
    return text.str();
  }
  const image intact = image_of(actual);
  if (bytes == intact) return {};
  const auto stray =
      std::mismatch(bytes.begin(), bytes.end(), intact.begin()).first - bytes.begin();
  return "byte " + std::to_string(stray - static_cast<std::ptrdiff_t>(origin_)) +
         " belongs to no element, but was written";
}

void buffer::require(const oracle::array& expected, double tolerance,
                     std::source_location caller) const {
  const std::string fault = difference(expected, tolerance);
  INFO(std::string(caller.file_name()), ":", caller.line(), ": ", fault);
  REQUIRE(fault.empty());
}

std::vector<std::uint64_t> buffer::encoded(const oracle::array& values) const {
  for (const char axis : values.form().axes) {
    if (!form_.has(axis) || form_.extent(axis) != values.extent(axis)) {
      FAIL("the oracle's array does not fit the buffer along ", axis);
    }
  }
  std::vector<std::uint64_t> bits;
  bits.reserve(positions_.size());
  form_.for_each([&](const oracle::point& at) { bits.push_back(type_.encode(values[at])); });
  return bits;
}

oracle::array buffer::decoded(const std::vector<std::uint64_t>& bits) const {
  std::vector<double> values(bits.size());
  for (std::size_t i = 0; i < bits.size(); ++i) values[i] = type_.decode(bits[i]);
  return {form_, std::move(values)};
}

buffer::image buffer::image_of(const std::vector<std::uint64_t>& bits) const {
  image bytes(last_ + guard_bytes, static_cast<unsigned char>(gaps_));
  for (std::size_t i = 0; i < positions_.size(); ++i) {
    std::memcpy(&bytes[positions_[i]], &bits.at(i), static_cast<std::size_t>(type_.bytes));
  }
  return bytes;
}

std::vector<std::uint64_t> buffer::bits_of(const image& bytes) const {
  std::vector<std::uint64_t> bits(positions_.size());
  for (std::size_t i = 0; i < positions_.size(); ++i) {
    std::memcpy(&bits[i], &bytes[positions_[i]], static_cast<std::size_t>(type_.bytes));
  }
  return bits;
}

void buffer::upload(const image& bytes) {
  memory::unfence(block_.get(), bytes.size());
  memory::upload(block_.get(), bytes.data(), bytes.size());
  fence_guards();
}

buffer::image buffer::download() const {
  image bytes(last_ + guard_bytes);
  memory::unfence(block_.get(), bytes.size());
  memory::download(bytes.data(), block_.get(), bytes.size());
  fence_guards();
  return bytes;
}

void buffer::fence_guards() const {
  memory::fence(block_.get(), first_);
  memory::fence(static_cast<unsigned char*>(block_.get()) + last_, guard_bytes);
}

std::string buffer::describe(std::size_t position) const {
  std::string text;
  for (std::size_t i = form_.axes.size(); i > 0; --i) {
    const auto extent = static_cast<std::size_t>(form_.extents[i - 1]);
    text.insert(0, std::string{' ', form_.axes[i - 1], '='} + std::to_string(position % extent) +
                       "/" + std::to_string(extent));
    position /= extent;
  }
  return "the element at" + text;
}

}  // namespace test
