#include "runtime/routines/radix_sort.h"

#include <utility>

namespace xetal::runtime {
namespace {

constexpr size_t max_insertion_count = 24;
constexpr int max_digit_bits = 16;
/// A bucket should fit the second-level cache, and the next lines of all buckets the first.
constexpr size_t min_bucket_words = 4096;
constexpr size_t max_buckets = 512;

/// `to` may be `from`. Most words are in order or next to their place, and those take no branch.
void insertion_sort(const Word* from, Word* to, size_t count) {
  if (count == 0) return;
  Word greatest = from[0];
  Word second = 0;
  for (size_t i = 1; i < count; ++i) {
    const Word word = std::min(from[i], greatest);
    greatest = std::max(from[i], greatest);
    size_t place = i - 1;
    if (word < second) {
      for (; place > 0 && word < to[place - 1]; --place) to[place] = to[place - 1];
    }
    to[place] = word;
    second = std::max(second, word);
  }
  to[count - 1] = greatest;
}

}  // namespace

/// The digit is taken from the words' own range, so that no pass is spent on bits that they share.
void radix_sort(Word* words, Word* spare, Word* to, size_t count, int sorted_bits) {
  if (count <= max_insertion_count) return insertion_sort(words, to, count);
  KeyRange range;
  for (size_t i = 0; i < count; ++i) range.include(words[i] >> sorted_bits);
  if (range.spread() == 0) return insertion_sort(words, to, count);

  const int digit_bits = std::min(width_of(count) + 1, max_digit_bits);
  const int shift = sorted_bits + std::max(0, width_of(range.spread()) - digit_bits);
  const Word base = range.least << sorted_bits;
  std::vector<uint32_t> ends((range.spread() >> (shift - sorted_bits)) + 1);
  for (size_t i = 0; i < count; ++i) ++ends[(words[i] - base) >> shift];
  uint32_t total = 0;
  uint32_t largest = 0;
  for (uint32_t& end : ends) {
    largest = std::max(largest, end);
    total += std::exchange(end, total);
  }
  for (size_t i = 0; i < count; ++i) spare[ends[(words[i] - base) >> shift]++] = words[i];

  // One insertion sort does a whole stretch of small buckets, as no word leaves its own.
  size_t done = 0;
  const bool is_in_order = shift == sorted_bits;
  for (size_t digit = 0, begin = 0; digit < ends.size() && largest > max_insertion_count && !is_in_order;
       begin = ends[digit++]) {
    if (ends[digit] - begin <= max_insertion_count) continue;
    insertion_sort(spare + done, to + done, begin - done);
    radix_sort(spare + begin, words + begin, to + begin, ends[digit] - begin, sorted_bits);
    done = ends[digit];
  }
  insertion_sort(spare + done, to + done, count - done);
}

Buckets::Buckets(const uint32_t* counts, size_t chunks, size_t words)
    : of_digit(1 << digit_bits), next_place(chunks) {
  const size_t enough = std::max(min_bucket_words, words / max_buckets);
  std::vector<uint32_t> sizes(chunks);
  size_t size = 0;
  for (size_t digit = 0; digit < of_digit.size(); ++digit) {
    of_digit[digit] = static_cast<uint16_t>(bounds.size() - 1);
    for (size_t chunk = 0; chunk < chunks; ++chunk) {
      sizes[chunk] += counts[(chunk << digit_bits) + digit];
      size += counts[(chunk << digit_bits) + digit];
    }
    if (size < enough && digit + 1 < of_digit.size()) continue;
    uint32_t place = bounds.back();
    for (size_t chunk = 0; chunk < chunks; ++chunk) {
      next_place[chunk].push_back(place);
      place += std::exchange(sizes[chunk], 0);
    }
    bounds.push_back(place);
    size = 0;
  }
}

}  // namespace xetal::runtime
