// Arrays of gigabytes that hold zeros, but for their far corner. On the host only the pages that
// are written take memory.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "array.hpp"
#include "element.hpp"

namespace test {

using long_list = std::vector<std::int64_t>;

// A view without a type. Its lists are in layout order.
struct region {
  void* origin;
  long_list extents;
  long_list strides;
};

using zeros = std::unique_ptr<void, std::function<void(void*)>>;
zeros make_zeros(std::size_t bytes);

class sparse {
 public:
  // Strides are positive, and the last is 1.
  sparse(element type, std::string layout, long_list extents, long_list strides);

  const region& whole() const { return whole_; }

  // The corner is the box of this shape that holds the last element.
  void store_corner(const oracle::array& values);
  oracle::array load_corner(const oracle::shape& form) const;

 private:
  // `visit(point, address)` for each element of the corner.
  void walk(const oracle::shape& form,
            const std::function<void(const oracle::point&, void*)>& visit) const;

  element type_;
  std::string layout_;
  zeros block_;
  region whole_;
};

}  // namespace test
