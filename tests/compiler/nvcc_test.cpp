// What nvcc makes of misuses, of functors that only the host can run, of inline PTX, and of a
// shared library.
#include <doctest/doctest.h>

#include <fstream>
#include <iterator>
#include <regex>

#include "compiler.hpp"

namespace test {
namespace {

const std::string nvcc = HEDDLE_TEST_NVCC " -std=c++20 -I" + shell_word(project_root / "include") +
                         " -I" + shell_word(project_root / "kernels");

// If it succeeds, the messages end with the PTX.
compilation to_ptx(const std::string& flags, const std::string& code) {
  const temporary_folder folder;
  std::ofstream(folder.path() / "user.cu") << code;
  const std::filesystem::path ptx = folder.path() / "user.ptx";
  compilation result =
      compile(nvcc + " -ptx " + flags + " -o " + shell_word(ptx), folder.path() / "user.cu");
  result.messages.append(std::istreambuf_iterator<char>(std::ifstream(ptx).rdbuf()), {});
  return result;
}

TEST_CASE("nvcc: each misuse gives one short error in plain words, with the user's line" *
          doctest::test_suite("needs no device")) {
  // The warnings would be for the variables of the misuses that are left out.
  check_misuses({.command = nvcc + " -DHEDDLE_NO_SORT -w -ptx -o /dev/null",
                 .suffix = ".cu",
                 .most_lines = 15,
                 .every = HEDDLE_TEST_EVERY});
}

TEST_CASE("nvcc: a functor's call of a host function is an error, and is never dropped" *
          doctest::test_suite("needs no device")) {
  const std::string code = R"(
    #include <heddle/gpu.cuh>
    namespace hd = heddle;
    inline float on_host(float x, float y) { return x + y; }
    HEDDLE_HOST_DEVICE inline float helper(float x) { return x > 0 ? CALL(x, 1.0F) : x; }
    struct functor {
      HEDDLE_HOST_DEVICE float operator()(float x) const { return helper(x); }
    };
    void job(float* p) {
      hd::run(hd::gpu{}, hd::assign(hd::view<"w">(p, 8), hd::map(functor{}, hd::view<"w">(p, 8))));
    })";
  for (const std::string call : {"std::min", "on_host"}) {
    const compilation result = to_ptx("-DCALL=" + call, code);
    INFO(result.messages);
    CHECK_FALSE(result.succeeded);
    CHECK(result.messages.find("user.cu(5): error: calling a") != std::string::npos);
  }
  const compilation relaxed = to_ptx("-DCALL=std::min --expt-relaxed-constexpr", code);
  CHECK(relaxed.succeeded);
  CHECK(relaxed.messages.find("ld.global") != std::string::npos);
}

TEST_CASE("nvcc: HEDDLE_NO_SORT gives one error for all statements that sort, and allows others" *
          doctest::test_suite("needs no device")) {
  const std::string code = R"(
    #include <heddle/gpu.cuh>
    namespace hd = heddle;
    void job(float* p, int* q) {
      const auto x = hd::view<"w">(p, 8);
      const auto index = hd::view<"w">(q, 8);
      const auto out = hd::view<"w">(p + 8, 8);
    #ifdef SORTS
      hd::run(hd::gpu{}, hd::assign(out, hd::sort<"w">(x)));
      hd::run(hd::gpu{}, hd::assign(out, hd::scatter_add<"w">(x, index, hd::size(8))));
    #else
      hd::run(hd::gpu{}, hd::assign(out, hd::histogram<"w", "w">(index, hd::size(8))));
      hd::run(hd::cpu{}, hd::assign(out, hd::sort<"w">(x)));
    #endif
    })";
  const compilation refused = to_ptx("-DHEDDLE_NO_SORT -DSORTS", code);
  INFO(refused.messages);
  CHECK_FALSE(refused.succeeded);
  CHECK(refused.messages.find("compile its file without HEDDLE_NO_SORT") != std::string::npos);
  CHECK(refused.messages.find("at line 9 of") != std::string::npos);
  CHECK(refused.messages.find("\n1 error detected") != std::string::npos);

