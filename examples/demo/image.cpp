// Reads and writes picture files with stb. It goes through stb's callbacks, because stb's own file
// functions accept a JPEG that is cut short and ignore a full disk.
#include "image.hpp"

#include <cerrno>
#include <cstring>
#include <fstream>
#include <memory>
#include <stdexcept>

#include "stb.hpp"

namespace demo {
namespace {

struct source {
  std::ifstream file;
  bool ran_out = false;  // the decoder asked for bytes when there were none left
};

int read_bytes(void* context, char* bytes, int count) {
  auto& from = *static_cast<source*>(context);
  const auto received = static_cast<int>(from.file.read(bytes, count).gcount());
  if (count > 0 && received == 0) from.ran_out = true;
  return received;
}

void skip_bytes(void* context, int count) { static_cast<source*>(context)->file.ignore(count); }

int at_end(void* context) { return static_cast<source*>(context)->ran_out ? 1 : 0; }

void write_bytes(void* context, void* bytes, int count) {
  static_cast<std::ofstream*>(context)->write(static_cast<const char*>(bytes), count);
}

[[noreturn]] void fail(const std::string& verb, const std::string& path, const std::string& why) {
  throw std::runtime_error("cannot " + verb + " '" + path + "': " + why);
}

}  // namespace

image read_rgba(const std::string& path) {
  source from{std::ifstream(path, std::ios::binary)};
  if (!from.file) fail("read", path, std::strerror(errno));

  const stbi_io_callbacks callbacks{read_bytes, skip_bytes, at_end};
  int width = 0;
  int height = 0;
  const std::unique_ptr<stbi_uc, void (*)(void*)> pixels(
      stbi_load_from_callbacks(&callbacks, &from, &width, &height, nullptr, STBI_rgb_alpha),
      stbi_image_free);
  if (from.file.bad()) fail("read", path, std::strerror(errno));
  if (from.ran_out) fail("read", path, "the file is cut short");
  if (!pixels) fail("read", path, "it is not a PNG or JPEG picture, or is damaged or too large");

  const auto size = static_cast<std::size_t>(height) * width * STBI_rgb_alpha;
  return {height, width, STBI_rgb_alpha, {pixels.get(), pixels.get() + size}};
}

void write_png(const std::string& path, const image& picture) {
  std::ofstream file(path, std::ios::binary);
  if (!file) fail("write", path, std::strerror(errno));
  const int encoded = stbi_write_png_to_func(write_bytes, &file, picture.width, picture.height,
                                             picture.channels, picture.pixels.data(), 0);
  if (encoded == 0 || !file.flush()) fail("write", path, std::strerror(errno));
}

}  // namespace demo
