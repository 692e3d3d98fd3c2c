// The stencil for a small filter whose input planes are picked by data, as a connection table does.
//
// Few planes serve many outputs, so a block loads its tile of all of them once, row by row, and
// then computes every output plane from shared memory. A team of threads takes one output plane at
// a time. A thread owns a block of a quad of columns by several rows, so that it reads each input
// 16 bytes at a time and uses it for many products.
#pragma once

#include <heddle/gpu/staged/stencil/schedule.hpp>
#include <optional>

namespace heddle::detail {

template <class Stencil>
constexpr bool suits_picking() {
  using blocking = stencil_blocking<Stencil>;
  using producer = typename Stencil::producer_type;
  if constexpr (requires { requires producer::policy_type::picks; }) {
    using planes = axis<Stencil::plane>;
    return std::is_same_v<typename producer::policy_type::sets, planes> &&
           std::is_same_v<typename child_type<producer, 1>::names, planes> && Stencil::grouped &&
           blocking::plane_count == 1 && blocking::fits_registers;
  } else {
    return false;
  }
}

/// The task with a producer that picks every plane in turn, and last one that does not exist.
template <class Task>
auto picking_all(const Task& work) {
  const auto& anchor = anchor_of(work);
  const auto& producer = nth<0>(anchor.children);
  const auto& source = nth<0>(producer.children);
  const auto planes = make_dims<axis<'c'>>(at<'c'>(source.shape) + 1);
  const auto all = make_node<typename child_type<anchor_type<Task>, 0>::operand_type>(
      producer.policy, updated(producer.shape, planes), source,
      make_node<int>(coordinate<'c'>{}, planes));
  return with_anchor(work, make_node<typename anchor_type<Task>::operand_type>(
                               anchor.policy, anchor.shape, all, nth<1>(anchor.children)));
}

/// `Stencil` is that of `picking_all`, and `Producer` the original one.
template <class Stencil, class Producer>
struct picking_kernel {
  using blocking = stencil_blocking<Stencil>;
  using sum = typename Stencil::sum_type;
  static constexpr char plane = Stencil::plane;
  static constexpr char row = Stencil::row;
  static constexpr char column = Stencil::column;
  using order = joined<typename Stencil::outer, axes<row, column>>;

  static constexpr int quad = blocking::quad;
  static constexpr int row_taps = static_cast<int>(blocking::template taps<row>);
  static constexpr int column_taps = static_cast<int>(blocking::template taps<column>);

  /// With 16 rows a thread spills its sums. With 4, each weight that it loads serves too few
  /// products.
  static constexpr int rows = 8;

  /// The eight threads that share an access to shared memory read one line of it.
  static constexpr int across = 8;
  static constexpr int columns = across * quad;
  static constexpr int held_inputs = next_multiple(quad + column_taps - 1, quad);
  static constexpr int pitch = columns - quad + held_inputs;
  static constexpr int most_threads = 128;
  static constexpr int least_blocks = 4;

  static constexpr bool loads_planes_first =
      prefers<child_type<Producer, 0>, column>.across == plane;

  using sums = pack<sum, quad>[rows];

  Stencil s;
  Producer producer;
  grid<int, order::rank> tiles;
  int group_bits;          // a team has 2^this groups of rows
  numbered_box<3> inputs;  // planes, rows and quads, or the planes last if they lie together

  HEDDLE_DETAIL_INLINE static constexpr int height(int group_bits) {
    return (rows << group_bits) + row_taps - 1;
  }

  template <class Block>
  HEDDLE_DETAIL_DEVICE void operator()(const Block& block) const {
    const auto corner =
        tile_corner(*this, s, tiles.locate(static_cast<int>(block.index())), order{});
    const auto thread = static_cast<int>(block.thread());
    sum* shared = reinterpret_cast<sum*>(block.shared());
    load_tile(corner, thread, shared);
    block.barrier();

    const int x = thread % across * quad;
    // Where the output's planes lie together, a warp has several of them in the same rows.
    const int teams = most_threads / across >> group_bits;
    const int line = thread / across;
    const int team = blocking::stores_planes_first ? line & (teams - 1) : line >> group_bits;
    const int y =
        rows * (blocking::stores_planes_first ? line / teams : line & ((1 << group_bits) - 1));
    if (get<row>(corner) + y >= s.template end<row>() ||
        get<column>(corner) + x >= s.template end<column>())
      return;
    const int plane_pitch =
        static_cast<int>(inputs.extents[loads_planes_first ? 0 : 1].value) * pitch;
    const auto channels = static_cast<int>(s.channels());
    HEDDLE_DETAIL_UNROLL_BY(1)
    for (int k = static_cast<int>(s.template first<plane>()) + team; k < s.template end<plane>();
         k += teams) {
      const auto base = with(corner, put<plane>(k));
      sums totals = {};
      HEDDLE_DETAIL_UNROLL_BY(1)
      for (int c = 0; c < channels; ++c) {
        add_plane(base, c, shared + (picked((k * channels) + c) * plane_pitch) + (y * pitch) + x,
                  totals);
      }
      HEDDLE_DETAIL_UNROLL
      for (int i = 0; i < rows; ++i) {
        s.finish(base, k, get<row>(corner) + y + i, ramp<int, quad>{get<column>(corner) + x},
                 totals[i]);
      }
    }
  }