  const compilation allowed = to_ptx("-DHEDDLE_NO_SORT", code);
  REQUIRE_MESSAGE(allowed.succeeded, allowed.messages);
  CHECK(allowed.messages.find("RadixSort") == std::string::npos);
}

TEST_CASE("nvcc: a file that only plans for the gpu links, and has no kernel of its statements" *
          doctest::test_suite("needs no device")) {
  const std::string code = R"(
    #include <heddle/gpu.cuh>
    namespace hd = heddle;
    int main() {
      static float memory[3][64 * 64];
      const auto product = hd::sum<"i">(hd::view<"ni">(memory[0], 64, 64) *
                                        hd::view<"ki">(memory[1], 64, 64));
      const auto statement = hd::assign(hd::view<"nk">(memory[2], 64, 64), product);
      return hd::explain(hd::gpu{}, statement).workspace_bytes !=
             hd::workspace_bytes(hd::gpu{}, statement);
    })";
  const std::string flags = "-DHEDDLE_NO_SORT -arch=sm_90";
  const compilation device = to_ptx(flags, code);
  REQUIRE_MESSAGE(device.succeeded, device.messages);
  CHECK(device.messages.find("path_probe") != std::string::npos);
  CHECK(device.messages.find("product_kernel") == std::string::npos);

  const temporary_folder folder;
  std::ofstream(folder.path() / "user.cu") << code;
  const compilation linked = compile(
      nvcc + " " + flags + " -o " + shell_word(folder.path() / "user"), folder.path() / "user.cu");
  CHECK_MESSAGE(linked.succeeded, linked.messages);
}

TEST_CASE("nvcc: a reader's loads keep their places among a kernel's stores and barriers" *
          doctest::test_suite("needs no device")) {
  const std::string code = R"(
    #include <heddle/heddle.hpp>
    #include <heddle/interop/reader.hpp>
    namespace hd = heddle;
    template <class Reader>
    __global__ void twice(Reader next, float* x) {
      for (int i = 0; i < 2; ++i) {
        const float value = next(threadIdx.x);
        __syncthreads();
        x[threadIdx.x] = value;
      }
    }
    void job(float* x) { twice<<<1, 32>>>(hd::reader(hd::view<"w">(x, 32) + 1), x); })";
  // From compute_100 on, nvcc has another optimiser.
  const std::string known = compile(HEDDLE_TEST_NVCC, "--list-gpu-arch").messages;
  for (const std::string architecture : {"compute_90", "compute_100", "compute_120"}) {
    if (architecture != "compute_90" && known.find(architecture) == std::string::npos) continue;
    const compilation result = to_ptx("-arch=" + architecture, code);
    INFO(architecture, "\n", result.messages);
    REQUIRE(result.succeeded);
    const std::regex access(R"(\b(ld(?=\.global)|st(?=\.global)|bar(?=\.sync)))");
    std::string order;
    for (std::sregex_iterator each(result.messages.begin(), result.messages.end(), access);
         each != std::sregex_iterator(); ++each) {
      order += each->str() + " ";
    }
    CHECK(order == "ld bar st ld bar st ");
  }
}

TEST_CASE("nvcc: a shared library exports nothing that calls its CUDA runtime" *
          doctest::test_suite("needs no device")) {
  const temporary_folder folder;
  const std::filesystem::path library = folder.path() / "library.so";
  const compilation built = compile(
      nvcc + " -shared -Xcompiler=-fPIC -DHEDDLE_TEST_FILE=turing -o " + shell_word(library),
      project_root / "tests/faults/flags.cu");
  REQUIRE_MESSAGE(built.succeeded, built.messages);
  const std::string exported = compile("nm --dynamic --defined-only --demangle", library).messages;
  CHECK(exported.find("test::turing") != std::string::npos);
  for (const std::string name :
       {"map_kernel", "map_schedule", "path_probe", "launcher", "driver_calls",
        "workspace_pool::get", "backend<heddle::gpu>", "file_gpu", "check_cuda"}) {
    CHECK_MESSAGE(exported.find(name) == std::string::npos, name);
  }
}

}  // namespace
}  // namespace test
