// The listing that autodiff/flow.hpp lays out.
#pragma once

#include <heddle/autodiff/lost_paths.hpp>
#include <heddle/autodiff/recipes.hpp>
#include <heddle/autodiff/widths.hpp>
#include <heddle/core/growing_list.hpp>
#include <heddle/graph/listing.hpp>
#include <new>

namespace heddle::detail {

template <class Source>
inline constexpr flow<Source::outline.size, count_kind(Source::outline.view(), kind::gradient)>
    flow_of{Source::outline.view()};

/// What an expansion's trees refer to. After the bindings come the statements, each with its value
/// in the slot `self`.
template <class Source>
struct expansion_links {
  static constexpr outline_view g = Source::outline.view();
  static constexpr int binding_count = flow_of<Source>.count;

  static constexpr int slot_count(int tree) {
    return tree < binding_count ? flow_of<Source>.slot_count(g, tree) : 1;
  }

  static constexpr flow_link link(int tree, int slot) {
    return tree < binding_count
               ? flow_of<Source>.link(g, tree, slot)
               : flow_of<Source>.value_of(g.roots[g.bindings + tree - binding_count]);
  }
};

/// The types of the trees, as a `recipe` for each.
template <class Source>
struct expanded_types : expansion_links<Source> {
  using links = expansion_links<Source>;
  static constexpr outline_view g = Source::outline.view();

  template <int Tree>
  struct recipe;

  template <int Tree, int Slot,
            bool IsAdjoint = Slot == flow_slots::previous || Slot == flow_slots::slope ||
                             Slot == flow_slots::unit>
  struct referred : vertex_type<Source, links::link(Tree, Slot).id> {};
  template <int Tree, int Slot>
  struct referred<Tree, Slot, true>
      : made_by<typename recipe<links::link(Tree, Slot).binding>::type> {};

  template <int Tree, int Slot>
  struct in_slot
      : std::type_identity<
            node<reference<numbered<Slot>>, typename referred<Tree, Slot>::type::operand_type,
                 full_shape<typename referred<Tree, Slot>::type>>> {};

  template <int Tree, class Self, class... Operands>
  static auto choose_part() {
    constexpr flow_entry entry = flow_of<Source>.entries[Tree];
    using policy = typename vertex_type<Source, entry.user>::type::policy_type;
    using slope = typename in_slot<Tree, flow_slots::slope>::type;
    using result = typename in_slot<Tree, flow_slots::result>::type;
    if constexpr (commutes(g, entry)) {
      using second = typename vertex_type<Source, entry.user - 1>::type::policy_type;
      return commuted_recipe<policy, second, Self, slope, Operands...>{};
    } else if constexpr (g[entry.user].has_unit) {
      using unit = typename in_slot<Tree, flow_slots::unit>::type;
      return half_part_recipe<policy, entry.place, Self, slope, unit, result, Operands...>{};
    } else {
      return part_recipe<policy, entry.place, Self, slope, result, Operands...>{};
    }
  }

  template <int Tree, int... I>
  static auto choose(std::integer_sequence<int, I...>) {
    using own = typename in_slot<Tree, flow_slots::self>::type;
    constexpr flow_entry entry = flow_of<Source>.entries[Tree];
    // An open value's adjoint keeps the precision that it comes with, as a plain number's does.
    constexpr bool open = entry.family >= 0 && widths_of<Source>.own[entry.id] == precision::open;
    using self = std::conditional_t<
        open, node<typename own::policy_type, weak<float>, typename own::shape_type>, own>;
    constexpr int operand = flow_slots::first_operand;
    if constexpr (entry.user >= 0) {
      using part =
          decltype(choose_part<Tree, self, typename in_slot<Tree, operand + I>::type...>());
      if constexpr (entry.previous < 0) {
        return part{};
      } else {
        return sum_recipe<typename in_slot<Tree, flow_slots::previous>::type, part>{};
      }
    } else if constexpr (entry.family >= 0) {
      return seed_recipe<self, typename in_slot<Tree, operand + I>::type...>{};
    } else if constexpr (passed_on(g, entry.id) >= 0) {
      return alias_recipe<typename in_slot<Tree, operand>::type>{};
    } else if constexpr (flow_of<Source>.vertices[entry.id].family < 0) {
      return value_recipe<typename vertex_type<Source, entry.id>::type::policy_type, self,
                          typename in_slot<Tree, operand + I>::type...>{};
    } else if constexpr (links::link(Tree, flow_slots::slope).binding >= 0) {
      return gradient_recipe<self, typename in_slot<Tree, flow_slots::slope>::type>{};
    } else {
      return gradient_recipe<self>{};
    }
  }

