// Sums of products as matrix products: on the plain units and on tensor cores.
#include <limits>

#include "../support/oracle_composed.hpp"
#include "layers.hpp"

namespace test {
namespace {

template <layout Layout, class T = float, class Expression>
hd::plan check_as(const char* schedule, const Expression& e, const array& expected,
                  output_options options = {},
                  std::source_location caller = std::source_location::current()) {
  check<Layout.text, T>(e, expected, options, caller);
  const hd::plan plan = plan_of<Layout.text, T>(e, expected);
  CHECK(count_steps(plan, schedule) == 1);
  return plan;
}

// A factor whose lines repeat, so that the oracle can multiply large ones.
constexpr int period = 13;

array periodic(const std::string& axes, const oracle::list& extents, char terms) {
  const char lines = axes[0] == terms ? axes[1] : axes[0];
  return {{axes, extents}, [=](const oracle::point& p) {
            return (((p[lines] % period * (p[terms] % 11)) + (p[terms] / 8) + lines) % 9) - 4;
          }};
}

array periodic_product(const array& a, const array& b, char rows, char columns, char terms) {
  const array corner = oracle::sum(
      oracle::narrow(a, {rows}, {0}, {period}) * oracle::narrow(b, {columns}, {0}, {period}),
      {terms});
  return {{{rows, columns}, {a.extent(rows), b.extent(columns)}}, [&](oracle::point p) {
            p[rows] %= period;
            p[columns] %= period;
            return corner[p];
          }};
}

template <layout Layout, class T>
auto holding(const array& values, placement where = {}) {
  auto result = pitched<Layout.text, const T>(values.form().extents, where);
  result.store(values);
  return result;
}

// Such sizes would take the cpu executor long. Returns the launches.
template <layout Layout, class Expression>
int check_on_device(const char* schedule, const Expression& e, const array& expected) {
  auto out = pitched<Layout.text, float>(expected.form().extents, {});
  const auto statement = hd::assign(out.view, e);
  hd::run(device(), statement);
  out.require(expected);
  const hd::plan plan = hd::explain(device(), statement);
  CHECK(count_steps(plan, schedule) == 1);
  return plan.launches;
}

TEST_CASE("product: masks from planes, at the ends of tiles, in part, and with a split sum") {
  for (const oracle::list& n :
       std::vector<oracle::list>{{2, 5, 9, 14, 30}, {1, 33, 4, 36, 70}, {1, 300, 6, 7, 41}}) {
    const auto p =
        small_values<"nchw", float>({"nchw", {n[0], n[1], n[2], n[3]}}, {.offset = n[1] % 2});
    const auto a = small_values<"nkc", i8>({"nkc", {n[0], n[4], n[1]}});
    const auto y = hd::narrow<"kw">(hd::sum<"c">(p.view * a.view), hd::start(2, 1),
                                    hd::size(n[4] - 3, n[3] - 1));
    const array all = oracle::sum(p.values() * a.values(), "c");
    const hd::plan plan =
        check_as<"nkhw">("product", hd::relu(y),
                         oracle::relu(oracle::narrow(all, "kw", {2, 1}, {n[4] - 3, n[3] - 1})));
    CHECK(plan.launches == (n[1] == 300 ? 2 : 1));
  }
}

TEST_CASE("product: a factor that uses a value twice") {
  const auto x = small_values<"nc", float>({"nc", {70, 33}});
  const auto w = small_values<"kc", float>({"kc", {40, 33}});
  const auto d = hd::let<"d">(x.view - 1);
  const auto y = hd::sum<"c">(d * hd::abs(d) * w.view);
  const array shifted = x.values() - 1;
  const array squares = oracle::apply(shifted, [](double a) { return a * std::abs(a); });
  check_as<"nk">("product", y, oracle::sum(squares * w.values(), "c"));

  auto out = pitched<"nk", float>({70, 40}, {});
  CHECK(hd::explain(device(), hd::assign(out.view, y)).workspace_bytes == 0);
  CHECK(hd::explain(hd::cpu{}, hd::assign(out.view, y)).launches == 2);
}

TEST_CASE("product: distances between all pairs take its tiles, however they are written") {
  for (const int count : {18, 64, 301}) {
    const auto a = small_values<"ic", float>({"ic", {70, count}});
    const auto b = small_values<"cj", f16>({"cj", {count, 45}});
    const auto other = small_values<"ic", float>({"ic", {70, count}}, {.offset = 1});
    const array apart = a.values() - b.values();
    const array squares = oracle::sum(apart * apart, "c");
    const auto d = hd::let<"d">(a.view - b.view);
    check_as<"ij">("product", hd::sum<"c">(d * d), squares);
    check_as<"ji">("product", hd::sum<"c">(hd::relu(d + 1)),
                   oracle::sum(oracle::relu(apart + 1), "c"));
    check_as<"ij">("product", hd::sum<"c">((a.view - b.view) * (a.view - b.view)), squares);
    check_as<"ij">("reduce", hd::sum<"c">((a.view - b.view) * (other.view - b.view)),
                   oracle::sum(apart * (other.values() - b.values()), "c"));
  }
}

TEST_CASE("product: sums over pairs of integers take its tiles, and are exact past 32 bits") {
  for (const int count : {18, 301}) {
    auto a = input<"ic", std::uint8_t>(61, count);
    auto b = input<"cj", std::int16_t>(count, 110);
    a.randomise(0, 255);
    b.randomise(-128, 127);
    check_as<"ij", std::int64_t>("product", hd::sum<"c">(a.view * b.view * 60'000),
                                 oracle::sum(a.values() * b.values() * 60'000, "c"));
    check_as<"ji", i32>("product", hd::sum<"c">(a.view > b.view),
                        oracle::sum(oracle::relu(a.values() - b.values()) -
                                        oracle::relu(a.values() - b.values() - 1),
                                    "c"));
  }
}

TEST_CASE("product: the nearest of all pairs of long vectors take its tiles, a slab at a time") {
  const auto a = small_values<"nic", float>({"nic", {3, 70, 40}});
  const auto b = small_values<"njc", f16>({"njc", {3, 45, 40}});
  const auto bias = small_values<"ij", float>({"ij", {70, 45}});
  const array apart = a.values() - b.values();
  const auto d = hd::let<"d">(a.view - b.view);
  const auto squares = hd::let<"s">(hd::sum<"c">(d * d));
  const array distances = oracle::sum(apart * apart, "c");
  const array scores = oracle::sum(a.values() * b.values(), "c") + oracle::flip(bias.values(), "i");
  auto nearest = output<"in", i32>(70, 3);
  auto distance = output<"ni">(3, 70);
  auto best = output<"nj">(3, 45);
  const auto check_on = [&](const auto& executor) {
    for (buffer* out : std::initializer_list<buffer*>{&nearest, &distance, &best}) out->poison(-1);
    hd::run(executor, hd::assign(nearest.view, hd::argmin<"j">(squares)),
            hd::assign(distance.view, hd::amin<"j">(squares)),
            hd::assign(best.view,
                       hd::amax<"i">(hd::sum<"c">(a.view * b.view) + hd::flip<"i">(bias.view + 0)) +
                           hd::iota<"j">(45)));
    nearest.require(oracle::argmin(distances, "j"));
    distance.require(oracle::amin(distances, "j"));
    best.require(oracle::amax(scores, "i") + oracle::iota('j', 45));
  };
  on_each_executor(check_on);
#ifndef __CUDACC__
  for (const int most : {32, 140}) check_on(hd::testing::emulator{.max_items = most});
#endif

  CHECK(
      hd::explain(device(), hd::assign(distance.view, hd::amin<"j">(hd::sum<"c">(hd::abs(d) * d))))
          .steps[0]
          .schedule == "product");
  const hd::plan vast = hd::explain(
      device(), hd::assign(far_view<"i">(1, 100'000),
                           hd::amax<"j">(hd::sum<"c">(far_view<"ic">(2, 100'000, 32_c) *
                                                      far_view<"jc">(3, 100'000, 32_c)))));
  CHECK(vast.steps[0].tile.ends_with("in slabs"));
  CHECK(vast.workspace_bytes < 200'000'000);
}

TEST_CASE("product: so does the best of all pairs, over several axes") {
  for (const int points : {70, 1}) {
    const auto a = small_values<"nic", f16>({"nic", {3, points, 40}});
    const auto b = small_values<"jc", f16>({"jc", {45, 40}});
    check<"">(hd::amax(hd::sum<"c">(a.view * b.view)) + 1,
              oracle::amax(oracle::sum(a.values() * b.values(), "c"), "nij") + 1);
  }
  const hd::plan vast = hd::explain(
      device(),
      hd::assign(far_view<"">(1), hd::amax(hd::sum<"c">(far_view<"nic", f16>(2, 2, 50'000, 40) *
                                                        far_view<"jc", f16>(3, 100'000, 40)))));
  CHECK(vast.steps[0].schedule == "gemm");
  CHECK(vast.workspace_bytes < 200'000'000);
}

TEST_CASE("product: a distance equals its own extreme, in whichever launches they are") {
  auto a = input<"ic">(70, 128);
  auto b = input<"jc">(200, 128);
  a.randomise_reals(-1, 1);
  b.randomise_reals(-1, 1);
  const auto d = hd::sum<"c">((a.view - b.view) * (a.view - b.view));
  const array apart = a.values() - b.values();
  check<"i", i32>(
      hd::amax<"j">(hd::where(d - hd::amin<"j">(d) == 0 && d < 1e30F, hd::iota<"j">(200), -1)),
      oracle::argmin(oracle::sum(apart * apart, "c"), "j"));
}

TEST_CASE("product: a Gram matrix in double sums over two axes") {
  auto x = input<"nchw", double>(2, 12_c, 9, 11);
  x.randomise(-4, 4);
  check_as<"nkc", double>("product", hd::sum<"hw">(x.view * hd::rename<"c", "k">(x.view)),
                          oracle::sum(x.values() * oracle::rename(x.values(), "c", "k"), "hw"));
}

TEST_CASE(
    "product: a long sum of equal terms does not drift, and few outputs take the reduce kernel") {
  for (const int side : {1, 30}) {
    const int count = 6000;
    const auto a = (hd::iota<"i">(side) * 0) + (hd::iota<"j">(count) * 0) + 0.1F;
    const auto b = (hd::iota<"k">(32_c) * 0) + (hd::iota<"j">(count) * 0) + 1.F;
    const array expected({"ik", {side, 32}}, [](const oracle::point&) { return 0.1F * 6000.0; });
    check_as<"ik">(side == 1 ? "reduce" : "product", hd::sum<"j">(a * b), expected,
                   {.tolerance = 4e-6});
  }
}

TEST_CASE(
    "product: a linear layer of halves takes tensor cores, and reads factors where they lie") {
  struct problem {
    int n, k, c, launches;
    placement where;
  };
  for (const problem& p : {problem{300, 200, 128, 1, {}},
                           {70, 45, 72, 1, {.offset = 1}},
                           {140, 130, 4096, 2, {}},
                           {900, 600, 1003, 3, {}}}) {
    const array x = periodic("nc", {p.n, p.c}, 'c');
    const array w = periodic("kc", {p.k, p.c}, 'c');
    const auto rows = holding<"nc", f16>(x, p.where);
    const auto columns = holding<"kc", f16>(w);
    CHECK(check_on_device<"nk">("gemm", hd::relu(hd::sum<"c">(rows.view * columns.view)),
                                oracle::relu(periodic_product(x, w, 'n', 'k', 'c'))) == p.launches);
  }
}

TEST_CASE("product: factors whose rows or columns lie together are read where they lie too") {
  struct problem {
    int n, k, c, skipped, launches;
    placement where;
  };
  for (const problem& p : {problem{304, 200, 131, 0, 1, {}},
                           {72, 48, 70, 0, 1, {.offset = 1}},
                           {136, 128, 4090, 0, 2, {}},
                           {904, 603, 1000, 8, 3, {}}}) {
    CAPTURE(p.n);
    const array x = periodic("cn", {p.c, p.n}, 'c');
    const array w = periodic("ck", {p.c, p.k}, 'c');
    const auto rows = holding<"cn", f16>(x, p.where);
    const auto columns = holding<"cj", f16>(oracle::rename(w, "k", "j"), p.where);
    const auto residual = small_values<"nk", f16>({"nk", {p.n, p.k}});
    const auto y = hd::sum<"c">(rows.view * hd::rename<"j", "k">(hd::let<"w">(columns.view)));
    const array all = periodic_product(x, w, 'n', 'k', 'c') + residual.values();
    const int left = p.n - p.skipped;
    CHECK(check_on_device<"nk">(
              "gemm", hd::narrow<"n">(y + residual.view, hd::start(p.skipped), hd::size(left)),
              oracle::narrow(all, "n", {p.skipped}, {left})) == p.launches);
  }
}

TEST_CASE("product: a float factor beside a half one loses nothing that a stored half shows") {
  const array x = periodic("nc", {1024, 512}, 'c') * (1 + 0x1p-12);
  const array w = periodic("kc", {1024, 512}, 'c');
  const auto rows = holding<"nc", float>(x);
  const auto columns = holding<"kc", f16>(w);
  // Only the low bits of `x` are left, which a half does not have.
  const array whole = periodic_product(periodic("nc", {1024, 512}, 'c'), w, 'n', 'k', 'c');
  const auto offset = holding<"nk", float>(whole);
  auto out = pitched<"nk", f16>({1024, 1024}, {});
  const auto statement =
      hd::assign(out.view, (hd::sum<"c">(rows.view * columns.view) - offset.view) * 4096);
  hd::run(device(), statement);
  out.require(whole);
  CHECK(count_steps(hd::explain(device(), statement), "gemm") == 1);
}

TEST_CASE("product: a pointwise layer reads planes where they lie") {
  const auto x = small_values<"nchw", bf16>({"nchw", {2, 40, 5, 24}});
  const auto w = small_values<"kc", bf16>({"kc", {70, 40}});
  CHECK(check_gemm<"nkhw">(hd::sum<"c">(x.view * w.view),
                           oracle::sum(x.values() * w.values(), "c")) == 1);
}

TEST_CASE("product: tensor cores take a batch, several summed axes, and a gathered factor") {
  const auto table = small_values<"nbjc", bf16>({"nbjc", {9, 2, 3, 16}});
  auto chosen = input<"n", i32>(75);
  chosen.randomise(0, 8);
  const auto w = small_values<"bhwjc", bf16>({"bhwjc", {2, 3, 13, 3, 16}});
  const auto y = hd::sum<"jc">(hd::gather<"n">(table.view, chosen.view) * w.view);
  const array all =
      oracle::sum(oracle::gather(table.values(), 'n', chosen.values()) * w.values(), "jc");
  CHECK(check_gemm<"bnhw">(hd::narrow<"nw">(y, hd::start(4, 2), hd::size(70, 10)),
                           oracle::narrow(all, "nw", {4, 2}, {70, 10})) == 1);
}

TEST_CASE("product: a factor of halves that is made from rows is stored by their launch") {
  const auto x = small_values<"nc", f16>({"nc", {300, 192}});
  const auto w = small_values<"kc", f16>({"kc", {136, 192}});
  const auto y = hd::sum<"c">(hd::cast<f16>(x.view - hd::amax<"c">(x.view)) * w.view);
  const array expected =
      oracle::sum((x.values() - oracle::amax(x.values(), "c")) * w.values(), "c");
  check_on_device<"nk">("gemm", y, expected);
  CHECK(plan_of<"nk">(y, expected).launches == 2);
}

TEST_CASE("product: the gradients of a linear layer are products, and 0 where dy is") {
  for (const int side : {40, 1024}) {
    const int outputs = std::min(side, 768);
    const array weights = periodic("kc", {outputs, side}, 'k');
    const array slopes =
        periodic("nk", {side, outputs}, 'k') *
        array({"k", {outputs}}, [](const oracle::point& p) { return int{p['k'] != 3}; });
    const auto x = pitched<"nc", const float>({side, side}, {});
    const auto dy = holding<"nk", float>(slopes);
    const auto w = holding<"kc", float>({weights.form(), [&](const oracle::point& p) {
                                           return p['k'] == 3 && p['c'] == 5
                                                      ? std::numeric_limits<double>::infinity()
                                                      : weights[p];
                                         }});
    const auto y = hd::sum<"c">(hd::let<"x">(x.view) * hd::let<"w">(w.view));
    const char* const schedule = side == 40 ? "product" : "gemm";
    check_on_device<"nc">(schedule, hd::grad<"x">(y, dy.view),
                          periodic_product(slopes, weights, 'n', 'c', 'k'));
    auto dx = pitched<"nc", float>({side, side}, {});
    auto dw = pitched<"kc", float>({outputs, side}, {});
    CHECK(count_steps(hd::explain(device(), hd::assign(dx.view, hd::grad<"x">(y, dy.view)),
                                  hd::assign(dw.view, hd::grad<"w">(y, dy.view))),
                      schedule) == 2);
  }
}

}  // namespace
}  // namespace test
