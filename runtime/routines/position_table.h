#pragma once

#include <bit>
#include <utility>

#include "runtime/routines/chunks.h"

namespace xetal::runtime {

/// Positions by their cells' hashes, with linear probing. It grows with the number of distinct cells. A
/// search mostly waits for memory, so a slot is small and holds only part of a hash.
class PositionTable {
 public:
  struct Slot {
    uint32_t hash = 0;
    uint32_t position = 0;  ///< 0 while free.
  };

  explicit PositionTable(Accelerator& cpu) : cpu_(cpu), memory_(cpu, 0) { make_room(1024); }

  /// The slot with this hash whose position `matches`, or else the free one where it belongs.
  template <typename Test>
  [[nodiscard]] Slot& probe(uint32_t hash, const Test& matches) const {
    for (size_t at = hash;; ++at) {
      Slot& slot = slots_[at & (size_ - 1)];
      if (slot.position == 0 || (slot.hash == hash && matches(slot.position))) return slot;
    }
  }

  [[nodiscard]] const Slot& first_slot(uint32_t hash) const { return slots_[hash & (size_ - 1)]; }

  /// Fills a free slot. The slots may move.
  void fill(Slot& free, Slot entry) {
    free = entry;
    if (2 * ++used_ > size_) make_room(4 * size_);
  }

 private:
  void make_room(size_t size) {
    const Scratch<Slot> old = std::exchange(memory_, Scratch<Slot>(cpu_, size));
    const size_t old_size = std::exchange(size_, size);
    slots_ = memory_.data();
    std::fill_n(slots_, size, Slot());
    for (const Slot& slot : std::span(old.data(), old_size)) {
      if (slot.position != 0) probe(slot.hash, [](uint32_t) { return false; }) = slot;
    }
  }

  Accelerator& cpu_;
  Scratch<Slot> memory_;
  Slot* slots_ = nullptr;
  size_t size_ = 0;
  size_t used_ = 0;
};

}  // namespace xetal::runtime
