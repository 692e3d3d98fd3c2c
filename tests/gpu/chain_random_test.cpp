// Seeded chains of two to four stages: fused equals step by step.
#include "../support/chains.hpp"

namespace test {
namespace {

TEST_CASE("chain: seeded stages equal the oracle's, at borders and on tiny images") {
  []<unsigned... Seed>(std::integer_sequence<unsigned, Seed...>) {
    (check_random_chain<Seed + 1>(), ...);
  }(std::make_integer_sequence<unsigned, 9>{});
}

}  // namespace
}  // namespace test
