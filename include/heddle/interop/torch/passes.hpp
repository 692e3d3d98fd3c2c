// The forward and the backward pass of a PyTorch operator, on real tensors and on tensors that have
// only a shape.
#pragma once

#include <bit>
#include <heddle/interop/torch/tensors.hpp>
#include <optional>
#include <vector>

#ifdef __CUDACC__
#include <c10/cuda/CUDAGuard.h>
#include <c10/cuda/CUDAStream.h>

#include <heddle/gpu.cuh>
#endif

namespace heddle::detail {

/// On a GPU it takes PyTorch's current stream, and workspace from PyTorch's allocator.
template <class... Statements>
static void run_beside([[maybe_unused]] const at::Tensor& t, const Statements&... statements) {
#ifdef __CUDACC__
  if (t.is_cuda()) {
    const c10::cuda::CUDAGuard on_its_device(t.device());
    const cudaStream_t stream = c10::cuda::getCurrentCUDAStream();
    const std::size_t bytes = heddle::workspace_bytes(gpu{stream}, statements...);
    const at::Tensor space = at::empty({static_cast<index>(bytes)}, t.options().dtype(at::kByte));
    return heddle::run(gpu{stream, heddle::workspace(space.mutable_data_ptr(), bytes)},
                       statements...);
  }
#endif
  heddle::run(cpu{}, statements...);
}

template <class Function, class Types, class Places, class... A>
class torch_passes;

template <class Function, class... Types, int... I, class... A>
class torch_passes<Function, torch_types<Types...>, std::integer_sequence<int, I...>, A...> {
 public:
  torch_passes(std::string name, Function function)
      : name_(std::move(name)), function_(std::move(function)) {}

  static bool takes(at::ScalarType dtype) { return ((dtype == torch_dtype<Types>()) || ...); }

  /// That of the first tensor that follows the operator's dtype, or else the first of the types.
  static at::ScalarType dtype_of(torch_passed<A>... given) {
    const at::Tensor* leader = first_where<follows_dtype<A>...>(given...);
    return leader ? leader->scalar_type() : std::array{torch_dtype<Types>()...}[0];
  }

  /// A function may depend on the order of its axes, as random numbers do. So the backward pass is
  /// told this, whatever has become of the saved tensors.
  static bool is_channels_last(torch_passed<A>... given) {
    const at::Tensor* image = first_where<is_image<A>...>(given...);
    return image != nullptr && image->suggest_memory_format() != at::MemoryFormat::Contiguous;
  }

  at::Tensor forward(torch_passed<A>... given) const {
    at::Tensor y;
    dispatch(
        [&]<class T, bool Last>(form<T, Last>) {
          const std::tuple held{readable<A>(given, Last)...};
          const auto e = built<T, Last>(std::get<I>(held)...);
          const auto sizes = arrange<typename result<T>::names>(e.root.shape);
          y = new_tensor<result<T>, T>(
              first_of(given...),
              c10::fromIntArrayRefSlow(at::IntArrayRef(sizes.values, result<T>::names::rank)),
              Last);
          run_beside(y, assign(result<T>::template writing<T, Last>(y), e));
        },
        is_channels_last(given...), given...);
    return y;
  }

  /// The expression needs numbers for its extents, so PyTorch compiles for each size of every axis.
  /// Only the batch stays symbolic, if the result merely follows it.
  at::Tensor forward_shape(torch_passed<A>... given) const {
    at::Tensor y;
    dispatch(
        [&]<class T, bool Last>(form<T, Last>) {
          using names = typename result<T>::names;
          const auto sizes_at = [&](index batch) {
            const auto shape =
                arrange<names>(function_(unread<T, A, I>(given, batch)...).root.shape);
            return std::vector<c10::SymInt>(shape.values, shape.values + names::rank);
          };
          std::vector<c10::SymInt> sizes;
          if (const std::optional<c10::SymInt> batch = symbolic_batch(given...);
              batch && follows_batch<names>(sizes_at)) {
            sizes = sizes_at(2);
            if (has<names, 'n'>) sizes.at(position<names, 'n'>) = *batch;
          } else {
            sizes = sizes_at(dynamic);
          }
          y = new_tensor<result<T>, T>(first_of(given...), sizes, Last);
        },
        is_channels_last(given...), given...);
    return y;
  }

