// What the functions that bridge.py writes are made of: their operands come from numpy arrays, and
// their results go back into new ones. nvcc builds them for hd::gpu, and a C++ compiler for
// hd::cpu or the emulator.
#ifndef HEDDLE_TESTS_PEERS_BRIDGE_HPP  // g++ warns of `#pragma once` in a header that it
                                       // precompiles
#define HEDDLE_TESTS_PEERS_BRIDGE_HPP

#include <cstdint>
#include <cstring>
#include <exception>
#include <heddle/nn.hpp>
#include <heddle/vision.hpp>
#include <span>

#include "../support/halves.hpp"

#ifdef __CUDACC__
#include <heddle/gpu.cuh>
using executor = heddle::gpu;
#elif defined(HEDDLE_TEST_EMULATED)
#include "../emulator/executor.hpp"
using executor = heddle::testing::emulator;
#else
using executor = heddle::cpu;
#endif

namespace hd = heddle;
using namespace hd::literals;

// The same as `Call` in bridge.py.
struct call {
  const void* const* arrays;
  const std::uint64_t* numbers;
  void* (*new_result)(const std::int64_t* extents);
  void (*report)(const char* message);

  template <class T>
  T number(int place) const {
    T value;
    std::memcpy(static_cast<void*>(&value), numbers + place, sizeof(T));
    return value;
  }

  template <class Tensor>
  Tensor filled(Tensor tensor, int place) const {
    const auto* first = static_cast<const typename Tensor::value_type*>(arrays[place]);
    hd::copy(executor{}, tensor, std::span(first, tensor.size()));
    return tensor;
  }

  template <class Tensor, class Expression, class... Extents>
  void give(Tensor tensor, const Expression& e, Extents... extents) const {
    hd::run(executor{}, hd::assign(tensor, e));
    const std::int64_t shape[] = {std::int64_t(extents)..., 0};
    std::span result(static_cast<typename Tensor::value_type*>(new_result(shape)), tensor.size());
    hd::copy(executor{}, result, tensor);
  }
};

#endif
