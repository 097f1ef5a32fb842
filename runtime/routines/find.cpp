#include "runtime/routines/find.h"

#include <array>
#include <utility>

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

  explicit PositionTable(int64_t cells) : cells_(cells) {}

  /// The slot with this hash whose position `matches`, or else the free one where it belongs.
  template <typename Test>
  Slot& probe(uint64_t hash, const Test& matches) {
    for (uint64_t at = hash;; ++at) {
      Slot& slot = slots_[at & (slots_.size() - 1)];
      if (slot.position == 0 || (slot.hash == hash && matches(slot.position))) return slot;
    }
  }

  void prefetch(uint64_t hash) const { __builtin_prefetch(&slots_[hash & (slots_.size() - 1)]); }

  /// Fills a free slot. The slots may move.
  void fill(Slot& free, Slot entry) {
    free = entry;
    if (2 * ++used_ <= slots_.size()) return;
    // Fresh pages are most of the cost, so when most of many cells were new, make room for the rest at once.
    const bool mostly_new = used_ > 4096 && 2 * used_ > static_cast<size_t>(entry.position);
    const size_t room = mostly_new ? std::bit_ceil(2 * cells_) : 2 * slots_.size();
    for (const Slot& slot : std::exchange(slots_, std::vector<Slot>(room))) {
      if (slot.position != 0) probe(slot.hash, [](int64_t) { return false; }) = slot;
    }
  }

 private:
  size_t cells_;
  std::vector<Slot> slots_ = std::vector<Slot>(256);
  size_t used_ = 0;
};

template <typename Item>
class Finder {
 public:
  Finder(const codegen::Find& find, const Item* table, const Item* wanted, int64_t* result)
      : find_(find),
        absent_(find.table_cells + 1),
        table_(table),
        wanted_(wanted),
        result_(result),
        positions_(find.table_cells) {}

  void run() {
    if (find_.cell_size == 0 || std::min(find_.table_cells, find_.wanted_cells) <= max_scanned_cells)
      return scan();
    if (std::is_integral_v<Item> && find_.cell_size == 1) {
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
    std::vector<int64_t> positions(outside + 1, absent_);
    for (int64_t i = find_.table_cells; i > 0; --i) positions[key_of(table_[i - 1]) - range.least] = i;
    for (int64_t i = 0; i < find_.wanted_cells; ++i) {
      result_[i] = positions[std::min(key_of(wanted_[i]) - range.least, outside)];
    }
  }

  void hash() {
    const bool finds_itself = table_ == wanted_ && find_.table_cells == find_.wanted_cells;
    probe_each(table_, find_.table_cells, [&](int64_t i, uint64_t hash, PositionTable::Slot& slot) {
      if (finds_itself) result_[i] = slot.position == 0 ? i + 1 : slot.position;
      if (slot.position == 0) positions_.fill(slot, {hash, i + 1});
    });
    if (finds_itself) return;
    probe_each(wanted_, find_.wanted_cells, [&](int64_t i, uint64_t, const PositionTable::Slot& slot) {
      result_[i] = slot.position == 0 ? absent_ : slot.position;
    });
  }

  /// Hashes cells a batch at a time, so that their cache misses overlap.
  template <typename Action>
  void probe_each(const Item* items, int64_t cells, const Action& action) {
    const int64_t size = find_.cell_size;
    std::array<uint64_t, 32> hashes;
    for (int64_t first = 0; first < cells; first += std::ssize(hashes)) {
      const int64_t count = std::min<int64_t>(std::ssize(hashes), cells - first);
      for (int64_t i = 0; i < count; ++i) {
        hashes[i] = 0;
        for (int64_t k = 0; k < size; ++k) hashes[i] = mix(hashes[i] + key_of(items[(first + i) * size + k]));
        positions_.prefetch(hashes[i]);
      }
      for (int64_t i = 0; i < count; ++i) {
        // No two single items have one hash.
        const auto is_equal = [&](int64_t position) {
          return size == 1 || matches(position, items + (first + i) * size);
        };
        action(first + i, hashes[i], positions_.probe(hashes[i], is_equal));
      }
    }
  }

  const codegen::Find& find_;
  int64_t absent_;
  const Item* table_;
  const Item* wanted_;
  int64_t* result_;
  PositionTable positions_;
};

}  // namespace

void run_find(const codegen::Find& find, kir::Scalar item, const void* table, const void* wanted,
              int64_t* result) {
  with_items(item, table, [&](const auto* cells) {
    Finder(find, cells, static_cast<decltype(cells)>(wanted), result).run();
  });
}

}  // namespace xetal::runtime
