// `torch_operator`: a generic function of expressions as a PyTorch operator with autograd.
#pragma once

#include <ATen/autocast_mode.h>
#include <ATen/core/dispatch/Dispatcher.h>
#include <torch/csrc/autograd/autograd_not_implemented_fallback.h>
#include <torch/csrc/autograd/custom_function.h>
#include <torch/library.h>

#include <heddle/interop/torch/passes.hpp>
#include <list>

namespace heddle {
namespace detail {

/// A call goes through the dispatcher, so that PyTorch can trace it.
template <class Signature>
auto torch_handle(const std::string& name) {
  return c10::Dispatcher::singleton().findSchemaOrThrow(name.c_str(), "").typed<Signature>();
}

template <class Places, class... Passed>
struct torch_autograd;

template <int... I, class... Passed>
struct torch_autograd<std::integer_sequence<int, I...>, Passed...>
    : ::torch::autograd::Function<torch_autograd<std::integer_sequence<int, I...>, Passed...>> {
  using context = ::torch::autograd::AutogradContext;

  /// The number of tensors before each argument.
  static constexpr auto tensors_before = [] {
    const std::array is_tensor{std::is_reference_v<Passed>...};
    return std::array{
        static_cast<std::size_t>(std::count(is_tensor.begin(), is_tensor.begin() + I, true))...};
  }();

  static at::Tensor forward(context* saved, Passed... given, const std::string& name,
                            bool channels_last) {
    std::vector<at::Tensor> tensors;
    (keep(saved, tensors, I, given), ...);
    saved->save_for_backward(std::move(tensors));
    saved->saved_data["name"] = name;
    saved->saved_data["channels_last"] = channels_last;
    const at::AutoDispatchBelowADInplaceOrView below;
    return torch_handle<at::Tensor(Passed...)>(name).call(given...);
  }

  static std::vector<at::Tensor> backward(context* saved, const std::vector<at::Tensor>& upstream) {
    const std::vector<at::Tensor> tensors = saved->get_saved_variables();
    const index needed =
        ((index{std::is_reference_v<Passed> && saved->needs_input_grad(tensors_before[I])} << I) |
         ...);
    const auto pass =
        torch_handle<std::vector<at::Tensor>(Passed..., const at::Tensor&, index, bool)>(
            saved->saved_data["name"].toStringRef() + "_backward");
    const std::vector<at::Tensor> found =
        pass.call(kept<Passed>(saved, tensors, I)..., upstream[0], needed,
                  saved->saved_data["channels_last"].toBool());
    auto next = found.begin();
    return {(((needed >> I) & 1) != 0 ? *next++ : at::Tensor())..., at::Tensor(), at::Tensor()};
  }

  static void keep(context*, std::vector<at::Tensor>& tensors, int, const at::Tensor& t) {
    tensors.push_back(t);
  }
  static void keep(context* saved, std::vector<at::Tensor>&, int place, torch_scalar auto value) {
    saved->saved_data[std::to_string(place)] = value;
  }

  template <class T>
  static T kept([[maybe_unused]] context* saved,
                [[maybe_unused]] const std::vector<at::Tensor>& tensors, int place) {
    if constexpr (std::is_reference_v<T>) {
      return tensors[tensors_before[place]];
    } else {
      return saved->saved_data[std::to_string(place)].to<T>();
    }
  }
};

/// Under autocast a model's parameters stay `float` while its activations do not. Tensors that have
/// a floating type of their own get that.
template <class A>
auto autocast_to([[maybe_unused]] at::ScalarType dtype, torch_passed<A> given) {
  if constexpr (requires { requires floating<typename A::template value<float>>; }) {
    const at::ScalarType wanted =
        A::follows_dtype ? dtype : torch_dtype<typename A::template value<float>>();
    return given.is_floating_point() ? given.to(wanted) : given;
  } else {
    return given;
  }
}

template <class A>
const char* schema_type() {
  if (torch_array<A>) return "Tensor";
  if (std::is_same_v<A, double>) return "float";
  return std::is_same_v<A, bool> ? "bool" : "int";
}

inline std::string schema_arguments(const std::vector<const char*>& types) {
  std::string all;
  for (std::size_t i = 0; i < types.size(); ++i)
    all += c10::str(i == 0 ? "" : ", ", types[i], " x", i);
  return all;
}

template <class Function, class Types, class... A>
void define_for_torch(const char* space, const char* own, const Function& function) {
  using places = std::make_integer_sequence<int, sizeof...(A)>;
  using passes = torch_passes<Function, Types, places, A...>;
  using key = c10::DispatchKey;
  const std::string name = c10::str(space, "::", own);
  const std::string back = c10::str(own, "_backward");
  const passes both(name, function);

  // Its registrations last as long as it does.
  static std::list<::torch::Library> libraries;
  ::torch::Library& library =
      libraries.emplace_back(::torch::Library::FRAGMENT, space, std::nullopt, __FILE__, __LINE__);

  const std::string arguments = schema_arguments({schema_type<A>()...});
  library.def(c10::str(own, "(", arguments, ") -> Tensor").c_str(), {at::Tag::pt2_compliant_tag});
  library.def(
      c10::str(back, "(", arguments, ", Tensor dy, int needed, bool channels_last) -> Tensor[]")
          .c_str(),
      {at::Tag::pt2_compliant_tag});

#ifdef __CUDACC__
  const std::array devices{key::CPU, key::CUDA};
#else
  const std::array devices{key::CPU};
#endif
  for (const key device : devices) {
    library.impl(own, device, [both](torch_passed<A>... x) { return both.forward(x...); });
    library.impl(back.c_str(), device,
                 [both](torch_passed<A>... x, const at::Tensor& dy, index needed, bool last) {
                   return both.backward(x..., dy, needed, last);
                 });
  }
  library.impl(own, key::Meta, [both](torch_passed<A>... x) { return both.forward_shape(x...); });
  library.impl(back.c_str(), key::Meta,
               [both](torch_passed<A>... x, const at::Tensor& dy, index needed, bool last) {
                 return both.backward_shapes(x..., dy, needed, last);
               });

  library.impl(own, key::Autograd, [name](torch_passed<A>... x) -> at::Tensor {
    return torch_autograd<places, torch_passed<A>...>::apply(x..., name,
                                                             passes::is_channels_last(x...));
  });
  library.impl(back.c_str(), key::Autograd, ::torch::autograd::autogradNotImplementedFallback());

  for (const key autocast : {key::AutocastCPU, key::AutocastCUDA}) {
    library.impl(own, autocast, [name](torch_passed<A>... x) {
      const c10::impl::ExcludeDispatchKeyGuard once(c10::autocast_dispatch_keyset);
      const at::ScalarType dtype =
          passes::takes(passes::dtype_of(x...)) ? passes::dtype_of(x...) : at::kFloat;
      return torch_handle<at::Tensor(torch_passed<A>...)>(name).call(autocast_to<A>(dtype, x)...);
    });
  }
}

}  // namespace detail

/// Defines `torch.ops.SPACE.NAME`, which gives `function` of its arguments. Each of `Arguments` is
/// a `torch_tensor`, a `torch_tensor_of`, `double`, `std::int64_t` or `bool`. Call it once, as the
/// value of a variable outside any function.
template <class... Arguments, class Function, class Types = detail::usual_torch_types>
bool torch_operator(const char* space, const char* name, const Function& function, Types = {}) {
  using namespace detail;
  constexpr bool sound = ((torch_array<Arguments> || torch_scalar<Arguments>) && ...) &&
                         (torch_array<Arguments> || ...) && sizeof...(Arguments) <= 32;
  static_assert(sound,
                "heddle::torch_operator: list up to 32 arguments, at least one of them a tensor: "
                "torch_tensor<L>, torch_tensor_of<T, L>, double, std::int64_t or bool");
  if constexpr (sound) define_for_torch<Function, Types, Arguments...>(space, name, function);
  return true;
}

}  // namespace heddle
