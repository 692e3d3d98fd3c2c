// A dense filter's gradient as a matrix product: a row for each tap and input channel, a column for
// each output channel, and a sum over the pixels. Blocks split that sum, and a last launch combines
// their parts in a fixed order. Small groups are bundled, and the products between them dropped.
#pragma once

#include <heddle/gpu/gemm/kernel.hpp>
#include <heddle/gpu/gemm/terms.hpp>
#include <heddle/gpu/staged/reduce/schedule.hpp>
#include <heddle/gpu/tile/partials.hpp>
#include <heddle/graph/workspace.hpp>

namespace heddle::detail {

template <class Format, class Image, class Upstream, class Sliding, class Pixels, class Partials,
          class Rounding>
struct filter_grad_job {
  using format = Format;
  using rounding = Rounding;
  using pixel = pack<int, Pixels::rank>;
  using layout = tile_layout<true, true>;
  static constexpr bool may_be_short = false;
  static constexpr bool may_be_narrow = false;
  static constexpr bool may_lack_terms = true;
  static constexpr bool is_short = false;
  static constexpr int column_unit = slab_rows;
  static constexpr int slabs = tile_rows / slab_rows;

  image_factor<Format, Image, Pixels> image;
  image_factor<Format, Upstream, Pixels> upstream;
  term_lines<Sliding> terms;
  channel_units units;
  channel_units outputs;
  divisor<> own_inputs;  // of each group in a bundle
  int own_outputs;
  Partials partials;
  int columns;
  int used_slabs;  // of a tile
  int share;       // the steps of one split
  grid<int, Pixels::rank> pixels;
  grid<int, 4> tiles;  // the split, the group, the rows and the columns

  struct tile {
    int split, group, first_unit, first_column, steps;
  };

  [[nodiscard]] HEDDLE_DETAIL_DEVICE tile tile_at(int number) const {
    const pack<int, 4> digits = tiles.locate(number);
    const auto [split, group, row, column] = digits.values;
    return {split, group, row * used_slabs * line_units, column * columns,
            bounded(ceil_div(pixels.count, slab_rows) - (split * share), 0, share)};
  }

  template <class Ring>
  HEDDLE_DETAIL_DEVICE void load(const tile& t, int thread, Ring& ring) const {
    constexpr int spacing = loaded_lines<typename Ring::unit_type>;
    constexpr int count = slab_rows / spacing;
    const int unit = thread % line_units;
    const int own = opaque(ring.unit.strips() + unit_offset(thread / line_units, unit));
    for_each_product<Format>([&](int image_piece, int upstream_piece) {
      typename decltype(image)::request terms_wanted[slabs];
      HEDDLE_DETAIL_UNROLL
      for (int slab = 0; slab < slabs; ++slab) {
        const auto term =
            term_place<Sliding>::at(t.first_unit + (slab * line_units) + unit, terms, units.count);
        terms_wanted[slab] =
            image.request_for(image_piece, (t.group * units.count) + term.unit,
                              term.bytes(terms, units), terms.template shift<Pixels>(term.taps));
      }
      const auto of_upstream = [&](int slab) {
        const int number = (t.first_column / Format::lanes) + (slab * line_units) + unit;
        return upstream.request_for(upstream_piece, (t.group * outputs.count) + number,
                                    number < outputs.count ? vector_bytes : 0);
      };
      const typename decltype(upstream)::request outputs_wanted[] = {of_upstream(0),
                                                                     of_upstream(1)};

      int first = (t.split * share * slab_rows) + (thread / line_units);
      located ahead{};
      HEDDLE_DETAIL_UNROLL_BY(1)
      for (int step = 0; step < t.steps; ++step, first += slab_rows) {
        // The threads of a line have the same pixels, so each locates one of the next few.
        const auto turn = static_cast<int>(static_cast<unsigned>(step) * count % line_units);
        if (turn == 0) ahead = locate(first + (unit * spacing));
        typename decltype(image)::row inputs[count];
        typename decltype(upstream)::row results[count];
        HEDDLE_DETAIL_UNROLL
        for (int i = 0; i < count; ++i) {
          const auto addresses = ring.unit.taken_from(turn + i, ahead.addresses);
          const pixel x = whole_pixel(ring.unit.taken_from(turn + i, ahead.place));
          const bool exists = first + (i * spacing) < pixels.count;
          inputs[i] = {terms.template start<Pixels>(x), addresses.values[0], exists};
          results[i] = {x, addresses.values[1], exists};
        }
        ring.produce([&](const step_operands& to, int) {
          upstream.template with_copier<axes<>>(ring.unit, [&](const auto& copy) {
            copy(own + to.stage, results, outputs_wanted[0]);
            if (columns > slab_rows) copy(own + to.stage + slab_bytes, results, outputs_wanted[1]);
          });
          image.template with_copier<Sliding>(ring.unit, [&](const auto& copy) {
            HEDDLE_DETAIL_UNROLL
            for (int slab = 0; slab < slabs && (slab == 0 || slab < used_slabs); ++slab)
              copy(own + to.strip + (slab * slab_bytes), inputs, terms_wanted[slab]);
          });
          return true;
        });
      }
    });
  }

