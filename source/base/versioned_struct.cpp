#include "base/versioned_struct.hpp"

#include <algorithm>

#include "base/dtype.hpp"
#include "base/error.hpp"

namespace winnow::internal {

void read_versioned_bytes(const void* source, void* target, size_t size, size_t first_size,
                          const char* what) {
  // No struct will grow this large, so a greater figure is an uninitialised field.
  constexpr size_t kLargest = 4096;
  size_t given = load<size_t>(source);
  if (given == 0) given = first_size;
  if (given < first_size || given > kLargest) {
    reject("the struct_size of %s is %zu; it should be %zu", what, given, size);
  }
  const auto* bytes = static_cast<const unsigned char*>(source);
  if (given > size &&
      std::any_of(bytes + size, bytes + given, [](auto byte) { return byte != 0; })) {
    fail(WINNOW_UNSUPPORTED, "a field of %s is newer than this Winnow (struct_size %zu, not %zu)",
         what, given, size);
  }
  std::memcpy(target, source, std::min(given, size));
}

}  // namespace winnow::internal
