// Reaching the corner of a sparse array.
#include "sparse.hpp"

#include <utility>

#include "memory.hpp"

namespace test {

zeros make_zeros(std::size_t bytes) {
  return {memory::reserve(bytes), [bytes](void* block) { memory::unreserve(block, bytes); }};
}

sparse::sparse(element type, std::string layout, long_list extents, long_list strides)
    : type_(type), layout_(std::move(layout)) {
  std::int64_t span = 1;
  for (std::size_t i = 0; i < extents.size(); ++i) span += (extents[i] - 1) * strides[i];
  block_ = make_zeros(static_cast<std::size_t>(span * type.bytes));
  whole_ = {block_.get(), std::move(extents), std::move(strides)};
}

void sparse::walk(const oracle::shape& form,
                  const std::function<void(const oracle::point&, void*)>& visit) const {
  form.for_each([&](const oracle::point& at) {
    std::int64_t offset = 0;
    for (std::size_t i = 0; i < layout_.size(); ++i)
      offset += (whole_.extents[i] - form.extent(layout_[i]) + at[layout_[i]]) * whole_.strides[i];
    visit(at, static_cast<unsigned char*>(whole_.origin) + (offset * type_.bytes));
  });
}

void sparse::store_corner(const oracle::array& values) {
  walk(values.form(), [&](const oracle::point& at, void* address) {
    const std::uint64_t bits = type_.encode(values[at]);
    memory::upload(address, &bits, static_cast<std::size_t>(type_.bytes));
  });
}

oracle::array sparse::load_corner(const oracle::shape& form) const {
  std::vector<double> values;
  walk(form, [&](const oracle::point&, const void* address) {
    std::uint64_t bits = 0;
    memory::download(&bits, address, static_cast<std::size_t>(type_.bytes));
    values.push_back(type_.decode(bits));
  });
  return {form, std::move(values)};
}

}  // namespace test
