// Dense layers of floats in planes.
#include "dense.cuh"

namespace bench {
namespace {

constexpr layer first{128, 3, 128, 96, 11, 1, 0};
constexpr layer second{128, 64, 64, 128, 9, 1, 0};
constexpr layer third{64, 128, 56, 128, 3, 1, 1};

const registration rows{
    dense_row<float>("C1", 0.85, first),
    dense_row<float, pass::data>("C1-dx", unscored, first),
    dense_row<float, pass::filter>("C1-dw", unscored, first),
    dense_row<float>("C2", 0.5, second),
    dense_row<float, pass::data>("C2-dx", unscored, second),
    dense_row<float, pass::filter>("C2-dw", unscored, second),
    dense_row<float>("C3", 0.6, third),
    dense_row<float, pass::data>("C3-dx", 1.2, third),
    dense_row<float, pass::filter>("C3-dw", 1.2, third),
    dense_row<float>("C4", 1.1, third, hd::tf32),
};

}  // namespace
}  // namespace bench
