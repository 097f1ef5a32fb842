#pragma once

#include <functional>
#include <vector>

#include "runtime/routines/chunks.h"
#include "runtime/routines/keys.h"

/// Sorts 64-bit words by their leading digit first, so that all later passes stay in the cache.
namespace xetal::runtime {

using Word = uint64_t;

inline int width_of(uint64_t number) { return static_cast<int>(std::bit_width(number)); }

/// Sorts words that are already in order in their low `sorted_bits`, and leaves them in `to`, which is
/// `words` or `spare`.
void radix_sort(Word* words, Word* spare, Word* to, size_t count, int sorted_bits);

/// Buckets of about equal size, each of which holds a run of leading digits.
struct Buckets {
  static constexpr int digit_bits = 16;
  /// Fewer words than this are one bucket.
  static constexpr size_t min_words = 1 << 16;

  /// From the count of each digit in each chunk.
  Buckets(const uint32_t* counts, size_t chunks, size_t words);

  std::vector<uint16_t> of_digit;
  std::vector<uint32_t> bounds = {0};
  std::vector<std::vector<uint32_t>> next_place;  ///< By chunk and bucket.
};

/// Sorts the words `word_at(0)`, `word_at(1)`, ..., which lie in `range`, into `to` with all of the CPU's
/// threads. `finish(begin, count, spare)` is called on each stretch while that is still in the cache.
template <typename Source>
void sort_words(Accelerator& cpu, const Source& word_at, size_t count, KeyRange range, int sorted_bits,
                Word* to, const std::function<void(size_t, size_t, Word*)>& finish) {
  const Scratch<Word> scratch(cpu, count);
  Word* const spare = scratch.data();
  if (count < Buckets::min_words) {
    for (size_t i = 0; i < count; ++i) spare[i] = word_at(i);
    radix_sort(spare, to, to, count, sorted_bits);
    return finish(0, count, spare);
  }

  const int shift = std::max(sorted_bits, width_of(range.spread()) - Buckets::digit_bits);
  const auto digit_of = [least = range.least, shift](Word word) { return (word - least) >> shift; };
  const Chunks chunks(cpu, count);
  const Scratch<uint32_t> counts(cpu, chunks.count() << Buckets::digit_bits);
  chunks.for_each([&, word_at, digit_of](size_t chunk, size_t begin, size_t end) {
    uint32_t* const own = counts.data() + (chunk << Buckets::digit_bits);
    std::fill_n(own, 1 << Buckets::digit_bits, 0);
    for (size_t i = begin; i < end; ++i) ++own[digit_of(word_at(i))];
  });
  Buckets buckets(counts.data(), chunks.count(), count);
  chunks.for_each([&](size_t chunk, size_t begin, size_t end) {
    // Copies, which no store can be thought to change.
    const auto [word_of, digit] = std::pair(word_at, digit_of);
    const uint16_t* const bucket = buckets.of_digit.data();
    uint32_t* const places = buckets.next_place[chunk].data();
    Word* const out = spare;
    for (size_t i = begin; i < end; ++i) {
      const Word word = word_of(i);
      Word* const place = out + places[bucket[digit(word)]]++;
      __builtin_prefetch(place + 8, 1);
      *place = word;
    }
  });
  cpu.run_tasks(std::ssize(buckets.bounds) - 1, [&](size_t bucket) {
    const size_t begin = buckets.bounds[bucket];
    const size_t size = buckets.bounds[bucket + 1] - begin;
    radix_sort(spare + begin, to + begin, to + begin, size, sorted_bits);
    finish(begin, size, spare + begin);
  });
}

}  // namespace xetal::runtime
