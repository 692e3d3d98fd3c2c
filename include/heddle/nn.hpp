// Ready-made operators for networks, in `heddle::nn`. Each is a few lines of the language.
#pragma once

#include <heddle/nn/deformable.hpp>
#include <heddle/nn/flow.hpp>
#include <heddle/nn/layers.hpp>
#include <heddle/nn/norms.hpp>
#include <heddle/nn/roi_align.hpp>
