// Every allocation of the library, large or small, goes through the host's allocator.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <memory>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "winnow/winnow.h"

namespace winnow::internal {

inline constexpr size_t kCacheLine = 64;

class Allocator {
 public:
  Allocator();
  // Falls back to the C++ heap if `host` has no functions.
  explicit Allocator(const winnow_allocator& host);

  // Fails with WINNOW_OUT_OF_MEMORY rather than return null. `size` must not be 0.
  void* allocate(size_t size, size_t alignment = alignof(std::max_align_t)) const;
  void release(void* memory, size_t size) const noexcept;

 private:
  winnow_allocator host_;
};

// Lets standard containers use an Allocator, which must outlive them.
template <class T>
class ContainerAllocator {
 public:
  using value_type = T;
  ContainerAllocator(const Allocator& allocator) : allocator_(&allocator) {}
  template <class Other>
  ContainerAllocator(const ContainerAllocator<Other>& other) : allocator_(&other.base()) {}

  T* allocate(size_t count) { return static_cast<T*>(allocator_->allocate(count * kSize)); }
  void deallocate(T* memory, size_t count) noexcept { allocator_->release(memory, count * kSize); }
  const Allocator& base() const { return *allocator_; }
  bool operator==(const ContainerAllocator&) const = default;

 private:
  static constexpr size_t kSize = sizeof(T[1]);
  const Allocator* allocator_;
};

template <class T>
using Vector = std::vector<T, ContainerAllocator<T>>;

// Holds a copy of the allocator, since destroying the object may destroy the context.
struct Deleter {
  Allocator allocator;
  size_t size = 0;

  template <class T>
  void operator()(T* object) const noexcept {
    object->~T();
    allocator.release(const_cast<std::remove_const_t<T>*>(object), size);
  }
};

// If T is a base class, it must be the object's first base.
template <class T>
using Owned = std::unique_ptr<T, Deleter>;

template <class T, class... Arguments>
Owned<T> make_owned(const Allocator& allocator, Arguments&&... arguments) {
  void* memory = allocator.allocate(sizeof(T), std::max(alignof(T), alignof(std::max_align_t)));
  try {
    return {new (memory) T(std::forward<Arguments>(arguments)...), Deleter{allocator, sizeof(T)}};
  } catch (...) {
    allocator.release(memory, sizeof(T));
    throw;
  }
}

// The base of objects that several handles keep alive. T has `allocator()`.
template <class T>
class Counted {
 public:
  void retain() const noexcept { references_.fetch_add(1, std::memory_order_relaxed); }
  void release() const noexcept {
    if (references_.fetch_sub(1, std::memory_order_acq_rel) != 1) return;
    const T* self = static_cast<const T*>(this);
    const Deleter deleter{self->allocator(), sizeof(T)};
    deleter(self);
  }

 private:
  mutable std::atomic<size_t> references_{0};
};

template <class T>
class Shared {
 public:
  explicit Shared(T& object) : object_(&object) { object_->retain(); }
  Shared(const Shared& other) : Shared(*other) {}
  Shared& operator=(const Shared&) = delete;
  ~Shared() { object_->release(); }

  T& operator*() const { return *object_; }
  T* operator->() const { return object_; }
  // A reference for a C handle, to be given back with `release`.
  T* new_reference() const {
    object_->retain();
    return object_;
  }

 private:
  T* object_;
};

template <class T, class... Arguments>
Shared<T> make_counted(const Allocator& allocator, Arguments&&... arguments) {
  return Shared<T>(*make_owned<T>(allocator, std::forward<Arguments>(arguments)...).release());
}

// Storage for plain structs and strings that all live as long as their owner, and never move.
class Pool {
 public:
  explicit Pool(const Allocator& allocator) : allocator_(allocator) {}
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;
  ~Pool();

  // Uninitialised, aligned to 16, and never null.
  void* bytes(size_t size);
  const char* text(std::string_view text);

  // Value-initialised.
  template <class T>
  std::span<T> array(size_t count) {
    static_assert(std::is_trivially_destructible_v<T>);
    T* items = static_cast<T*>(bytes(checked_size(count, sizeof(T[1]))));
    std::uninitialized_value_construct_n(items, count);
    return {items, count};
  }

  template <class T>
  T* copy(const T* items, size_t count) {
    T* result = array<T>(count).data();
    std::copy_n(items, count, result);
    return result;
  }

 private:
  struct alignas(16) Block {
    Block* next;
    size_t size;
  };
  static size_t checked_size(size_t count, size_t item_size);

  const Allocator& allocator_;
  Block* blocks_ = nullptr;
  std::span<std::byte> unused_;
};

}  // namespace winnow::internal
