// The scan schedule, for running sums: along rows, down columns, or both.
#pragma once

#include <heddle/gpu/staged/scan/columns.hpp>
#include <heddle/gpu/staged/scan/rows.hpp>
#include <heddle/gpu/tile/each.hpp>
#include <heddle/nodes/sequence.hpp>
#include <heddle/plan/report.hpp>

namespace heddle::detail {

/// The launches of a scan along the fastest axis.
template <class Scanning, char A>
class row_scan {
  using kernel = row_scan_kernel<Scanning, A>;
  static constexpr int each = kernel::packs::count;

 public:
  row_scan(const Scanning& s, void* scratch)
      : kernel_{s, {}, 0, 0, 0, {static_cast<std::uint64_t*>(scratch)}},
        rows_(domain_of<typename kernel::others>(s.input)) {
    const index length = at<A>(s.input.shape);
    const bool aligns = length >= index{8} * scan_lanes && !has_aligned_rows(s.end);
    kernel_.lead_mask = aligns ? scan_lanes - 1 : 0;
    const index packs = ceil_div<index>(length + kernel_.lead_mask, scan_lanes);
    kernel_.team_bits = scan_team_bits(packs, each);
    kernel_.turns = static_cast<int>(ceil_div<index>(packs, each << kernel_.team_bits));
    if (links_turns(volume(rows_), kernel_.turns)) kernel_.links.tiles = kernel_.turns;
  }

  [[nodiscard]] int rows() const { return scan_threads >> kernel_.team_bits; }
  [[nodiscard]] index scratch_bytes() const { return word_count() * index{sizeof(std::uint64_t)}; }

  template <class Launch>
  void scan(index most_items, const Launch& launch) const {
    kernel k = kernel_;
    for_each_grid<int>(rows_, greater<index>(most_items / k.links.tiles, 1), [&](const auto& part) {
      k.rows = part;
      launch_each(word_count(), clearing_step{k.links.words}, launch);
      const index blocks = ceil_div<index>(part.count, rows()) * k.links.tiles;
      launch(k, launch_shape{static_cast<unsigned>(blocks), scan_threads, kernel::shared_bytes});
    });
  }

 private:
  [[nodiscard]] index word_count() const {
    return kernel_.links.tiles > 1 ? kernel_.links.word_count(element_count("run", rows_)) : 0;
  }

  template <class Epilogue>
  static bool has_aligned_rows(const Epilogue& end) {
    auto out = end.out;
    out.pointer = nullptr;
    return end.template first<A>() % scan_lanes == 0 &&
           rows_aligned<Epilogue::template target<A>>(out, out.shape, scan_lanes);
  }

  kernel kernel_;
  decltype(uniform_dims<typename kernel::others>(index{0})) rows_;
};

/// The same along a slow axis too. An image that is too wide for one team to go through is summed
/// down its columns first, into scratch memory.
template <class Scanning, char Down, char A>
class image_scan {
  using total = typename Scanning::total;
  using names = typename Scanning::names;

 public:
  image_scan(const Scanning& s, void* scratch) : s_(s), scratch_(scratch) {}

  [[nodiscard]] int rows() const { return is_wide() ? 1 : image_strip_rows; }

  [[nodiscard]] index scratch_bytes() const {
    return checked_sum(
        "run", between_bytes(),
        greater(columns().scratch_bytes(), is_wide() ? wide_rows().scratch_bytes() : 0));
  }

  template <class Launch>
  void scan(index most_items, const Launch& launch) const {
    const auto down = columns();
    if (is_wide()) {
      down.scan(most_items, launch);
      return wide_rows().scan(most_items, launch);
    }
    down.sum_strips(most_items, launch);
    using kernel = image_scan_kernel<Scanning, Down, A, decltype(down.strips())>;
    const index packs = ceil_div<index>(at<A>(s_.input.shape), scan_lanes);
    const int team_bits = scan_team_bits(packs, 1);
    const auto turns = static_cast<int>(ceil_div<index>(packs, 1 << team_bits));
    for_each_grid<int>(
        domain_of<typename kernel::others>(down.strips()), most_items, [&](const auto& part) {
          const int blocks = ceil_div(part.count, scan_threads >> team_bits);
          launch(kernel{s_, down.strips(), part, team_bits, turns},
                 launch_shape{static_cast<unsigned>(blocks), scan_threads, kernel::shared_bytes});
        });
  }

 private:
  [[nodiscard]] bool is_wide() const { return at<A>(s_.input.shape) > most_scanned_width; }

  [[nodiscard]] auto between() const {
    return packed_view("run", static_cast<total*>(scratch_), s_.input.shape);
  }
  [[nodiscard]] index between_bytes() const {
    return is_wide() ? whole_units(byte_count<total>("run", s_.input.shape)) : 0;
  }
  [[nodiscard]] void* rest() const { return bytes_on(scratch_, between_bytes()); }

  [[nodiscard]] auto columns() const {
    auto down = make_scanning<total, Scanning::reversed>(storing_into<names>(between()), s_.input);
    return column_scan<decltype(down), Down, A>(down, rest(), is_wide() ? 0 : image_strip_rows);
  }

  [[nodiscard]] auto wide_rows() const {
    auto along = make_scanning<total, Scanning::reversed, typename Scanning::result>(
        s_.end, memory_node(between()));
    return row_scan<decltype(along), A>(along, rest());
  }

  Scanning s_;
  void* scratch_;
};

template <class Task>
struct scan_schedule {
  using index_type = int;
  using summed = typename anchor_type<Task>::policy_type::touched;
  static constexpr char last = last_letter<summed>;
  static constexpr char fastest = anchor_inner<Task>() == '\0' ? last : anchor_inner<Task>();
  /// Along a row of pixels, each of a few channels is a row of its own.
  static constexpr char inner =
      last == pixel_row_axis<typename anchor_type<Task>::shape_type, fastest> ? last : fastest;
  template <class Scanning>
  using launches =
      std::conditional_t<summed::rank == 2, image_scan<Scanning, letter_at<summed, 0>, last>,
                         std::conditional_t<inner == last, row_scan<Scanning, last>,
                                            column_scan<Scanning, last, inner>>>;

  /// `f(launches)`, with totals of 32 bits where those cannot overflow: they take half the work.
  template <class F>
  static auto with_launches(const Task& work, void* scratch, const F& f) {
    const auto of = [&]<class Scanning>(const Scanning& s) {
      return f(launches<Scanning>(s, scratch));
    };
    if constexpr (has_narrow_terms<Task>) {
      if (has_narrow_sums(work)) return of(scanning_of<std::int32_t>(work));
    }
    return of(scanning_of<typename anchor_type<Task>::value_type>(work));
  }

  static index scratch_bytes(const Task& work, index) {
    return with_launches(work, nullptr, [](const auto& all) { return all.scratch_bytes(); });
  }

  static void describe(const Task& work, plan::step& step) {
    step.schedule = "scan";
    step.tile =
        text(with_launches(work, nullptr, [](const auto& all) { return all.rows(); }), " rows");
  }

  template <class Launch>
  static void for_each_launch(const Task& work, void* scratch, index most_items,
                              const Launch& launch) {
    with_launches(work, scratch, [&](const auto& all) { all.scan(most_items, launch); });
  }
};

}  // namespace heddle::detail
