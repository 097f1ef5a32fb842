#include "ir/xir/scalar_op.h"

#include <gtest/gtest.h>

#include <vector>

#include "tests/ir/integer_reference.h"

namespace xetal::xir {
namespace {

using namespace testing_support;

std::vector<Interval> short_intervals(Item item) {
  if (item == Item::boolean) return {{0, 0}, {0, 1}, {1, 1}};
  std::vector<Interval> intervals;
  for (const int64_t low : {least_int, -3037000501, -9L, -3L, -2L, -1L, 0L, 1L, 2L, 7L, 61L, 3037000498,
                            exponent_limit - 2, greatest_int - 5}) {
    for (const int64_t length : {0, 1, 5}) intervals.push_back({low, low + length});
  }
  return intervals;
}

struct Outcomes {
  std::optional<Interval> results;
  bool fails = false;
};

Outcomes try_every_pair(ScalarOp op, Interval a, Interval b) {
  Outcomes outcomes;
  for (__int128 x = a.low; x <= a.high; ++x) {
    for (__int128 y = b.low; y <= b.high; ++y) {
      if (const std::optional<int64_t> n = reference_result(op, x, y)) {
        outcomes.results = outcomes.results.value_or(Interval{*n, *n}).joined({*n, *n});
      } else {
        outcomes.fails = true;
      }
    }
  }
  return outcomes;
}

void check_against_every_pair(ScalarOp op, Item item, Interval a, Interval b) {
  const Known both[] = {{a}, {b}};
  const std::span<const Known> known(both, arity(op));
  const Outcomes outcomes = try_every_pair(op, a, b);
  const Interval range = result_range(op, item, known);
  const bool must_be_tight = !outcomes.fails && (op != ScalarOp::mod || (a.is_constant() && b.is_constant()));
  ASSERT_TRUE(can_fail(op, item, known) == outcomes.fails &&
              (!outcomes.results || outcomes.results->within(range)) &&
              (!must_be_tight || outcomes.results == range))
      << name(op) << " on " << a.low << ".." << a.high << " and " << b.low << ".." << b.high;
}

TEST(ScalarOp, RangesAreSoundAndTightAndFailuresForeseen) {
  for (const ScalarOp op : all_scalar_ops) {
    for (const Item item : {Item::boolean, Item::integer}) {
      if (result_item(op, item).value_or(Item::real) == Item::real) continue;
      for (const Interval a : short_intervals(item)) {
        for (const Interval b : short_intervals(item)) {
          ASSERT_NO_FATAL_FAILURE(check_against_every_pair(op, item, a, b));
        }
      }
    }
  }
}

TEST(ScalarOp, TheDivisorBoundsTheRemainderOfAnyInt) {
  const Known positive[] = {{}, {{7, 7}}};
  const Known either_sign[] = {{}, {{-3, 10}}};
  EXPECT_EQ(result_range(ScalarOp::mod, Item::integer, positive), (Interval{0, 6}));
  EXPECT_EQ(result_range(ScalarOp::mod, Item::integer, either_sign), (Interval{-2, 9}));
}

TEST(ScalarOp, FloatConstantsRuleOutFailures) {
  const auto fails = [](ScalarOp op, std::optional<double> x, std::optional<double> y) {
    const Known known[] = {{.real = x}, {.real = y}};
    return can_fail(op, Item::real, known);
  };
  EXPECT_FALSE(fails(ScalarOp::div, {}, 3.0));
  EXPECT_TRUE(fails(ScalarOp::div, 3.0, -0.0));
  EXPECT_FALSE(fails(ScalarOp::pow, {}, -2.0));
  EXPECT_FALSE(fails(ScalarOp::pow, 10.0, {}));
  EXPECT_TRUE(fails(ScalarOp::pow, {}, 0.5));
}

TEST(ScalarOp, NamesReadBack) {
  for (const ScalarOp op : all_scalar_ops) EXPECT_EQ(find_scalar_op(name(op)), op);
  EXPECT_EQ(find_scalar_op("tan"), std::nullopt);
}

}  // namespace
}  // namespace xetal::xir