  template <class Unit>
  HEDDLE_DETAIL_DEVICE void store(const tile& t, int thread, const Unit&, tile_sums& sums) const {
    constexpr int batch = 8;
    const auto channels = static_cast<int>(outputs.channels.value);
    const int end = lesser(channels - t.first_column, columns);
    row_weights rows[tile_sums::rows];
    HEDDLE_DETAIL_UNROLL
    for (int i = 0; i < tile_sums::rows; ++i)
      rows[i] = weights_of(t, (t.group * channels) + t.first_column, tile_sums::row_of(thread, i),
                           Sliding{});
    HEDDLE_DETAIL_UNROLL_BY(1)
    for (int done = 0; done < end; done += tile_sums::column_of(0, batch)) {
      HEDDLE_DETAIL_UNROLL
      for (int i = 0; i < batch * tile_sums::rows; ++i) {
        const auto [first, skipped] = rows[i % tile_sums::rows];
        const int column = done + tile_sums::column_of(thread, i / tile_sums::rows);
        if (first != nullptr && column < end && within(column - skipped, own_outputs))
          first[column * index(at<'k'>(partials.strides))] =
              sums.at(i % tile_sums::rows, i / tile_sums::rows);
      }
      sums.shift_columns<batch>();
    }
  }

 private:
  /// An axis without taps is not tested, so unless a tree is followed its address is all that
  /// counts.
  static constexpr int unneeded_axes =
      int{!decltype(image)::may_map && !decltype(upstream)::may_map &&
          !has<Sliding, letter_at<Pixels, 0>>};

  /// A pixel of the upstream gradient, with the address of its first input and its own.
  struct located {
    pack<std::uintptr_t, 2> addresses;
    pack<int, Pixels::rank - unneeded_axes> place;
  };

  [[nodiscard]] HEDDLE_DETAIL_DEVICE located locate(int number) const {
    const pixel x = pixels.locate(lesser(number, pixels.count - 1));
    return {{image.row_at(terms.template start<Pixels>(x), true).address,
             upstream.row_at(x, true).address},
            lanewise([&](int k) { return x.values[k]; },
                     ramp<int, Pixels::rank - unneeded_axes>{unneeded_axes})};
  }

  HEDDLE_DETAIL_DEVICE static pixel whole_pixel(const decltype(located::place)& place) {
    return lanewise([&](int k) { return place.values[greater(k, 0)]; },
                    ramp<int, Pixels::rank>{-unneeded_axes});
  }

  struct row_weights {
    float* first;  // of the partial sums, or null if the filter has no such weight
    int skipped;   // columns, which are those of other groups
  };

  /// A row's, from the output channel `k` on.
  template <char... A>
  [[nodiscard]] HEDDLE_DETAIL_DEVICE row_weights weights_of(const tile& t, int k, int row,
                                                            axes<A...>) const {
    constexpr int last = Sliding::rank - 1;
    auto place = term_place<Sliding>::at(t.first_unit + (row / Format::lanes), terms, units.count);
    const auto [folded, channel] =
        units.channels.divide((place.unit * Format::lanes) + (row % Format::lanes));
    if (folded >= units.folded || row >= used_slabs * slab_rows) return {};
    const auto [group, c] = own_inputs.divide(channel);
    place.taps[last] = (place.taps[last] * units.folded) + folded;
    const auto p = make_point<int>(put<split_axis>(t.split), put<'k'>(k), put<'c'>(c),
                                   put<tap_of<A>>(place.taps[position<Sliding, A>])...);
    const bool exists = (within(get<tap_of<A>>(p), at<tap_of<A>>(partials.shape)) && ...);
    return {exists ? partials.pointer + shared_offset(partials.strides, p) : nullptr,
            group * own_outputs};
  }
};

template <class Task>
class filter_grad_gemm {
  using anchor = anchor_type<Task>;
  using sliding = typename anchor::policy_type::filtering_type::window_type::names;
  using pixels = typename anchor::policy_type::summed;
  using format = format_of<anchor, true>;
  using rounding = sum_rounding<format, typename Task::out_type::value_type>;
  using image_type = child_type<anchor, 0>;
  using upstream_type = child_type<anchor, 1>;

