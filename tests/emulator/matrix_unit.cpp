#include "matrix_unit.hpp"

#include <algorithm>
#include <array>
#include <climits>
#include <cstring>
#include <stdexcept>
#include <utility>
#include <vector>

namespace heddle::testing {
namespace {

using namespace detail;

struct barrier_state {
  int arrivals;
  int pending;
  unsigned laps = 0;
  int finished = 0;      // the steps that all who arrived in the last lap had finished
  int so_far = INT_MAX;  // the same for this lap
};

// The last steps that wrote and read a line, from 1 on.
struct line_history {
  int written;
  int read;
};

// The threads of a line that have come to `take_from`, and where their values are.
struct line_meeting {
  std::array<std::span<std::byte>, line_units> values;
  std::array<int, line_units> wanted;
  int present;
  unsigned round;
};

// Of the block that is running.
thread_local std::array<line_meeting, (multiplying_threads + matrix_unit::loaders) / line_units>
    meetings;
thread_local std::array<barrier_state, std::size_t{2} * most_ring_stages> barriers;
thread_local std::array<line_history, most_block_bytes / line_bytes> histories;
thread_local std::array<std::array<float*, multiplying_threads>, 2> offers;
thread_local std::uint64_t arrivals_so_far = 0;

barrier_state& state_at(int barrier) { return barriers.at(barrier / sizeof(std::uint64_t)); }

// A row's or a column's terms of one step.
using terms = std::array<float, slab_rows>;

const std::vector<float> all_halves = [] {
  std::vector<float> values(1U << 16U);
  for (unsigned bits = 0; bits < values.size(); ++bits)
    values[bits] = binary16_to_float(static_cast<std::uint16_t>(bits));
  return values;
}();

template <matrix_type Type>
float term_at(const unsigned char* element) {
  std::conditional_t<Type == matrix_type::tf32, std::uint32_t, std::uint16_t> bits = 0;
  std::memcpy(&bits, element, sizeof(bits));
  if constexpr (Type == matrix_type::f16) return all_halves[bits];
  if constexpr (Type == matrix_type::bf16) return same_bits<float>(std::uint32_t{bits} << 16U);
  return same_bits<float>(bits & 0xffffe000U);
}

template <matrix_type Type>
terms terms_of_type(const unsigned char* lines, const matrix_unit::line_form& form, bool transposed,
                    int place) {
  constexpr std::ptrdiff_t size = Type == matrix_type::tf32 ? 4 : 2;
  constexpr int lanes = vector_bytes / size;
  terms result{};
  if (transposed) {
    const int along = place % slab_rows;
    const unsigned char* first = lines + (along % lanes * size);
    for (int term = 0; term < lanes * form.width; ++term)
      result[term] = term_at<Type>(first + unit_offset(place - along + term, along / lanes));
    return result;
  }
  for (int unit = 0; unit < form.width; ++unit) {
    const unsigned char* first = lines + unit_offset(place, unit);
    for (int i = 0; i < lanes; ++i) result[(unit * lanes) + i] = term_at<Type>(first + (i * size));
  }
  return result;
}

terms read_terms(const unsigned char* lines, const matrix_unit::line_form& form, bool transposed,
                 int place) {
  if (form.type == matrix_type::f16)
    return terms_of_type<matrix_type::f16>(lines, form, transposed, place);
  if (form.type == matrix_type::bf16)
    return terms_of_type<matrix_type::bf16>(lines, form, transposed, place);
  return terms_of_type<matrix_type::tf32>(lines, form, transposed, place);
}

// It is most of a test's time, and reads only arrays of its own size.
[[gnu::no_sanitize("address", "undefined")]] float dot(const terms& a, const terms& b) {
  float parts[8] = {};
  const float* x = a.data();
  const float* y = b.data();
  for (int i = 0; i < slab_rows; i += 8) {
    for (int j = 0; j < 8; ++j) parts[j] += x[i + j] * y[i + j];
  }
  return parts[0] + parts[1] + parts[2] + parts[3] + parts[4] + parts[5] + parts[6] + parts[7];
}

// The columns that were read last, which the next threads as a rule want too.
struct column_cache {
  std::array<unsigned char, std::size_t{most_tile_columns} * line_bytes> bytes{};
  matrix_unit::line_form form{};
  std::array<terms, most_tile_columns> columns{};
};

}  // namespace

void matrix_unit::prepare(int barrier, int arrivals) {
  state_at(barrier) = {arrivals, arrivals};
  histories = {};
  offers = {};
  meetings = {};
}

void matrix_unit::wait_until(const std::function<bool()>& done) const {
  while (!done()) {
    const std::uint64_t before = arrivals_so_far;
    block_->pause();
    if (arrivals_so_far == before) block_->pause();
    if (arrivals_so_far == before) throw std::logic_error("matrix_unit: all threads wait");
  }
}

void matrix_unit::await(int barrier, unsigned parity) const {
  const barrier_state& state = state_at(barrier);
  wait_until([&] { return state.laps % 2 != parity; });
  known_ = std::max(known_, state.finished);
}

// The first of a pair to come leaves its values, and the second swaps them.
void matrix_unit::trade(std::span<float> values, unsigned distance) const {
  float*& offer = offers.at(distance - 1).at(block_->thread() & ~distance);
  ++arrivals_so_far;
  if (offer == nullptr) {
    offer = values.data();
    wait_until([&] { return offer != values.data(); });
  } else {
    std::swap_ranges(values.begin(), values.end(), std::exchange(offer, nullptr));
  }
}

// The last to come hands out all the values.
void matrix_unit::take_from(int unit, std::span<std::byte> values) const {
  line_meeting& meeting = meetings.at(block_->thread() / line_units);
  meeting.values.at(block_->thread() % line_units) = values;
  meeting.wanted.at(block_->thread() % line_units) = unit;
  ++arrivals_so_far;
  const unsigned round = meeting.round;
  if (++meeting.present < line_units) {
    wait_until([&] { return meeting.round != round; });
    return;
  }
  std::vector<std::byte> all;
  for (const auto given : meeting.values) all.insert(all.end(), given.begin(), given.end());
  for (int i = 0; i < line_units; ++i)
    std::memcpy(meeting.values.at(i).data(), &all.at(meeting.wanted.at(i) * values.size()),
                values.size());
  meeting.present = 0;
  ++meeting.round;
}

void matrix_unit::arrive(int barrier) const {
  barrier_state& state = state_at(barrier);
  ++arrivals_so_far;
  state.so_far = std::min(state.so_far, finished_);
  if (--state.pending == 0) state = {state.arrivals, state.arrivals, state.laps + 1, state.so_far};
}

void matrix_unit::note_read(int place) const {
  line_history& line = histories.at(place / line_bytes);
  if (line.written > known_) throw std::logic_error("matrix_unit: a product races with a copy");
  line.read = std::max(line.read, begun_);
}

void matrix_unit::store_unit(int to, const word_group<4>& unit) const {
  line_history& line = histories.at(to / line_bytes);
  if (line.read > known_) throw std::logic_error("matrix_unit: a copy races with a product");
  line.written = std::max(line.written, begun_ + 1);
  std::memcpy(block_->shared() + to, &unit, sizeof(unit));
}

void matrix_unit::copy_part(int to, std::uintptr_t from, int bytes) const {
  if ((from | static_cast<unsigned>(to)) % vector_bytes != 0)
    throw std::logic_error("matrix_unit: a copy is not aligned");
  word_group<4> unit{};
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the instruction takes an address
  if (bytes > 0) std::memcpy(&unit, reinterpret_cast<const void*>(from), bytes);
  if (std::ranges::min(unit.values) == UINT32_MAX)
    throw std::logic_error("matrix_unit: a copy reads workspace that nothing wrote");
  store_unit(to, unit);
}

bool matrix_unit::copy_lines(int to, std::uintptr_t from, int lines, int thread, int) const {
  for (int i = thread * vector_bytes; i < lines * line_bytes; i += loaders * vector_bytes)
    copy_unit(to + i, from + i, true);
  return true;
}

void matrix_unit::multiply(const line_form& form, int slabs, const step_operands& step, bool fresh,
                           tile_sums& sums) const {
  static thread_local column_cache cache;
  const unsigned char* first = block_->shared() + strips();
  const auto size = static_cast<std::size_t>(form.columns) * line_bytes;
  if (form != cache.form || std::memcmp(cache.bytes.data(), first + step.stage, size) != 0) {
    cache.form = form;
    std::memcpy(cache.bytes.data(), first + step.stage, size);
    for (int k = 0; k < form.columns; ++k)
      cache.columns[k] = read_terms(cache.bytes.data(), form, form.transposes_columns, k);
  }
  ++begun_;
  for (int k = 0; k < form.columns; ++k) note_read(strips() + step.stage + (k * line_bytes));
  const auto thread = static_cast<int>(block_->thread());
  for (int i = 0; i < 2 * slabs; ++i) {
    const int place = tile_sums::row_of(thread, i) + (step.shift / line_bytes);
    // A halo's rows are not stored. mma.sync takes them from the strip's start, and wgmma from
    // whatever follows it.
    note_read(strips() + step.strip + (place % (2 * slabs * slab_rows) * line_bytes));
    const terms row = read_terms(first + step.strip, form, form.transposes_rows, place);
    for (int k = 0; k < form.columns / 4; ++k) {
      float& sum = sums.at(i, k);
      sum = (fresh ? 0 : sum) + dot(row, cache.columns[tile_sums::column_of(thread, k)]);
    }
  }
}

}  // namespace heddle::testing
