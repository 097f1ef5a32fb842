#pragma once

#include <random>

#include "ir/kir/builder.h"

namespace xetal::kir {

/// A seeded kernel that mixes uniform, linear and varying values with every kind of control flow. It reads
/// buffer 0, of `input_size` i64, and for each index below its parameter writes a row of buffer 1.
/// The width changes nothing but the `lanes` loop.
class RandomKernel {
 public:
  static constexpr int64_t max_count = 64;
  static constexpr int64_t input_size = 256;
  static constexpr int64_t columns = 4;
  static constexpr int64_t output_size = max_count * columns;

  static std::vector<int64_t> input() {
    std::mt19937 random(1);
    std::vector<int64_t> items(input_size);
    for (int64_t& item : items) item = static_cast<int64_t>(random() % 41) - 20;
    return items;
  }

  static Kernel make(uint32_t seed, int width) { return RandomKernel(seed).write(width); }

 private:
  explicit RandomKernel(uint32_t seed) : random_(seed) {}

  size_t below(size_t limit) { return random_() % limit; }
  Value small(size_t limit) { return b_.integer(static_cast<int64_t>(below(limit))); }
  Value pick(const std::vector<Value>& values) { return values[below(values.size())]; }
  Value low_bits(Value value, int64_t mask) { return b_.bit_and(value, b_.integer(mask)); }

  Kernel write(int width) {
    input_ = b_.buffer(Scalar::i64);
    output_ = b_.buffer(Scalar::i64);
    count_ = b_.parameter(Scalar::i64);
    const Value begin = small(2);
    b_.lanes(begin, below(4) == 0 ? small(20) : count_, width, [&](Value index) {
      index_ = index;
      numbers_ = {index, count_};
      for (int i = 0; i < 3; ++i) variables_.push_back(b_.variable(number()));
      statements(0);
      store(pick(variables_));
    });
    return b_.finish();
  }

  Value input_index() {
    switch (below(5)) {
      case 0: return small(input_size);
      case 1: return b_.add(index_, small(100));
      case 2: return b_.sub(b_.integer(max_count), index_);
      case 3: return b_.mul(index_, small(4));
      default: return low_bits(pick(numbers_), input_size - 1);
    }
  }

  Value number() {
    const Value a = pick(numbers_);
    const Value b = pick(numbers_);
    switch (below(12)) {
      case 0: return small(5);
      case 1: return b_.add(a, b);
      case 2: return b_.sub(a, b);
      case 3: return b_.mul(a, below(2) == 0 ? b : small(4));
      case 4: return b_.add(a, b_.integer(1));
      case 5: return b_.convert(b_.convert(a, Scalar::i8), Scalar::i64);
      case 6: return b_.select(condition(), a, b);
      case 7:
      case 8: return b_.load(input_, input_index());
      default: return variables_.empty() ? a : b_.get(pick(variables_));
    }
  }

  Value condition() {
    if (!flags_.empty() && below(3) == 0) return b_.get(pick(flags_));
    const Value a = number();
    return below(2) == 0 ? b_.eq(low_bits(a, 1), b_.integer(0)) : b_.lt(a, number());
  }

  void store(Value variable) {
    const auto column = static_cast<int64_t>(below(columns));
    const Value row = column == 0 ? b_.sub(b_.integer(max_count - 1), index_) : index_;
    const Value place = column < 2 ? b_.add(row, b_.integer(column * max_count))
                                   : b_.add(b_.add(row, row), b_.integer(2 * max_count + column - 2));
    b_.store(output_, place, b_.get(variable));
  }

  /// What the statements declare goes out of scope after them.
  void statements(int depth) {
    const std::vector<Value> numbers = numbers_, variables = variables_, flags = flags_;
    for (size_t i = depth == 0 ? 5 : 1 + below(4); i > 0; --i) statement(depth);
    numbers_ = numbers;
    variables_ = variables;
    flags_ = flags;
  }

  void statement(int depth) {
    const auto inner = [&] { statements(depth + 1); };
    const Value value = number();
    const Value variable = pick(variables_);
    numbers_.push_back(value);
    switch (below(depth < 3 ? 15 : 9)) {
      case 0: return variables_.push_back(b_.variable(value));
      case 1: return store(variable);
      case 2: return b_.fail_if(b_.eq(value, b_.integer(17)));
      case 3: return b_.set(variable, b_.add(b_.get(variable), b_.integer(1)));
      case 4:
        return b_.branch(b_.lt(b_.integer(0), value),
                         [&] { b_.set(variable, b_.div(b_.integer(99), value)); });
      case 5:
      case 6:
        if (const Value truth = b_.boolean(below(2) == 0); !flags_.empty()) b_.set(pick(flags_), truth);
        return;
      case 7:
      case 8: return b_.set(variable, value);
      case 9: return b_.branch(condition(), inner);
      case 10:
      case 11: return b_.branch(condition(), inner, inner);
      case 12: return counted_loop(value, inner);
      default: return open_loop(inner);
    }
  }

  void counted_loop(Value value, const Builder::Body& inner) {
    const Value begin = pick({b_.integer(0), index_, low_bits(value, 3)});
    const Value end = b_.add(begin, below(2) == 0 ? small(5) : low_bits(number(), 3));
    const auto body = [&](Value index) {
      numbers_.push_back(index);
      inner();
      numbers_.pop_back();
    };
    b_.loop(begin, end, body, 1 + static_cast<int64_t>(below(2)));
  }

  /// Ends by a flag that its arms set, as a tail call does, or after three turns.
  void open_loop(const Builder::Body& inner) {
    const Value turns = b_.variable(b_.integer(0));
    b_.repeat([&] {
      const bool usual = below(2) == 0;
      const Value again = b_.variable(b_.boolean(usual));
      flags_.push_back(again);
      const Builder::Body unusual = [&] {
        inner();
        b_.set(again, b_.boolean(!usual));
      };
      const bool first = below(2) == 0;
      b_.branch(condition(), first ? unusual : inner, first ? inner : unusual);
      flags_.pop_back();
      b_.set(turns, b_.add(b_.get(turns), b_.integer(1)));
      const Value may_go_on = b_.lt(b_.get(turns), b_.integer(3));
      return b_.bit_and(b_.get(again), may_go_on);
    });
  }

  std::mt19937 random_;
  Builder b_;
  MemoryId input_{};
  MemoryId output_{};
  Value count_{};
  Value index_{};
  std::vector<Value> numbers_;
  std::vector<Value> variables_;
  std::vector<Value> flags_;
};

}  // namespace xetal::kir
