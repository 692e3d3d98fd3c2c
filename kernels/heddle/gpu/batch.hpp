// Lets the statements of a range share their launches. Any kernel can be batched: many of its
// objects travel as the parameter of one launch, and each block runs the one that it belongs to.
#pragma once

#include <algorithm>
#include <cstring>
#include <heddle/core/backend.hpp>
#include <heddle/gpu/tile/grid.hpp>
#include <utility>
#include <vector>

namespace heddle::detail {

/// CUDA's limit on the size of a kernel's parameters.
inline constexpr std::size_t most_parameter_bytes = 32764;

template <class Kernel>
concept uses_matrix_unit = requires { requires Kernel::needs_tensor_cores; };

/// It stands for launches that a library makes, which cannot be shared.
template <class Kernel>
concept is_library_call = requires { requires Kernel::is_library_call; };

template <class Kernel>
int launches_of([[maybe_unused]] const Kernel& kernel) {
  if constexpr (is_library_call<Kernel>) return kernel.launches();
  return 1;
}

/// A block, numbered from the first of its member.
template <class Block>
struct member_block : Block {
  unsigned number;

  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): kernels see only this type
  [[nodiscard]] HEDDLE_DETAIL_DEVICE unsigned index() const { return number; }
};

template <class Kernel>
struct batch_kernel {
  static constexpr int most_threads = Kernel::most_threads;
  static constexpr int least_blocks = Kernel::least_blocks;
  static constexpr bool needs_tensor_cores = uses_matrix_unit<Kernel>;
  static constexpr int hint_bits = 8;
  static constexpr int most_members =
      bounded<int>((most_parameter_bytes - (2U << hint_bits)) / (sizeof(Kernel) + 4), 1, 255);

  unsigned shift;
  std::uint8_t hints[1U << hint_bits];  // the member that has each block `i << shift`
  unsigned starts[most_members + 1];
  // Bytes, since a kernel has no default constructor.
  alignas(Kernel) unsigned char members[most_members][sizeof(Kernel)];

  template <class Block>
  HEDDLE_DETAIL_DEVICE void operator()(const Block& block) const {
    const unsigned number = block.index();
    unsigned member = hints[number >> shift];
    HEDDLE_DETAIL_UNROLL_BY(1)
    while (starts[member + 1] <= number) ++member;
    (*reinterpret_cast<const Kernel*>(members[member]))(
        member_block<Block>{block, number - starts[member]});
  }

  void fill_hints(int count) {
    const unsigned last = starts[count] - 1;
    shift = static_cast<unsigned>(greater<int>(std::bit_width(last) - hint_bits, 0));
    std::uint8_t member = 0;
    for (unsigned i = 0; i <= last >> shift; ++i) {
      while (starts[member + 1] <= i << shift) ++member;
      hints[i] = member;
    }
  }
};

/// Collects the launches of independent statements. Those that have the same step, the same turn in
/// it, the same kernel and as many threads are made together.
template <class Executor>
class launch_batches {
 public:
  launch_batches() = default;
  launch_batches(launch_batches&& other) noexcept
      : batches_(std::move(other.batches_)), more_launches_(other.more_launches_) {}
  ~launch_batches() {
    for (const batch* each : batches_) delete each;
  }

  template <class Kernel>
  void add(int step, int turn, const Kernel& kernel, const launch_shape& shape) {
    if (shape.blocks == 0) return;
    const key wanted{step, turn, &type_mark<Kernel>, shape.threads};
    const auto open = std::find_if(batches_.rbegin(), batches_.rend(),
                                   [&](const auto& each) { return each->kind == wanted; });
    if (open != batches_.rend() && static_cast<batch_of<Kernel>&>(**open).take(kernel, shape))
      return;
    batch*& place = batches_.emplace_back();
    place = new batch_of<Kernel>(wanted);
    static_cast<batch_of<Kernel>*>(place)->take(kernel, shape);
  }

  template <is_library_call Call>
  void add(int step, int turn, const Call& call, const launch_shape&) {
    batch*& place = batches_.emplace_back();
    place = new lone_call<Call>({step, turn, &type_mark<Call>, 0}, call);
    more_launches_ += call.launches() - 1;
  }

  [[nodiscard]] int count() const { return static_cast<int>(batches_.size()) + more_launches_; }

  void launch(const Executor& executor) {
    std::ranges::stable_sort(
        batches_, {}, [](const auto& each) { return std::pair{each->kind.step, each->kind.turn}; });
    for (const auto& each : batches_) each->launch(executor);
  }

 private:
  template <class Kernel>
  static inline char type_mark = 0;

  struct key {
    int step;
    int turn;
    const void* type;
    unsigned threads;

    bool operator==(const key&) const = default;
  };

  struct batch {
    key kind;

    explicit batch(const key& given) : kind(given) {}
    batch(const batch&) = delete;
    batch& operator=(const batch&) = delete;
    virtual ~batch() = default;
    virtual void launch(const Executor& executor) = 0;
  };

  template <class Kernel>
  struct batch_of final : batch {
    using batch::batch;

    batch_kernel<Kernel> kernel{};
    launch_shape whole{0, 0, 0};
    int count = 0;

    /// Returns whether it had room.
    bool take(const Kernel& member, const launch_shape& shape) {
      if (count == kernel.most_members || shape.blocks > INT32_MAX - whole.blocks) return false;
      std::memcpy(kernel.members[count], &member, sizeof(member));
      whole = {whole.blocks + shape.blocks, shape.threads,
               greater(whole.shared_bytes, shape.shared_bytes),
               greater(whole.shared_limit, shape.shared_limit)};
      kernel.starts[++count] = whole.blocks;
      return true;
    }

    void launch(const Executor& executor) override {
      kernel.fill_hints(count);
      backend<Executor>::launch(executor, kernel, whole);
    }
  };

  template <class Call>
  struct lone_call final : batch {
    Call call;

    lone_call(const key& given, const Call& wanted) : batch(given), call(wanted) {}

    void launch(const Executor& executor) override {
      backend<Executor>::launch(executor, call, {});
    }
  };

  std::vector<batch*> batches_;  // it owns them; <memory> would cost every file 3% of its time
  int more_launches_ = 0;
};

}  // namespace heddle::detail