 public:
  explicit filter_grad_gemm(const Task& work)
      : work_(&work),
        anchor_(&anchor_of(work)),
        bundle_(bundle_of<format>(anchor_->policy.how, anchor_->shape)),
        groups_(at<'g'>(anchor_->policy.how.groups) / bundle_),
        terms_(anchor_->policy.how.window, anchor_->policy.extents, nth<0>(anchor_->children).shape,
               bundle_ * at<'c'>(anchor_->shape), format::lanes),
        outputs_(at<'k'>(anchor_->shape) / groups_, format::lanes),
        image_(nth<0>(anchor_->children), groups_, terms_.units, terms_.fold),
        upstream_(nth<1>(anchor_->children), groups_, outputs_),
        form_(best_form()) {}

  [[nodiscard]] std::string tile() const { return text(tile_rows, "x", form_.columns); }

  [[nodiscard]] index scratch_bytes(index most_items) const {
    return checked_sum(
        "run", checked_sum("run", image_.scratch_bytes(), upstream_.scratch_bytes()),
        byte_count<float>("run", partials_at(nullptr, all_splits(most_items)).shape));
  }

  template <class Launch>
  void for_each_launch(void* scratch, const matrix_hardware& hardware, index most_items,
                       const Launch& launch) const {
    const auto image = image_.prepare(scratch, most_items, launch);
    const auto upstream =
        upstream_.prepare(bytes_on(scratch, image_.scratch_bytes()), most_items, launch);
    const index start = image_.scratch_bytes() + upstream_.scratch_bytes();
    index used = start;
    for_each_part(most_items, [&](const auto& part, index splits) {
      auto partials = partials_at(bytes_on(scratch, used), splits);
      using job = filter_grad_job<format, image_type, upstream_type, sliding, pixels,
                                  decltype(partials), rounding>;
      const auto share = static_cast<int>(ceil_div<index>(ceil_div(part.count, slab_rows), splits));
      launch_tiles(job{image,
                       upstream,
                       terms_.all,
                       terms_.units,
                       outputs_,
                       divisor<>(at<'c'>(anchor_->shape)),
                       static_cast<int>(own_outputs()),
                       partials,
                       form_.columns,
                       form_.slabs,
                       share,
                       part,
                       {}},
                   {}, tiles(splits), hardware, most_items, launch);
      used += byte_count<float>("run", partials.shape);
    });
    combine_partials<anchor>(epilogue_of(*work_),
                             partials_at(bytes_on(scratch, start), all_splits(most_items)),
                             most_items, launch);
  }

 private:
  [[nodiscard]] index own_outputs() const {
    return at<'k'>(anchor_->shape) / at<'g'>(anchor_->policy.how.groups);
  }

  [[nodiscard]] auto partials_at(void* memory, index splits) const {
    using names = joined<axes<split_axis, 'k'>, taps_for<sliding>, axis<'c'>>;
    return partials_in<float, names>(memory, splits, anchor_->shape);
  }

  [[nodiscard]] int all_slabs() const {
    return ceil_div(terms_.all.taps() * terms_.units.count, line_units);
  }

  [[nodiscard]] plain_box<4> tiles(index splits) const {
    return {{splits, groups_, ceil_div(all_slabs(), form_.slabs),
             ceil_div<index>(outputs_.channels.value, form_.columns)}};
  }

  /// `f(pixels, splits)` for each grid of pixels.
  template <class F>
  void for_each_part(index most_items, const F& f) const {
    if (is_empty(anchor_->policy.extents)) return;
    for_each_grid<int>(anchor_->policy.extents, lesser(most_items, most_extent),
                       [&](const auto& part) {
                         f(part, lesser<index>(form_.splits, ceil_div(part.count, slab_rows)));
                       });
  }

  [[nodiscard]] index all_splits(index most_items) const {
    index count = 0;
    for_each_part(most_items, [&](const auto&, index splits) { count += splits; });
    return count;
  }

  [[nodiscard]] filter_grad_form best_form() const {
    const auto steps = ceil_div<index>(element_count("run", anchor_->policy.extents), slab_rows);
    const int most =
        outputs_.count <= line_units ? slab_rows : rounding::most_columns(tile_rows, steps);
    return choose_filter_grad(groups_, all_slabs(), outputs_.channels.value, most, steps,
                              format::products);
  }

  const Task* work_;
  const anchor* anchor_;
  index bundle_;
  index groups_;  // each of which is a bundle of the filter's own
  forward_terms<sliding> terms_;
  channel_units outputs_;
  image_plan<format, image_type, pixels, sliding> image_;
  image_plan<format, upstream_type, pixels, sliding> upstream_;
  filter_grad_form form_;
};

}  // namespace heddle::detail
