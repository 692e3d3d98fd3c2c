// Pictures in host memory, and their files.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace demo {

// Packed rows of interleaved 8-bit channels.
struct image {
  int height;
  int width;
  int channels;
  std::vector<std::uint8_t> pixels;
};

// Reads a PNG or JPEG file of any depth as RGBA. Throws if it is missing, broken or cut short.
image read_rgba(const std::string& path);

// Throws if the file cannot be written in full.
void write_png(const std::string& path, const image& picture);

}  // namespace demo
