#include "runtime/routines/grade.h"

#include <array>
#include <memory>
#include <numeric>

#include "runtime/routines/keys.h"

// Note: words. A cell is sorted as one word: as many leading bits of its key as fit, above its number. That
// halves the memory to move, makes ties keep their order, and lets the result hold the words. Cells whose
// words agree in those bits are sorted again, by the rest of the key or by their next item.

namespace xetal::runtime {
namespace {

using Word = uint64_t;

constexpr size_t max_insertion_count = 24;
constexpr int max_digit_bits = 12;

int width_of(uint64_t number) { return static_cast<int>(std::bit_width(number)); }

/// `to` may be `from`.
void insertion_sort(const Word* from, Word* to, size_t count) {
  for (size_t i = 0; i < count; ++i) {
    const Word word = from[i];
    size_t place = i;
    for (; place > 0 && word < to[place - 1]; --place) to[place] = to[place - 1];
    to[place] = word;
  }
}

/// Sorts words that are already in order in their low `number_bits`, leaving them in `to`, which is `words`
/// or `spare`. The leading digit goes first, so that later passes stay in the cache, and it is taken from the
/// words' own range, so that no pass is spent on bits that they share.
void radix_sort(Word* words, Word* spare, Word* to, size_t count, int number_bits) {
  if (count <= max_insertion_count) return insertion_sort(words, to, count);
  KeyRange range;
  for (size_t i = 0; i < count; ++i) range.include(words[i] >> number_bits);
  if (range.spread() == 0) return insertion_sort(words, to, count);

  const int digit_bits = std::min(width_of(count) + 1, max_digit_bits);
  const int shift = number_bits + std::max(0, width_of(range.spread()) - digit_bits);
  const Word base = range.least << number_bits;
  const size_t digits = (range.spread() >> (shift - number_bits)) + 1;
  std::array<uint32_t, size_t{1} << max_digit_bits> ends;
  std::fill_n(ends.begin(), digits, 0);
  for (size_t i = 0; i < count; ++i) ++ends[(words[i] - base) >> shift];
  std::exclusive_scan(ends.begin(), ends.begin() + digits, ends.begin(), uint32_t{0});
  for (size_t i = 0; i < count; ++i) spare[ends[(words[i] - base) >> shift]++] = words[i];

  // One insertion sort does a whole stretch of small buckets, as no word leaves its own.
  size_t done = 0;
  for (size_t digit = 0, begin = 0; digit < digits; begin = ends[digit++]) {
    if (ends[digit] - begin <= max_insertion_count) continue;
    insertion_sort(spare + done, to + done, begin - done);
    radix_sort(spare + begin, words + begin, to + begin, ends[digit] - begin, number_bits);
    done = ends[digit];
  }
  insertion_sort(spare + done, to + done, count - done);
}

template <typename Item>
class Grader {
 public:
  Grader(const Item* items, size_t cells, size_t cell_size, Word* words)
      : items_(items),
        cells_(cells),
        cell_size_(cell_size),
        number_bits_(width_of(cells)),
        words_(words),
        spare_(std::make_unique_for_overwrite<Word[]>(cells)) {}

  void run() {
    std::iota(words_, words_ + cells_, 0);
    if (cell_size_ > 0) ties_.push_back({0, cells_, 0});
    while (!ties_.empty()) {
      const Tie tie = ties_.back();
      ties_.pop_back();
      refine(tie);
    }
    for (size_t i = 0; i < cells_; ++i) words_[i] = number_in(words_[i]) + 1;
  }

 private:
  /// A stretch of words whose cells are equal before this column.
  struct Tie {
    size_t begin;
    size_t count;
    size_t column;
  };

  Word number_in(Word word) const { return word & ((Word{1} << number_bits_) - 1); }

  void refine(Tie tie) {
    Word* const words = words_ + tie.begin;
    Word* const spare = spare_.get();
    KeyRange range;
    for (size_t i = 0; i < tie.count; ++i) {
      spare[i] = key_of(items_[number_in(words[i]) * cell_size_ + tie.column]);
      range.include(spare[i]);
    }
    const int dropped_bits = std::max(0, width_of(range.spread()) + number_bits_ - 64);
    for (size_t i = 0; i < tie.count; ++i) {
      words[i] = (spare[i] - range.least) >> dropped_bits << number_bits_ | number_in(words[i]);
    }
    radix_sort(words, spare, words, tie.count, number_bits_);

    const size_t next_column = tie.column + (dropped_bits == 0);
    if (next_column == cell_size_) return;
    for (size_t begin = 0, end = 1; end <= tie.count; ++end) {
      if (end < tie.count && (words[begin] ^ words[end]) >> number_bits_ == 0) continue;
      if (end - begin > 1) ties_.push_back({tie.begin + begin, end - begin, next_column});
      begin = end;
    }
  }

  const Item* items_;
  size_t cells_;
  size_t cell_size_;
  int number_bits_;
  Word* words_;
  std::unique_ptr<Word[]> spare_;
  std::vector<Tie> ties_;
};

/// Keeps candidates that beat the worst of the best so far, and halves them whenever their room is full.
template <typename Item>
void select_least(const Item* items, int64_t cells, int64_t count, int64_t* result) {
  using Candidate = std::pair<uint64_t, int64_t>;
  std::vector<Candidate> best;
  for (int64_t i = 0; i < count; ++i) best.emplace_back(key_of(items[i]), i + 1);
  Item worst = items[std::max_element(best.begin(), best.end())->second - 1];
  for (int64_t i = count; i < cells; ++i) {
    if (items[i] >= worst) continue;  // A NaN on either side makes a candidate, which its key then ranks.
    best.emplace_back(key_of(items[i]), i + 1);
    if (std::ssize(best) < 2 * count) continue;
    std::nth_element(best.begin(), best.begin() + count - 1, best.end());
    best.resize(count);
    worst = items[best.back().second - 1];
  }
  std::sort(best.begin(), best.end());
  for (int64_t i = 0; i < count; ++i) result[i] = best[i].second;
}

}  // namespace

void run_grade(const codegen::Grade& grade, kir::Scalar item, const void* keys, int64_t* result) {
  if (grade.cells > std::numeric_limits<uint32_t>::max())
    internal_error("the radix sort was given too many cells");
  with_items(item, keys, [&](const auto* items) {
    Grader(items, grade.cells, grade.cell_size, reinterpret_cast<Word*>(result)).run();
  });
}

void run_grade_prefix(const codegen::Grade& grade, kir::Scalar item, const void* keys, int64_t count,
                      int64_t* result) {
  if (count == 0) return;
  if (grade.cell_size == 1 && count <= grade.cells / 32) {
    return with_items(item, keys,
                      [&](const auto* items) { select_least(items, grade.cells, count, result); });
  }
  const auto positions = std::make_unique_for_overwrite<int64_t[]>(grade.cells);
  run_grade(grade, item, keys, positions.get());
  std::copy_n(positions.get(), count, result);
}

}  // namespace xetal::runtime
