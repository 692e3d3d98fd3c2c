// Ready-made operators for pictures, in `heddle::vision`. Each is a few lines of the language.
#pragma once

#include <heddle/vision/colour.hpp>
#include <heddle/vision/contrast.hpp>
#include <heddle/vision/edges.hpp>
#include <heddle/vision/geometry.hpp>
#include <heddle/vision/morphology.hpp>
#include <heddle/vision/smoothing.hpp>
#include <heddle/vision/ssim.hpp>
#include <heddle/vision/yuv.hpp>
