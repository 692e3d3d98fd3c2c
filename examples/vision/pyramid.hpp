// A feature pyramid's top-down step.
#pragma once

#include <heddle/heddle.hpp>

namespace examples {

namespace hd = heddle;
using namespace hd::literals;

// A level plus the next coarser one, doubled. Where the level's extent is odd, that is trimmed.
template <class Fine, class Coarse>
auto top_down(const Fine& fine, const Coarse& coarse) {
  const auto doubled = hd::resize(coarse, hd::scale(2_c, 2_c), hd::nearest);
  return fine + hd::narrow_as<"hw">(doubled, fine);
}

}  // namespace examples