  template <char A>
  [[nodiscard]] HEDDLE_DETAIL_INLINE int extent() const {
    if (A == row) return rows << group_bits;
    return A == column ? columns : 1;
  }

  template <class Corner>
  HEDDLE_DETAIL_DEVICE void load_tile(const Corner& corner, int thread, sum* shared) const {
    const int top = s.template source<row>(get<row>(corner), 0);
    const int left = s.template source<column>(get<column>(corner), 0);
    constexpr int batch = 4;  // quads whose loads overlap
    HEDDLE_DETAIL_UNROLL_BY(1)
    for (int first = thread; first < inputs.count; first += batch * most_threads) {
      words<sum, quad> values[batch];
      int places[batch];
      HEDDLE_DETAIL_UNROLL
      for (int i = 0; i < batch; ++i) {
        const auto digits = inputs.decode(first + (i * most_threads));
        const int p = digits.values[loads_planes_first ? 2 : 0];
        const int y = digits.values[loads_planes_first ? 0 : 1];
        const int x = digits.values[loads_planes_first ? 1 : 2];
        places[i] = (((p * height(group_bits)) + y) * pitch) + (x * quad);
        values[i] = words<sum, quad>::from(
            s.input(corner, 0, p, top + y, ramp<int, quad>{left + (x * quad)}, always{}));
      }
      HEDDLE_DETAIL_UNROLL
      for (int i = 0; i < batch; ++i) {
        const int item = first + (i * most_threads);
        if (item < inputs.count) {
          values[i].template store<memory_space::shared>(
              shared + (loads_planes_first ? places[i] : item * quad));
        }
      }
    }
  }

  /// The plane of the tile that one of the producer's is.
  [[nodiscard]] HEDDLE_DETAIL_DEVICE int picked(int channel) const {
    const auto p = make_point<int>(put<plane>(channel));
    const auto planes = static_cast<int>(at<plane>(nth<0>(producer.children).shape));
    const int source =
        producer.policy.source(axis<plane>{}, p, planes, evaluate(nth<1>(producer.children), p));
    return within(source, planes) ? source : planes;
  }

  template <class Base>
  HEDDLE_DETAIL_DEVICE void add_plane(const Base& base, int channel, const sum* first_input,
                                      sums& totals) const {
    const auto weights = held_filter<blocking>(s, base, channel);
    HEDDLE_DETAIL_UNROLL
    for (int y = 0; y < rows + row_taps - 1; ++y) {
      const auto in = words<sum, held_inputs>::load(first_input + (y * pitch)).unpack();
      HEDDLE_DETAIL_UNROLL
      for (int j = greater(y - rows + 1, 0); j <= lesser(y, row_taps - 1); ++j) {
        filter_loop<quad, column_taps>::by_taps(
            elements_from(totals[y - j].values), [&](int u) { return weights.values[u].values[j]; },
            elements_from(in.values));
      }
    }
  }
};

/// Falls back on the general stencil if the planes do not fit, are not used twice over, or are so
/// many for one output that its sum would drift.
template <class Task>
struct picking_schedule {
  using producer_type = child_type<anchor_type<Task>, 0>;
  using kernel =
      picking_kernel<decltype(make_stencil(picking_all(std::declval<Task>()))), producer_type>;
  using index_type = int;

  static std::optional<kernel> shaped(const Task& work) {
    const auto s = make_stencil(picking_all(work));
    const producer_type& producer = nth<0>(anchor_of(work).children);
    const index planes = at<'c'>(nth<0>(producer.children).shape);
    if (s.template count<'c'>() * index(s.channels()) < 2 * planes) return {};
    if (index(s.channels()) * kernel::row_taps * kernel::column_taps > most_running_terms)
      return {};
    for (int bits = 2; bits >= 0; --bits) {
      const int height = kernel::height(bits);
      const bool fits =
          (planes + 1) * height * kernel::pitch * sizeof(typename kernel::sum) <= most_shared_bytes;
      if (fits && (bits == 0 || s.template count<kernel::row>() > kernel::rows << (bits - 1))) {
        const int all = static_cast<int>(planes) + 1;
        constexpr int quads = kernel::pitch / kernel::quad;
        return kernel{
            s,
            producer,
            {},
            bits,
            kernel::loads_planes_first ? box_of(height, quads, all) : box_of(all, height, quads)};
      }
    }
    return {};
  }

  static index scratch_bytes(const Task& work, index most_items) {
    return shaped(work) ? 0 : stencil_schedule<Task>::scratch_bytes(work, most_items);
  }

  static void describe(const Task& work, plan::step& step) {
    stencil_schedule<Task>::describe(work, step);
    if (const auto k = shaped(work)) {
      step.tile = text(k->s.template count<'c'>(), "x", k->template extent<kernel::row>(), "x",
                       kernel::columns);
    }
  }

  template <class Launch>
  static void for_each_launch(const Task& work, void* scratch, index most_items,
                              const Launch& launch) {
    auto k = shaped(work);
    if (!k) return stencil_schedule<Task>::for_each_launch(work, scratch, most_items, launch);
    for_each_grid<int>(tile_counts(*k, k->s), most_items, [&](const auto& tiles) {
      k->tiles = tiles;
      launch(*k, launch_shape{static_cast<unsigned>(tiles.count), kernel::most_threads,
                              static_cast<std::size_t>(k->inputs.count) * vector_bytes});
    });
  }
};

}  // namespace heddle::detail
