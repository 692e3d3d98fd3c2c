// The listing that plan/flow.hpp lays out. Its trees are made on demand, so one that no statement
// needs costs nothing at run time.
#pragma once

#include <heddle/nodes/reduction.hpp>
#include <heddle/ops/arithmetic.hpp>
#include <heddle/ops/cast.hpp>
#include <heddle/plan/flow.hpp>
#include <heddle/plan/listing.hpp>

namespace heddle::detail {

/// A part of the gradient of `like`, summed over the axes along which `like` was broadcast, and in
/// its shape and precision. Halves that were only moved stay halves.
template <class Like, class Node>
auto fitted(const Like& like, const Node& x) {
  using extra = without<typename Node::names, typename Like::names>;
  using given = typename Node::operand_type;
  using wanted = typename Like::operand_type;
  if constexpr (extra::rank > 0) {
    return fitted(like, sum_node<extra>(x));
  } else if constexpr (!std::is_same_v<wanted,
                                       strong<wanted>>) {  // a plain number has no precision
    return reshaped(like.shape, cast_node<real_type<given>>(x));
  } else {
    using real = real_type<wanted>;
    return reshaped(
        like.shape,
        cast_node<std::conditional_t<half_type<given> && sizeof(real) == 4, given, real>>(x));
  }
}

template <class Source>
class expansion {
  static constexpr outline_view g = outline<Source>.view();
  static constexpr flow<g.roots[g.trees], count_kind(g, kind::gradient)> plan{g};

 public:
  using labels = tuple<>;
  static constexpr int binding_count = plan.count;
  static constexpr int task_count = Source::task_count;

  explicit expansion(const Source& source) : source_(source) {}

  template <int Tree>
  [[nodiscard]] auto tree() const {
    if constexpr (Tree >= binding_count) {
      return value<g.roots[Source::binding_count + Tree - binding_count]>();
    } else if constexpr (constexpr flow_entry entry = plan.entries[Tree]; entry.family < 0) {
      return forward<entry.id>();
    } else {
      return backward<entry.family, entry.id>();
    }
  }

  template <int Task>
  [[nodiscard]] const auto& out() const {
    return source_.template out<Task>();
  }

 private:
  template <int Id>
  struct original {
    using type = std::remove_cvref_t<decltype(node_at<Id>(std::declval<const Source&>()))>;
  };

  template <int Id>
  [[nodiscard]] full_shape<typename original<Id>::type> shape() const {
    using self = typename original<Id>::type;
    if constexpr (!is_implied<typename self::shape_type>) {
      return node_at<Id>(source_).shape;
    } else if constexpr (self::what == kind::reference) {
      return shape<g[Id].target>();
    } else {
      // Only an operand that brings an axis is asked, which keeps this linear in the depth.
      full_shape<self> result{};
      bool found[self::names::rank + 1] = {};
      int missing = self::names::rank;
      for (int least = missing; missing > 0; --least) {
        for_each_ordinal<self::arity>([&]<int I>(ordinal<I>) {
          using names = typename child_type<self, I>::names;
          if (names::rank != least || missing == 0) return;
          const auto theirs = this->template shape<child_of(g, Id, I)>();
          for (int i = 0; i < names::rank; ++i) {
            const int place = find_letter(self::names::letters, names::letters[i]);
            result.values[place] = theirs.values[i];
            missing -= int{!std::exchange(found[place], true)};
          }
        });
      }
      return result;
    }
  }

  /// A reference to the value of a vertex.
  template <int Id>
  [[nodiscard]] auto value() const {
    constexpr int kept = plan.vertices[Id].kept;
    return make_node<typename original<kept>::type::operand_type>(
        reference<numbered<plan.vertices[kept].binding>>{}, shape<kept>());
  }

  /// A reference to its adjoint.
  template <int Family, int Id>
  [[nodiscard]] auto slope() const {
    return make_node<typename decltype(backward<Family, Id>())::operand_type>(
        reference<numbered<plan.adjoints[Family][Id]>>{}, shape<Id>());
  }

  template <int Id>
  [[nodiscard]] auto forward() const {
    using self = typename original<Id>::type;
    using type = typename self::operand_type;
    constexpr int family = plan.vertices[Id].family;
    if constexpr (passed_on(g, Id) >= 0) {
      return value<passed_on(g, Id)>();
    } else if constexpr (family < 0) {
      return with_operands<Id>(std::make_integer_sequence<int, self::arity>{});
    } else if constexpr (constexpr int target = g[child_of(g, Id, 1)].target;
                         plan.adjoints[family][target] != 0) {
      return cast_node<type>(slope<family, target>());
    } else {
      return reshaped(shape<Id>(), cast_node<type>(number_node(0)));
    }
  }

  template <int Id, int... I>
  [[nodiscard]] auto with_operands(std::integer_sequence<int, I...>) const {
    return make_node<typename original<Id>::type::operand_type>(
        node_at<Id>(source_).policy, shape<Id>(), value<child_of(g, Id, I)>()...);
  }

  /// The sum of an adjoint's parts from number `Part` on.
  template <int Family, int Id, int Part = 0>
  [[nodiscard]] auto backward() const {
    constexpr flow_family family = plan.families[Family];
    if constexpr (Id == family.value && family.upstream < 0) {
      return fitted(value<Id>(), number_node(1));
    } else if constexpr (Id == family.value) {
      return fitted(value<Id>(), value<family.upstream>());
    } else {
      constexpr flow_edge edge = plan.part(Family, Id, Part);
      const auto part =
          fitted(value<Id>(), pulled<Family, edge.user, edge.place>(
                                  std::make_integer_sequence<int, g[edge.user].arity>{}));
      if constexpr (plan.part(Family, Id, Part + 1).user < 0) {
        return part;
      } else {
        return pointwise_node<arithmetic_type, add>("grad", part, backward<Family, Id, Part + 1>());
      }
    }
  }

  /// What a vertex hands to its operand in this place.
  template <int Family, int User, int Place, int... I>
  [[nodiscard]] auto pulled(std::integer_sequence<int, I...>) const {
    if constexpr (passed_on(g, User) >= 0) {
      return slope<Family, User>();
    } else {
      return adjoint(node_at<User>(source_).policy, ordinal<Place>{}, slope<Family, User>(),
                     value<plan.stand_in(g, Family, User)>(), value<child_of(g, User, I)>()...);
    }
  }

  Source source_;
};

}  // namespace heddle::detail
