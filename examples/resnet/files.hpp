// The files that fetch.py makes, and those that the program writes.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "weights.hpp"

namespace resnet {

// Each of these throws if its file is missing, or is too short or too long.
weights read_weights(const std::string& path);
std::vector<std::string> read_class_names(const std::string& path);

// Throws if the file cannot be written in full.
void write_bytes(const std::string& path, std::span<const std::byte> bytes);

}  // namespace resnet
