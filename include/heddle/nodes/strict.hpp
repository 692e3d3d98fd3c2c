// Strict nodes give the same bits in every kernel, so a value that a gradient compares can be
// computed in several. Otherwise a compiler is free to fuse a product with a sum in one of them.
#pragma once

#include <heddle/core/precision.hpp>
#include <heddle/core/rounded.hpp>
#include <heddle/nodes/elementwise.hpp>
#include <heddle/nodes/reduction.hpp>

namespace heddle::detail {

/// A policy's strict form, as `type`, if it has one. Those that only move values are their own.
template <class Policy>
struct strict_form {};
template <class Policy>
  requires(Policy::what == kind::leaf || Policy::what == kind::index_map ||
           Policy::what == kind::reference || Policy::what == kind::annotation)
struct strict_form<Policy> : std::type_identity<Policy> {};

template <>
struct strict_form<reshaping> : std::type_identity<reshaping> {};
template <class To>
struct strict_form<elementwise<conversion<To>>> : std::type_identity<elementwise<conversion<To>>> {
};

template <class Policy>
concept has_strict_form = requires { typename strict_form<typename launched<Policy>::type>::type; };

struct strict_summing : summing {
  using loose = summing;

  /// -0, which need not be added.
  template <class T>
  HEDDLE_DETAIL_INLINE static T neutral() {
    return -T{0};
  }

  template <class T>
  HEDDLE_DETAIL_INLINE T operator()(T a, T b) const {
    if constexpr (floating<T>) {
      return rounded_sum(a, b);
    } else {
      return wrapping_sum(a, b);
    }
  }
};

template <class Extents>
  requires is_short<Extents>
struct strict_form<reduction<summing, Extents>>
    : std::type_identity<reduction<strict_summing, Extents>> {};

}  // namespace heddle::detail
