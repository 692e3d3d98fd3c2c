// What the classic operators share: tensors taken by position, and checks that name the argument.
#pragma once

#include <heddle/heddle.hpp>
#include <string_view>

namespace heddle::detail {

using nchw = axes<'n', 'c', 'h', 'w'>;

/// `v` with its axes renamed by position to the last ones of `Axes`; any before those have extent
/// 1. All extents and strides become run-time values, so that all callers share their kernels. Only
/// with `UnitStride` is the last stride, which must then be 1, a constant.
template <class Axes, bool UnitStride, class View>
auto by_position(const View& v) {
  const auto value_of = [](const auto& values, int place, index otherwise) {
    const int own = place - (Axes::rank - View::shape_type::rank);
    return own < 0 ? otherwise : values.values[own];
  };
  const auto shape =
      tabulate(Axes{}, [&]<char A>(axis<A>) { return value_of(v.shape, position<Axes, A>, 1); });
  const auto strides = tabulate(Axes{}, [&]<char A>(axis<A>) {
    if constexpr (UnitStride && A == last_letter<Axes>) {
      return one{};
    } else {
      return value_of(v.strides, position<Axes, A>, 0);
    }
  });
  return make_view(v.pointer, shape, strides);
}

/// A tensor argument, with the names that a message needs.
template <class View>
struct tensor_argument {
  using names = typename View::shape_type::names;

  const char* entry;
  const char* name;
  View view;

  /// The extent of an axis, or 1 if there is no such axis.
  index operator[](char letter) const {
    const int place = find_letter(names::letters, letter);
    return place < 0 ? 1 : view.shape.values[place];
  }

  void require_extent(char letter, index needed) const {
    if ((*this)[letter] != needed) refuse(letter, "", needed);
  }

  void require_extents(std::string_view letters, index least, index most = INT64_MAX) const {
    for (const char letter : letters) {
      if ((*this)[letter] < least) refuse(letter, "at least ", least);
      if ((*this)[letter] > most) refuse(letter, "at most ", most);
    }
  }

  template <class Other>
  void require_like(const tensor_argument<Other>& other, std::string_view letters) const {
    for (const char letter : letters) require_extent(letter, other[letter]);
  }

  /// Refuses an output that shares memory with itself or with one of the inputs.
  template <class... Inputs>
  void require_apart(const tensor_argument<Inputs>&... inputs) const {
    if (const char letter = self_overlap(memory()); letter != '\0') {
      fail(entry, "the strides of '", name, "' make it overlap itself along axis ", letter);
    }
    const auto check = [&](const char* input, const region& read) {
      if (overlap(memory(), read)) fail(entry, "'", name, "' overlaps '", input, "'");
    };
    (check(inputs.name, inputs.memory()), ...);
  }

  [[nodiscard]] region memory() const { return region(view); }

  [[noreturn]] void refuse(char letter, const char* bound, index needed) const {
    fail(entry, "'", name, "' has extent ", (*this)[letter], " on axis ", letter, " of \"",
         &names::letters[0], "\", but needs ", bound, needed);
  }
};

/// The number of axes of a view, a tensor or an expression.
template <class X>
inline constexpr int rank_of = decltype(shape_of(std::declval<const X&>()))::rank;

/// Takes the arguments of one classic operator.
struct entry_point {
  const char* name;

  template <class Axes, stored X>
  auto input(const char* argument_name, const X& x) const {
    const auto v = as_view(x);
    const typename X::value_type* pointer = v.pointer;
    return take<Axes>(argument_name, make_view(pointer, v.shape, v.strides));
  }

  template <class Axes, stored X>
  auto output(const char* argument_name, X&& x) const {
    return take<Axes>(argument_name, output_view(std::forward<X>(x)));
  }

  /// A wrong rank shows in the types, but these operators throw for it, as their originals do.
  template <class Axes, class View>
  auto take(const char* argument_name, const View& v) const {
    constexpr int rank = View::shape_type::rank;
    constexpr bool unit_stride = View::strides_type::statics[greater(rank - 1, 0)] == 1;
    require_rank(argument_name, rank, Axes::rank, Axes::letters);
    const auto renamed = by_position<Axes, unit_stride>(v);
    return tensor_argument<std::remove_const_t<decltype(renamed)>>{name, argument_name, renamed};
  }

  void require_rank(const char* argument_name, int rank, int needed, const char* layout) const {
    if (rank != needed) {
      fail(name, "'", argument_name, "' has rank ", rank, ", but needs rank ", needed, ", as \"",
           layout, "\"");
    }
  }

  void require_range(const char* argument_name, index value, index least, index most) const {
    if (value < least || value > most) {
      fail(name, "'", argument_name, "' is ", value, ", but the ", value < least ? "least" : "most",
           " allowed is ", value < least ? least : most);
    }
  }
};

}  // namespace heddle::detail
