// Counts the members of each key in a hash table of fixed size, with linear probing.
#pragma once

#include <cstdint>

namespace winnow::internal {

struct Slot {
  uint32_t count;  // 0 if the slot is not in use
  uint32_t first;  // its first member's index
};

// A view of memory that the caller owns. The table refuses a key once it is a quarter full, or if
// the key collides too often. So its time is linear even for keys that were chosen to collide.
class KeyHashTable {
 public:
  struct Entry {
    int64_t key;
    Slot slot;
  };

  static int64_t entry_count(int bits) { return int64_t{1} << bits; }
  static int64_t most_keys(int bits) { return entry_count(bits) / 4; }

  KeyHashTable() = default;
  KeyHashTable(Entry* entries, int bits) : entries_(entries), bits_(bits) {}

  bool exists() const { return entries_ != nullptr; }
  Entry* begin() const { return entries_; }
  Entry* end() const { return entries_ + entry_count(bits_); }

  // Adds members that come after all that the table has. False if it refuses the key. `room` counts
  // down the distinct keys that the table may still take, from `most_keys`.
  bool add(int64_t key, Slot members, int64_t& room) const {
    uint64_t index = home_of(key);
    for (int probes = 0; probes < kMostProbes; ++probes, index = next(index)) {
      Entry& entry = entries_[index];
      if (entry.slot.count == 0) {
        entry = {key, members};
        return --room >= 0;
      }
      if (entry.key == key) {
        entry.slot.count += members.count;
        return true;
      }
    }
    return false;
  }

  // The key has been added, so no empty entry lies before it.
  Slot& slot_of(int64_t key) const {
    uint64_t index = home_of(key);
    while (entries_[index].key != key) index = next(index);
    return entries_[index].slot;
  }

 private:
  // In a table that is a quarter full, random keys hardly ever need more.
  static constexpr int kMostProbes = 32;

  uint64_t home_of(int64_t key) const {
    return static_cast<uint64_t>(key) * 0x9E37'79B9'7F4A'7C15 >> (64 - bits_);
  }
  uint64_t next(uint64_t index) const { return (index + 1) & (UINT64_MAX >> (64 - bits_)); }

  Entry* entries_ = nullptr;
  int bits_ = 0;
};

}  // namespace winnow::internal