  /// The gradients of the arguments whose bits are set in `needed`. All together share their work.
  /// A part of them is computed one by one, since each set would be more to compile.
  std::vector<at::Tensor> backward(torch_passed<A>... given, const at::Tensor& upstream,
                                   index needed, bool last) const {
    const std::vector<at::Tensor> all = backward_shapes(given..., upstream, needed, last);
    dispatch(
        [&]<class T, bool Last>(form<T, Last>) {
          if constexpr (result<T>::follows_dtype && variables != 0) {
            result<T>::template check<T>(name_ + "_backward", sizeof...(A), upstream,
                                         first_of(given...));
            const std::tuple held{readable<A>(given, Last)...};
            const at::Tensor kept = result<T>::readable(upstream, Last);
            const auto y = with_name<'y'>(built<T, Last>(std::get<I>(held)...));
            const auto dy = with_name<'d'>(view_in<T, Last, result<T>>(kept));
            const auto each =
                std::tuple_cat(gradient_statement<T, Last, A, I>(y, dy, needed, all)...);
            if (needed == variables) {
              std::apply([&](const auto&... s) { run_beside(kept, *s...); }, each);
            } else {
              std::apply([&](const auto&... s) { ((s ? run_beside(kept, *s) : void()), ...); },
                         each);
            }
          }
        },
        last, given...);
    return all;
  }

  std::vector<at::Tensor> backward_shapes(torch_passed<A>... given, const at::Tensor&, index needed,
                                          bool last) const {
    TORCH_CHECK((needed & ~variables) == 0, name_, ": only floating tensors have gradients");
    std::vector<at::Tensor> all;

    (add_like<A>(all, given, ((needed >> I) & 1) != 0, last), ...);
    return all;
  }

 private:
  template <class T, bool ChannelsLast>
  struct form {};

  template <class B>
  static constexpr bool follows_dtype = requires { requires B::follows_dtype; };
  template <class B>
  static constexpr bool is_image = requires { requires B::is_image; };
  template <class B>
  static constexpr bool is_variable =
      requires { requires floating<typename B::template value<float>>; };
  static constexpr index variables = ((index{is_variable<A>} << I) | ...);

  static const at::Tensor* address(const at::Tensor& t) { return &t; }
  static const at::Tensor* address(torch_scalar auto) { return nullptr; }

  template <bool... Wanted>
  static const at::Tensor* first_where(torch_passed<A>... given) {
    for (const at::Tensor* t : {(Wanted ? address(given) : nullptr)...}) {
      if (t != nullptr) return t;
    }
    return nullptr;
  }

  static const at::Tensor& first_of(torch_passed<A>... given) {
    return *first_where<torch_array<A>...>(given...);
  }

  /// Checks the arguments, and calls `f` with their `form`.
  template <class F>
  void dispatch(const F& f, bool channels_last, torch_passed<A>... given) const {
    const at::ScalarType dtype = dtype_of(given...);
    const std::array taken{torch_dtype<Types>()...};
    TORCH_CHECK(takes(dtype), name_, ": the dtype is ", dtype, ", but it is compiled only for ",
                at::ArrayRef<at::ScalarType>(taken));
    ((dtype == torch_dtype<Types>() ? dispatch_in<Types>(f, channels_last, given...) : void()),
     ...);
  }

  template <class T, class F>
  void dispatch_in(const F& f, [[maybe_unused]] bool channels_last,
                   torch_passed<A>... given) const {
    (check<T, A>(I, given, first_of(given...)), ...);
    if constexpr ((is_image<A> || ...)) {
      if (channels_last) return f(form<T, true>{});
    }
    f(form<T, false>{});
  }

  template <class T, class B>
  void check([[maybe_unused]] int place, [[maybe_unused]] torch_passed<B> given,
             [[maybe_unused]] const at::Tensor& first) const {
    if constexpr (torch_array<B>) B::template check<T>(name_, place, given, first);
  }

  template <class B>
  static auto readable(torch_passed<B> given, [[maybe_unused]] bool channels_last) {
    if constexpr (torch_array<B>) {
      return B::readable(given, channels_last);
    } else {
      return given;
    }
  }

  template <class T, bool Last, class B>
  static auto view_in(const at::Tensor& t) {
    return B::template reading<T, Last>(
        static_cast<const typename B::template value<T>*>(t.const_data_ptr()), t.sizes(),
        t.strides());
  }

  /// No name of a user's starts with a character that is not printable.
  template <char Tag>
  using private_name = axes<'\1', Tag>;

  template <char Tag, class X>
  static auto with_name(const X& x) {
    const auto& e = as_expression(x);
    return named(private_name<Tag>{}, e.root, e.bindings);
  }

  template <class T, bool Last, class B, int Place>
  static auto argument(torch_passed<B> given) {
    if constexpr (torch_array<B>) {
      return with_name<'0' + Place>(view_in<T, Last, B>(given));
    } else {
      return given;
    }
  }

