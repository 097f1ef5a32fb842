#include "runtime/routines/find.h"

#include <array>
#include <utility>

#include "runtime/routines/chunks.h"
#include "runtime/routines/keys.h"

namespace xetal::runtime {
namespace {

/// With this few cells on either side, comparing every pair beats building an index.
constexpr int64_t max_scanned_cells = 8;

/// The finaliser of SplitMix64, which is one to one.
uint64_t mix(uint64_t bits) {
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

/// Positions by their cells' hashes, with linear probing. It grows with the number of distinct cells.
class PositionTable {
 public:
  struct Slot {
    uint64_t hash = 0;
    int64_t position = 0;  ///< 0 while free.
  };

  PositionTable(Accelerator& cpu, int64_t cells) : cpu_(cpu), cells_(cells), memory_(cpu, 0) {
    make_room(256);
  }

  /// The slot with this hash whose position `matches`, or else the free one where it belongs: 0 must match.
  template <typename Test>
  Slot& probe(uint64_t hash, const Test& matches) {
    for (uint64_t at = hash;; ++at) {
      Slot& slot = slots_[at & (size_ - 1)];
      // One branch for both outcomes, which is then easy to predict.
      if (std::min<uint64_t>(slot.position, slot.hash ^ hash) == 0 && matches(slot.position)) return slot;
    }
  }

  void prefetch(uint64_t hash) const { __builtin_prefetch(&slots_[hash & (size_ - 1)]); }

  /// Fills a free slot. The slots may move.
  void fill(Slot& free, Slot entry) {
    free = entry;
    if (2 * ++used_ <= size_) return;
    // When most of many cells were new, make room for the rest at once.
    const bool mostly_new = used_ > 4096 && 2 * used_ > static_cast<size_t>(entry.position);
    make_room(mostly_new ? std::bit_ceil(3 * cells_) : 4 * size_);
  }

 private:
  void make_room(size_t size) {
    const Scratch<Slot> old = std::exchange(memory_, Scratch<Slot>(cpu_, size));
    const size_t old_size = std::exchange(size_, size);
    slots_ = memory_.data();
    Chunks(cpu_, size).for_each([&](size_t, size_t begin, size_t end) {
      std::fill(slots_ + begin, slots_ + end, Slot());
    });
    for (const Slot& slot : std::span(old.data(), old_size)) {
      if (slot.position != 0) probe(slot.hash, [](int64_t position) { return position == 0; }) = slot;
    }
  }

  Accelerator& cpu_;
  size_t cells_;
  Scratch<Slot> memory_;
  Slot* slots_ = nullptr;
  size_t size_ = 0;
  size_t used_ = 0;
};

template <typename Item>
class Finder {
 public:
  Finder(Accelerator& cpu, const codegen::Find& find, const Item* table, const Item* wanted, int64_t* result)
      : cpu_(cpu),
        find_(find),
        absent_(find.table_cells + 1),
        table_(table),
        wanted_(wanted),
        result_(result),
        positions_(cpu, find.table_cells) {}

  void run() {
    if (find_.cell_size == 0 || std::min(find_.table_cells, find_.wanted_cells) <= max_scanned_cells)
      return scan();
    if (std::is_integral_v<Item> && find_.cell_size == 1 && absent_ <= UINT32_MAX) {
      KeyRange range;
      for (int64_t i = 0; i < find_.table_cells; ++i) range.include(key_of(table_[i]));
      if (range.spread() < 2 * static_cast<uint64_t>(find_.table_cells + find_.wanted_cells))
        return address(range);
    }
    hash();
  }

 private:
  bool matches(int64_t position, const Item* cell) const {
    return std::equal(cell, cell + find_.cell_size, table_ + (position - 1) * find_.cell_size,
                      [](Item a, Item b) { return key_of(a) == key_of(b); });
  }

  void scan() {
    for (int64_t i = 0; i < find_.wanted_cells; ++i) {
      int64_t position = 1;
      while (position < absent_ && !matches(position, wanted_ + i * find_.cell_size)) ++position;
      result_[i] = position;
    }
  }

  /// The last entry stands for every key outside the range.
  void address(KeyRange range) {
    const uint64_t outside = range.spread() + 1;
    const Scratch<uint32_t> memory(cpu_, outside + 1);
    uint32_t* const positions = memory.data();
    std::fill_n(positions, outside + 1, absent_);
    for (int64_t i = find_.table_cells; i > 0; --i) positions[key_of(table_[i - 1]) - range.least] = i;
    Chunks(cpu_, find_.wanted_cells).for_each([&](size_t, size_t begin, size_t end) {
      for (size_t i = begin; i < end; ++i)
        result_[i] = positions[std::min(key_of(wanted_[i]) - range.least, outside)];
    });
  }

  void hash() {
    const bool finds_itself = table_ == wanted_ && find_.table_cells == find_.wanted_cells;
    probe_each(table_, 0, find_.table_cells, [&](int64_t i, uint64_t hash, PositionTable::Slot& slot) {
      if (finds_itself) result_[i] = slot.position == 0 ? i + 1 : slot.position;
      if (slot.position == 0) positions_.fill(slot, {hash, i + 1});
    });
    if (finds_itself) return;
    Chunks(cpu_, find_.wanted_cells).for_each([&](size_t, int64_t begin, int64_t end) {
      probe_each(wanted_, begin, end, [&](int64_t i, uint64_t, const PositionTable::Slot& slot) {
        result_[i] = slot.position == 0 ? absent_ : slot.position;
      });
    });
  }

  /// Hashes cells a batch at a time, so that their cache misses overlap.
  template <typename Action>
  void probe_each(const Item* items, int64_t begin, int64_t end, const Action& action) {
    const int64_t size = find_.cell_size;
    std::array<uint64_t, 64> hashes;
    for (int64_t first = begin; first < end; first += std::ssize(hashes)) {
      const int64_t count = std::min<int64_t>(std::ssize(hashes), end - first);
      for (int64_t i = 0; i < count; ++i) {
        hashes[i] = 0;
        for (int64_t k = 0; k < size; ++k) hashes[i] = mix(hashes[i] + key_of(items[(first + i) * size + k]));
        positions_.prefetch(hashes[i]);
      }
      for (int64_t i = 0; i < count; ++i) {
        // No two single items have one hash.
        const auto is_equal = [&](int64_t position) {
          return size == 1 || position == 0 || matches(position, items + (first + i) * size);
        };
        action(first + i, hashes[i], positions_.probe(hashes[i], is_equal));
      }
    }
  }

  Accelerator& cpu_;
  const codegen::Find& find_;
  int64_t absent_;
  const Item* table_;
  const Item* wanted_;
  int64_t* result_;
  PositionTable positions_;
};

}  // namespace

void run_find(Accelerator& cpu, const codegen::Find& find, kir::Scalar item, const void* table,
              const void* wanted, int64_t* result) {
  with_items(item, table, [&](const auto* cells) {
    Finder(cpu, find, cells, static_cast<decltype(cells)>(wanted), result).run();
  });
}

}  // namespace xetal::runtime
