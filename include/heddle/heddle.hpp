// The language and the cpu executor. It needs a C++20 compiler, and no CUDA.
#pragma once

#include <heddle/cpu/executor.hpp>
#include <heddle/cpu/transfer.hpp>
#include <heddle/ops/arithmetic.hpp>
#include <heddle/ops/broadcast.hpp>
#include <heddle/ops/cast.hpp>
#include <heddle/ops/col2im.hpp>
#include <heddle/ops/conv.hpp>
#include <heddle/ops/flip.hpp>
#include <heddle/ops/functions.hpp>
#include <heddle/ops/gather.hpp>
#include <heddle/ops/im2col.hpp>
#include <heddle/ops/iota.hpp>
#include <heddle/ops/let.hpp>
#include <heddle/ops/logic.hpp>
#include <heddle/ops/map.hpp>
#include <heddle/ops/narrow.hpp>
#include <heddle/ops/pad.hpp>
#include <heddle/ops/permute.hpp>
#include <heddle/ops/rename.hpp>
#include <heddle/ops/resize.hpp>
#include <heddle/ops/select.hpp>
#include <heddle/ops/taps.hpp>
#include <heddle/plan/explain.hpp>
#include <heddle/plan/run.hpp>
