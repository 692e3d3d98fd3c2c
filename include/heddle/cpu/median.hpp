// The reader of a median. Its network of comparisons runs on whole lines, one loop for each.
#pragma once

#include <heddle/cpu/reader.hpp>
#include <heddle/nodes/reduction.hpp>

namespace heddle::detail::on_cpu {

/// A term of a median for a block, in memory of its own.
template <class T>
struct sorted_term {
  const block* part;
  T* values;
};

/// Puts the lesser of each pair in `low`, and the greater in `high`. A NaN ends up in both.
template <class T>
[[gnu::noinline]] void order_lines(index count, T* __restrict low, T* __restrict high) {
  for (index i = 0; i < count; ++i) {
    const T a = low[i];
    const T b = high[i];
    const bool lost = is_nan(b);
    low[i] = b < a || lost ? b : a;
    high[i] = a < b || lost ? b : a;
  }
}

template <class T>
void order_terms(const sorted_term<T>& low, const sorted_term<T>& high) {
  const block& b = *low.part;
  for (int k = 0; k < b.planes; ++k)
    order_lines(b.count, low.values + (k * b.pitch()), high.values + (k * b.pitch()));
}

/// The median's network finds this overload by its arguments. The network is marked for the device
/// too, but calls this only on the host.
#ifdef __NVCC__
#pragma nv_exec_check_disable
#endif
template <class T>
HEDDLE_DETAIL_INLINE void put_in_order(sorted_term<T>& low, sorted_term<T>& high) {
  order_terms(low, high);
}

/// Terms that have been read, by number.
template <class T>
struct term_list {
  const sorted_term<T>* terms;

  HEDDLE_DETAIL_INLINE sorted_term<T> operator()(int number) const { return terms[number]; }
};

/// Reads the term with this number, whose digits are its coordinates along these axes.
template <class T>
// NOLINTNEXTLINE(misc-no-recursion): once for each axis
void read_term(block_source<T> terms, const block& b, const char* letters, const index* extents,
               index number, T* out) {
  if (*letters == '\0') return terms.read_into(b, out);
  const moved_coordinate place(b, *letters);
  place.set(number % *extents);
  read_term(terms, b, letters + 1, extents + 1, number / *extents, out);
}

template <class Node, class Scope>
  requires Node::policy_type::sorts_terms
struct block_reader<Node, Scope> {
  using value = typename Node::value_type;
  using policy = typename Node::policy_type;
  using summed = typename policy::summed;
  using compared = std::conditional_t<floating<value>, total_type<Node>, value>;

  static lines<value> read(const void* self, const block& b, value* out) {
    const auto& child = nth<0>(static_cast<const Node*>(self)->children);
    const converted_source<compared, typename child_type<Node, 0>::value_type> input{
        source_of<typename Scope::template looping_over<axes<>>>(child)};
    const auto extents = tabulate(summed{}, [](auto a) { return policy::taps(a); });
    temporaries spare(b);
    sorted_term<compared> terms[policy::count];
    for (int i = 0; i < policy::count; ++i) {
      terms[i] = {&b, spare.take<compared>()};
      read_term(input.source(), b, summed::letters, extents.values, i, terms[i].values);
    }
    const lines<compared> middle{policy::middle_of(term_list<compared>{terms}).values, b.pitch()};
    copy_lines(b, convert_lines(b, middle, out), out);
    return {out, b.pitch()};
  }
};

}  // namespace heddle::detail::on_cpu