  template <int Tree>
  static auto choose() {
    if constexpr (Tree >= links::binding_count) {
      return alias_recipe<typename in_slot<Tree, flow_slots::self>::type>{};
    } else if constexpr (flow_of<Source>.entries[Tree].is_unit) {
      return unit_recipe<typename in_slot<Tree, flow_slots::previous>::type>{};
    } else {
      return choose<Tree>(
          std::make_integer_sequence<int, links::slot_count(Tree) - flow_slots::first_operand>{});
    }
  }

  template <int Tree>
  struct recipe : std::type_identity<decltype(choose<Tree>())> {};
};

template <class Recipe>
constexpr void describe_made(vertex* vertices, const frame& slots, int id) {
  describe<tuple<>>(static_cast<const typename made_by<Recipe>::type*>(nullptr), vertices, slots,
                    id);
}

template <class Source, template <class> class Types, int... Tree>
consteval auto expanded_outline(std::integer_sequence<int, Tree...>) {
  using types = Types<Source>;
  auto g = blank_graph<made_by<typename types::template recipe<Tree>::type>::type::size...>(
      types::binding_count);
  int ids[Source::outline.size + flow_slots::first_operand] = {};
  int tree = 0;
  for (const auto describe_tree :
       {&describe_made<typename types::template recipe<Tree>::type>...}) {
    for (int slot = 0; slot < types::slot_count(tree); ++slot) {
      ids[slot] = g.roots[greater(types::link(tree, slot).binding, 0)];
    }
    describe_tree(g.vertices, frame{ids, nullptr}, g.roots[tree++]);
  }
  return g;
}

/// With room to move a tree on to its boundary: a user's functor may ask for any.
template <class Recipe, class Tree = typename made_by<Recipe>::type>
inline constexpr int arena_units =
    ceil_div(int{sizeof(Tree) + alignof(Tree) - 1}, int{sizeof(std::max_align_t)});

/// Makes a tree at `free`, which it moves on, and fills in its sites.
template <class Recipe>
site* make_tree(const ingredients& from, std::max_align_t*& free, site* next) {
  using tree = typename made_by<Recipe>::type;
  auto* const place = reinterpret_cast<unsigned char*>(free);
  free += arena_units<Recipe>;
  const std::size_t skipped = (0 - reinterpret_cast<std::uintptr_t>(place)) % alignof(tree);
  return locate(*new (place + skipped) tree(Recipe::make(from)), next);
}

template <class Source, template <class> class Types>
class expansion {
  using types = Types<Source>;
  using numbers = std::make_integer_sequence<int, types::binding_count + Source::task_count>;

 public:
  static constexpr int binding_count = types::binding_count;
  static constexpr int task_count = Source::task_count;
  static constexpr auto outline = expanded_outline<Source, Types>(numbers{});

  template <int Tree>
  struct tree : made_by<typename types::template recipe<Tree>::type> {};
  template <int Task>
  struct out : Source::template out<Task> {};

  template <class... Arguments>
  explicit expansion(const Arguments&... arguments)
      : source_(arguments...), arena_(units_of(numbers{})), sites_(outline.size) {
    if constexpr (count_kind(types::g, kind::gradient) > 0)
      lost_paths<>::check_in_calls(source_.table());
    make_trees(numbers{});
  }

  [[nodiscard]] site_table table() const { return {outline.view(), sites_.begin()}; }
  [[nodiscard]] const auto& tasks() const { return source_.tasks(); }

 private:
  template <int... Tree>
  static int units_of(std::integer_sequence<int, Tree...>) {
    int total = 0;
    for (const int units : {arena_units<typename types::template recipe<Tree>::type>...})
      total += units;
    return total;
  }

  template <int... Tree>
  void make_trees(std::integer_sequence<int, Tree...>) {
    int ids[Source::outline.size + flow_slots::first_operand] = {};
    site* next = sites_.begin();
    std::max_align_t* free = arena_.begin();
    int number = 0;
    for (const auto make : {&make_tree<typename types::template recipe<Tree>::type>...}) {
      for (int slot = 0; slot < types::slot_count(number); ++slot)
        ids[slot] = types::link(number, slot).id;
      next = make({source_.table(), ids}, free, next);
      ++number;
    }
  }

  Source source_;
  growing_list<std::max_align_t> arena_;
  growing_list<site> sites_;
};

}  // namespace heddle::detail