  /// The same with no memory behind it, and with `batch` samples unless that is `dynamic`.
  template <class T, class B, int Place>
  static auto unread(torch_passed<B> given, [[maybe_unused]] index batch) {
    if constexpr (torch_array<B>) {
      std::vector<index> sizes;
      for (int i = 0; i < B::names::rank; ++i) {
        const bool is_batch = batch != dynamic && B::names::letters[i] == 'n';
        sizes.push_back(is_batch ? batch : given.sym_size(i).guard_int(__FILE__, __LINE__));
      }
      static const typename B::template value<T> nothing{};
      return with_name<'0' + Place>(B::template reading<T, false>(&nothing, sizes, sizes));
    } else {
      return given;
    }
  }

  template <class T, bool Last>
  auto built(torch_passed<A>... given) const {
    return function_(argument<T, Last, A, I>(given)...);
  }

  /// Its axes have the order that they have for contiguous arguments.
  template <class T>
  struct result_of {
    using root =
        typename std::invoke_result_t<const Function&,
                                      decltype(unread<T, A, I>(std::declval<torch_passed<A>>(),
                                                               0))...>::root_type;
    using value = typename root::value_type;
    using type =
        torch_operand<std::conditional_t<floating<value>, void, value>, typename root::shape_type>;
  };
  template <class T>
  using result = typename result_of<T>::type;

  /// The arguments' extent on n, if that is symbolic and they agree.
  static std::optional<c10::SymInt> symbolic_batch(torch_passed<A>... given) {
    std::vector<c10::SymInt> all;
    (add_batch<A>(all, given), ...);
    const auto is_like_first = [&](const c10::SymInt& n) { return n.is_symbolic() && n == all[0]; };
    if (all.empty() || !std::ranges::all_of(all, is_like_first)) return std::nullopt;
    return all[0];
  }

  template <class B>
  static void add_batch([[maybe_unused]] std::vector<c10::SymInt>& all,
                        [[maybe_unused]] torch_passed<B> given) {
    if constexpr (requires { requires has<typename B::names, 'n'>; })
      all.push_back(given.sym_size(position<typename B::names, 'n'>));
  }

  /// Whether a very small and a very large batch give results that differ in just that.
  template <class Names, class Sizes>
  static bool follows_batch(const Sizes& sizes_at) {
    constexpr index few = 1;
    constexpr index many = (1 << 20) + 1;
    try {
      std::vector<c10::SymInt> sizes = sizes_at(few);
      if (has<Names, 'n'> && std::exchange(sizes.at(position<Names, 'n'>), many) != few)
        return false;
      return sizes == sizes_at(many);
    } catch (const error&) {
      return false;  // the function takes only some batches
    }
  }

  template <class B, class T>
  static at::Tensor new_tensor(const at::Tensor& beside, c10::SymIntArrayRef sizes,
                               bool channels_last) {
    constexpr at::ScalarType dtype = torch_dtype<typename B::template value<T>>();
    return at::empty_symint(sizes, beside.options().dtype(dtype), B::format(channels_last));
  }

  template <class B>
  static void add_like([[maybe_unused]] std::vector<at::Tensor>& all,
                       [[maybe_unused]] torch_passed<B> given, [[maybe_unused]] bool wanted,
                       [[maybe_unused]] bool channels_last) {
    if constexpr (torch_array<B>) {
      if (wanted)
        all.push_back(
            at::empty_symint(given.sym_sizes(), given.options(), B::format(channels_last)));
    }
  }

  /// Nothing for an argument that has no gradient, and an empty statement for one that is not
  /// needed.
  template <class T, bool Last, class B, int Place, class Y, class Dy>
  static auto gradient_statement([[maybe_unused]] const Y& y, [[maybe_unused]] const Dy& dy,
                                 [[maybe_unused]] index needed,
                                 [[maybe_unused]] const std::vector<at::Tensor>& all) {
    if constexpr (is_variable<B>) {
      const int before = std::popcount(static_cast<std::uint64_t>(needed) % (1ULL << Place));
      const auto statement = [&] {
        return assign(B::template writing<T, Last>(all[before]),
                      gradient_in<private_name<'0' + Place>>(y, dy));
      };
      return std::tuple(((needed >> Place) & 1) != 0 ? std::optional(statement()) : std::nullopt);
    } else {
      return std::tuple();
    }
  }

  template <class Name, class Y, class Dy>
  static auto gradient_in([[maybe_unused]] const Y& y, [[maybe_unused]] const Dy& dy) {
    if constexpr (binding_index<Name, decltype(Y::bindings)> >= 0) {
      return gradient_of<Name>(y, dy);
    } else {
      return 0;  // the function takes only this argument's extents
    }
  }

  std::string name_;
  Function function_;
};

}  // namespace heddle::detail
