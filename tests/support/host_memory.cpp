// The heap, for the cpu executor and the emulator.
#include <sys/mman.h>

#include <cstring>
#include <new>

#include "memory.hpp"

#if __has_include(<sanitizer/asan_interface.h>)
#include <sanitizer/asan_interface.h>
#endif

namespace test::memory {

std::string why_missing() { return {}; }

void* allocate(std::size_t bytes) { return ::operator new(bytes, std::align_val_t{alignment}); }
void release(void* block) { ::operator delete(block, std::align_val_t{alignment}); }

void* reserve(std::size_t bytes) {
  void* block = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (block == MAP_FAILED) throw std::bad_alloc();
  return block;
}

void unreserve(void* block, std::size_t bytes) { munmap(block, bytes); }

stream make_stream() { return {nullptr, release}; }

void upload(void* to, const void* from, std::size_t bytes) { std::memcpy(to, from, bytes); }
void download(void* to, const void* from, std::size_t bytes) { std::memcpy(to, from, bytes); }

void fence([[maybe_unused]] const void* first, [[maybe_unused]] std::size_t bytes) {
#ifdef ASAN_POISON_MEMORY_REGION
  ASAN_POISON_MEMORY_REGION(first, bytes);
#endif
}

void unfence([[maybe_unused]] const void* first, [[maybe_unused]] std::size_t bytes) {
#ifdef ASAN_UNPOISON_MEMORY_REGION
  ASAN_UNPOISON_MEMORY_REGION(first, bytes);
#endif
}

}  // namespace test::memory
