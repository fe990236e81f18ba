#include "support/memory.h"

#include <sys/mman.h>

namespace graphc {

bool is_memory_short(size_t bytes) {
  constexpr size_t room_to_work = size_t{64} << 20;
  const size_t size = bytes + room_to_work;
  void* probe = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (probe == MAP_FAILED) return true;
  munmap(probe, size);
  return false;
}

}  // namespace graphc
