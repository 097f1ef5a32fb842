// Each scalar op as a kernel, against the host. XETAL_FULL_TESTS tries many more ranges, and every
// Float op on OpenCL.

#include "codegen/arithmetic/arithmetic.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>

#include "codegen/arithmetic/float_width.h"
#include "codegen/arithmetic/integers.h"
#include "ir/kir/text.h"
#include "ir/kir/vectorise.h"
#include "lang/numerics/elementary.h"
#include "lang/numerics/fast.h"
#include "runtime/devices/accelerator.h"
#include "tests/ir/integer_reference.h"
#include "tests/lang/float_samples.h"
#include "tests/runtime/scratch_cache.h"

namespace xetal::runtime {
namespace {

using namespace testing_support;
using codegen::Math;
using codegen::Schedule;
using kir::Scalar;
using xir::Interval;
using xir::Item;
using xir::ScalarOp;

/// Operands and results as bits. There is no result where the language raises.
struct Trial {
  int64_t x;
  int64_t y;
  std::optional<int64_t> result;
};

struct Case {
  ScalarOp op;
  Item item;
  xir::Known x;
  xir::Known y;
  std::vector<Trial> trials;
};

bool is_full_tier() { return std::getenv("XETAL_FULL_TESTS") != nullptr; }

Scalar scalar_of(Item item) {
  return item == Item::real ? Scalar::f64 : item == Item::integer ? Scalar::i64 : Scalar::i1;
}

kir::Value reinterpret(kir::Builder& builder, kir::Value value, Scalar to) {
  const bool is_float = to == Scalar::f64 || builder.type_of(value) == Scalar::f64;
  return builder.convert(value, to, is_float ? kir::Op::bitcast : kir::Op::convert);
}

/// One work-item does the trials from a first to an end, which are the kernel's scalars.
kir::Kernel write_kernel(const Case& test, const Schedule& schedule) {
  kir::Builder builder;
  const kir::MemoryId inputs[] = {builder.buffer(Scalar::i64), builder.buffer(Scalar::i64)};
  const kir::MemoryId results = builder.buffer(Scalar::i64);
  const kir::Value first = builder.parameter(Scalar::i64);
  builder.lanes(first, builder.parameter(Scalar::i64), schedule.lanes, [&](kir::Value i) {
    const auto read = [&](int side) {
      return reinterpret(builder, builder.load(inputs[side], i), scalar_of(test.item));
    };
    const codegen::Operand operands[] = {{read(0), test.x}, {read(1), test.y}};
    const kir::Value result = codegen::write_scalar_op(builder, schedule, test.op, test.item,
                                                       std::span(operands, xir::arity(test.op)));
    builder.store(results, i, reinterpret(builder, result, Scalar::i64));
  });
  return schedule.floats == codegen::Floats::f64 ? builder.finish()
                                                 : legalise_floats(builder.finish(), schedule);
}

std::string describe(const Case& test, const Trial& trial) {
  const auto side = [&](int64_t bits, const xir::Known& known) {
    testing::Message text;
    if (test.item == Item::real) return (text << std::bit_cast<double>(bits)).GetString();
    return (text << bits << " in " << known.range.low << ".." << known.range.high).GetString();
  };
  return std::string(xir::name(test.op)) + " of " + side(trial.x, test.x) + " and " + side(trial.y, test.y);
}

void check_case(Accelerator& device, const LoadedKernel& kernel, Case test) {
  const auto passing =
      std::ranges::partition(test.trials, [](const Trial& t) { return t.result.has_value(); }).begin() -
      test.trials.begin();
  const int64_t count = std::ssize(test.trials);
  const auto upload = [&](int64_t Trial::* side) {
    const auto items = std::make_shared<std::vector<int64_t>>();
    for (const Trial& trial : test.trials) items->push_back(trial.*side);
    return device.upload(items->data(), 8 * count, items);
  };
  const BufferPtr buffers[] = {upload(&Trial::x), upload(&Trial::y), device.allocate(8 * count)};
  const auto is_suspect = [&](int64_t first, int64_t end) {
    device.launch(kernel, {}, std::array{buffers[0].get(), buffers[1].get(), buffers[2].get()},
                  std::array{first, end});
    return device.finish();
  };

  // The failing trials come next in the buffers, so this also shows that a tail lane raises nothing.
  ASSERT_FALSE(is_suspect(0, passing)) << "among the likes of " << describe(test, test.trials[0]);
  const std::shared_ptr<const void> results = device.download(buffers[2], 8 * count);
  const bool gives_floats = xir::result_item(test.op, test.item) == Item::real;
  for (int64_t i = 0; i < passing; ++i) {
    const int64_t actual = static_cast<const int64_t*>(results.get())[i];
    const int64_t expected = *test.trials[i].result;
    if (gives_floats && same_float(std::bit_cast<double>(actual), std::bit_cast<double>(expected))) continue;
    ASSERT_EQ(actual, expected) << describe(test, test.trials[i]);
  }
  const int64_t stride = device.description().is_cpu ? 1 : 1 + (count - passing) / 20;
  for (int64_t i = passing; i < count; i += stride) {
    ASSERT_TRUE(is_suspect(i, i + 1)) << describe(test, test.trials[i]);
  }
}

void check_cases(Accelerator& device, const Schedule& schedule, const std::vector<Case>& cases) {
  std::vector<kir::Kernel> kernels;
  std::vector<const kir::Kernel*> pointers;
  kernels.reserve(cases.size());
  for (const Case& test : cases) pointers.push_back(&kernels.emplace_back(write_kernel(test, schedule)));
  const std::vector<KernelPtr> loaded = device.load(pointers);
  for (size_t i = 0; i < cases.size(); ++i) check_case(device, *loaded[i], cases[i]);
}

// Ints

constexpr Interval any;
constexpr Interval natural = {0, greatest_int};
constexpr Interval narrow = {INT32_MIN + 1, INT32_MAX};
constexpr Interval medium = {-(int64_t{1} << 50), int64_t{1} << 50};
constexpr Interval exactly(int64_t n) { return {n, n}; }

/// The range's ends, the places where some method changes or overflows, and a few of every size.
std::vector<int64_t> values_in(Interval range, std::mt19937_64& random) {
  std::vector<int64_t> values;
  const auto add_around = [&](__int128 centre) {
    for (const __int128 n : {centre - 1, centre, centre + 1, -centre - 1, -centre, -centre + 1}) {
      if (n >= range.low && n <= range.high) values.push_back(static_cast<int64_t>(n));
    }
  };
  for (const int64_t n : {range.low, range.high, 0L, 3L, 39L, 63L, 2097152L, 3037000499}) add_around(n);
  for (const int bits : {31, 32, 50, 53, 62}) add_around(int64_t{1} << bits);
  for (int bits = 0; bits < 64; bits += 8) add_around(static_cast<int64_t>(random()) >> bits);
  std::ranges::sort(values);
  values.erase(std::unique(values.begin(), values.end()), values.end());
  return values;
}

bool may_be_a_false_alarm(const Case& test, const Trial& trial) {
  if (test.op != ScalarOp::mul) return false;
  const auto is_large = [](int64_t n, int bits) { return n >> bits != n >> 63; };
  return trial.result && (is_large(*trial.result, 62) || is_large(trial.x, 47) || is_large(trial.y, 47));
}

Case integer_case(const Schedule& schedule, ScalarOp op, Interval a, Interval b, Item item = Item::integer) {
  Case test = {op, item, {a}, {b}};
  std::mt19937_64 random(1);
  const auto add_trial = [&](__int128 x, int64_t y) {
    if (x < a.low || x > a.high) return;
    const Trial trial = {static_cast<int64_t>(x), y, reference_result(op, x, y)};
    if (!schedule.conservative_checks || !may_be_a_false_alarm(test, trial)) test.trials.push_back(trial);
  };
  const std::vector<int64_t> xs = values_in(a, random);
  for (const int64_t y : values_in(b, random)) {
    for (const __int128 x : xs) {
      add_trial(x, y);
      if (y == 0 || (op != ScalarOp::mul && op != ScalarOp::idiv && op != ScalarOp::mod)) continue;
      // Either side of a quotient's step, and of a product's limit.
      const __int128 edge = op == ScalarOp::mul ? x / y : x / y * y;
      for (const int step : {-1, 0, 1}) add_trial(edge + step, y);
    }
  }
  return test;
}

using RangePairs = std::vector<std::pair<Interval, Interval>>;

/// At least one pair for each way in which the op is written.
RangePairs telling_ranges(ScalarOp op) {
  switch (op) {
    case ScalarOp::add:
    case ScalarOp::sub:
    case ScalarOp::mul:
      return {{any, any},        {natural, any},     {any, {-9, 0}},
              {any, exactly(3)}, {exactly(-1), any}, {narrow, narrow}};
    case ScalarOp::pow:
      return {{any, any},        {any, {0, 5}},      {exactly(2), any},  {any, exactly(0)},
              {any, exactly(3)}, {any, exactly(63)}, {any, exactly(65)}, {any, exactly(-1)}};
    case ScalarOp::idiv:
    case ScalarOp::mod:
      return {{any, any},
              {natural, natural},
              {any, {1, 1000}},
              {medium, any},
              {narrow, narrow},
              {{0, 5}, {6, 99}},
              {any, exactly(0)},
              {any, exactly(-1)},
              {any, exactly(8)},
              {any, exactly(least_int)},
              {any, exactly(7)},
              {any, exactly(-10)},
              {natural, exactly(1000003)},
              {any, exactly(greatest_int)},
              {narrow, exactly(7)},
              {medium, exactly(49)},
              {{-7, 6}, exactly(7)},
              {{7, 13}, exactly(7)}};
    default: return {{any, any}, {medium, exactly(3)}};
  }
}

RangePairs every_pair_of_ranges() {
  const Interval ranges[] = {any,
                             natural,
                             {least_int, 0},
                             narrow,
                             medium,
                             {-9, 70},
                             exactly(3),
                             exactly(-4),
                             exactly(INT32_MAX),
                             exactly(least_int + 1)};
  RangePairs pairs;
  for (const Interval a : ranges) {
    for (const Interval b : ranges) pairs.emplace_back(a, b);
  }
  return pairs;
}

std::vector<Case> integer_cases(const Schedule& schedule) {
  std::vector<Case> cases;
  for (const ScalarOp op : all_scalar_ops) {
    if (xir::result_item(op, Item::boolean))
      cases.push_back(integer_case(schedule, op, {0, 1}, {0, 1}, Item::boolean));
    if (xir::result_item(op, Item::integer)) {
      for (const auto& [a, b] : telling_ranges(op)) cases.push_back(integer_case(schedule, op, a, b));
    }
    if (is_full_tier() && telling_ranges(op).size() > 2) {
      for (const auto& [a, b] : every_pair_of_ranges()) cases.push_back(integer_case(schedule, op, a, b));
    }
  }
  std::erase_if(cases, [](const Case& test) { return test.trials.empty(); });
  return cases;
}

/// The widest ranges that each method claims, with every kind of divisor.
RangePairs claimed_ranges(codegen::DivisionMethod method) {
  constexpr Interval fixed_up = {-(int64_t{1} << 52), int64_t{1} << 52};
  constexpr Interval negative = {least_int, 0};
  using Method = codegen::DivisionMethod;
  switch (method) {
    case Method::mask:
      return {{any, exactly(1)},
              {any, exactly(-1)},
              {any, exactly(-8)},
              {any, exactly(int64_t{1} << 62)},
              {any, exactly(least_int)}};
    case Method::compare:
      return {{{-7, 6}, exactly(7)},
              {{7, 13}, exactly(-7)},
              {{0, 5}, {6, greatest_int}},
              {{least_int, -1}, exactly(greatest_int)}};
    case Method::magic:
      return {{any, exactly(3)},
              {any, exactly(-7)},
              {any, exactly(greatest_int)},
              {natural, exactly(1000003)},
              {narrow, exactly(7)},
              {narrow, exactly(-INT32_MAX)},
              {narrow, exactly(int64_t{3} << 30)}};
    case Method::reciprocal:
      return {{any, any}, {medium, any}, {fixed_up, any}, {fixed_up, natural}, {any, exactly(-49)}};
    case Method::narrow:
      return {{any, any}, {narrow, narrow}, {{0, INT32_MAX}, {0, INT32_MAX}}, {any, exactly(-1)}};
    case Method::remainder: return {{natural, natural}, {negative, negative}};
    case Method::divide: return {{any, any}, {any, natural}, {any, exactly(-1)}, {any, exactly(7)}};
  }
  return {};
}

/// Adds operands of every pair of lengths in bits, on either side of a quotient's step.
Case with_every_size(Case test) {
  std::mt19937_64 random(2);
  const auto draw = [&](Interval range, int shift) {
    return std::clamp(static_cast<int64_t>(random()) >> shift, range.low, range.high);
  };
  for (int i = 0; i < 64 * 64 * (is_full_tier() ? 16 : 1); ++i) {
    const int64_t y = draw(test.y.range, i % 64);
    const __int128 x = draw(test.x.range, i / 64 % 64);
    if (y == 0) continue;
    for (const __int128 n : {x, x / y * y, x / y * y - 1, x / y * y + 1}) {
      if (n >= test.x.range.low && n <= test.x.range.high)
        test.trials.push_back({static_cast<int64_t>(n), y, reference_result(test.op, n, y)});
    }
  }
  return test;
}

// Floats

std::optional<int64_t> real_result(ScalarOp op, double x, double y, Math math) {
  namespace fast = numerics::generic::fast;
  const auto real = [](double result, bool fails = false) {
    return fails ? std::nullopt : std::optional(std::bit_cast<int64_t>(result));
  };
  const auto whole = [](double n) { return std::abs(n) < 9.0e18 ? std::optional<int64_t>(n) : std::nullopt; };
  const bool exact = math == Math::exact;
  using enum ScalarOp;
  switch (op) {
    case add: return real(x + y);
    case sub: return real(x - y);
    case mul: return real(x * y);
    case div: return real(x / y, y == 0);
    case pow: return real(numerics::pow(x, y), x < 0 && !(std::isfinite(y) && y == std::trunc(y)));
    case min: return real(x <= y ? x : y);
    case max: return real(x >= y ? x : y);
    case neg: return real(-x);
    case abs: return real(std::abs(x));
    case sqrt: return real(std::sqrt(x), x < 0);
    case exp: return real(exact ? numerics::exp(x) : fast::exp(x));
    case expm1: return real(exact ? numerics::expm1(x) : fast::expm1(x));
    case log: return real(exact ? numerics::log(x) : fast::log(x), x <= 0);
    case log1p: return real(numerics::log1p(x), x <= -1);
    case sin: return real(exact ? numerics::sin(x) : fast::sin(x));
    case cos: return real(exact ? numerics::cos(x) : fast::cos(x));
    case atan: return real(numerics::atan(x));
    case tanh: return real(exact ? numerics::tanh(x) : fast::tanh(x));
    case erf: return real(exact ? numerics::erf(x) : fast::erf(x));
    case erfc: return real(numerics::erfc(x));
    case floor: return whole(std::floor(x));
    case ceil: return whole(std::ceil(x));
    case eq: return x == y;
    case ne: return x != y;
    case lt: return x < y;
    case le: return x <= y;
    case gt: return x > y;
    case ge: return x >= y;
    case near: return std::abs(x - y) <= 1e-14 * std::max(std::abs(x), std::abs(y));
    case same: return x == y || (std::isnan(x) && std::isnan(y));
    default: return std::nullopt;
  }
}

Case real_case(ScalarOp op, std::optional<double> constant, Math math) {
  Case test = {op, Item::real, {}, {.real = constant}};
  std::vector<std::pair<double, double>> operands;
  if (xir::arity(op) == 2 && !constant) {
    operands = FloatSamples().powers(op == ScalarOp::pow ? 200 : 10);
  } else {
    for (const double x : FloatSamples().arguments(30, 200)) operands.emplace_back(x, constant.value_or(0));
    for (const double x : {9.0e18, -9.0e18, 9.0e18 - 1024}) operands.emplace_back(x, constant.value_or(0));
  }
  for (const auto& [x, y] : operands) {
    test.trials.push_back(
        {std::bit_cast<int64_t>(x), std::bit_cast<int64_t>(y), real_result(op, x, y, math)});
  }
  return test;
}

std::vector<Case> real_cases(Math math) {
  std::vector<Case> cases;
  for (const ScalarOp op : all_scalar_ops) {
    if (xir::result_item(op, Item::real)) cases.push_back(real_case(op, std::nullopt, math));
  }
  for (const double y : {2.0, 3.0, 0.5, -1.0, 1.5}) cases.push_back(real_case(ScalarOp::pow, y, math));
  for (const double y : {4.0, 10.0, 0x1p-1074}) cases.push_back(real_case(ScalarOp::div, y, math));
  for (const double y : {0.0, 1.0}) cases.push_back(real_case(ScalarOp::max, y, math));
  return cases;
}

/// Plans for other devices too, as the CPU can run whatever arithmetic is written for them.
class Arithmetic : public testing::Test {
 protected:
  void check_integers() { check_cases(cpu, schedule, integer_cases(schedule)); }
  void check_reals() { check_cases(cpu, schedule, real_cases(schedule.math)); }

  ScratchCache cache;
  Accelerator cpu{"cpu", 1};
  Schedule schedule = {.device = cpu.description(), .lanes = 8, .conservative_checks = false};
};

TEST_F(Arithmetic, IntsInVectors) {
  schedule.device.vector_bytes = 64;
  check_integers();
}

TEST_F(Arithmetic, IntsInNarrowVectorsWithConservativeChecks) {
  schedule.device.vector_bytes = 32;
  schedule.lanes = 4;
  schedule.conservative_checks = true;
  check_integers();
}

TEST_F(Arithmetic, IntsOneAtATime) {
  schedule.lanes = 1;
  check_integers();
}

TEST_F(Arithmetic, EachMethodOfDivisionOverTheRangesThatItClaims) {
  for (size_t number = 0; number < 2 * codegen::division_names.size(); ++number) {
    const auto method = static_cast<codegen::DivisionMethod>(number / 2);
    SCOPED_TRACE(codegen::division_names[number / 2]);
    schedule.overrides.division = method;
    schedule.lanes = number % 2 == 0 ? 1 : 4;
    std::vector<Case> cases;
    for (const auto& [x, d] : claimed_ranges(method)) {
      EXPECT_EQ(codegen::integers::choose_division(schedule, x, d).method, method);
      for (const ScalarOp op : {ScalarOp::idiv, ScalarOp::mod})
        cases.push_back(with_every_size(integer_case(schedule, op, x, d)));
    }
    check_cases(cpu, schedule, cases);
  }
}

TEST_F(Arithmetic, TheShortMagicMultiplyOfEveryDividend) {
  if (!is_full_tier()) GTEST_SKIP() << "takes seconds";
  for (const int64_t divisor : {7, INT32_MAX}) {
    kir::Builder out;
    out.lanes(out.integer(narrow.low), out.integer(narrow.high + 1), schedule.lanes, [&](kir::Value x) {
      const codegen::Operand operands[] = {{x, {narrow}}, {out.integer(divisor)}};
      const kir::Value quotient =
          codegen::write_scalar_op(out, schedule, ScalarOp::idiv, Item::integer, operands);
      const kir::Value rest = out.sub(x, out.mul(quotient, out.integer(divisor)));
      out.fail_if(out.bit_not(out.op(kir::Op::lt_unsigned, {rest, out.integer(divisor)})));
    });
    const kir::Kernel kernel = out.finish();
    cpu.launch(*cpu.load(std::array{&kernel})[0], {}, {}, {});
    EXPECT_FALSE(cpu.finish()) << divisor;
  }
}

TEST_F(Arithmetic, FloatsInSoft64) {
  schedule.floats = codegen::Floats::soft64;
  schedule.lanes = 1;
  std::vector<Case> cases = real_cases(Math::exact);
  // An elementary function is thousands of instructions here.
  std::erase_if(cases, [](const Case& test) {
    return !is_full_tier() && xir::cost(test.op, Item::real) > xir::cost(ScalarOp::exp, Item::real);
  });
  check_cases(cpu, schedule, cases);
}

TEST_F(Arithmetic, FloatsInVectors) { check_reals(); }

TEST_F(Arithmetic, FloatsOneAtATimeWithoutFma) {
  schedule.lanes = 1;
  schedule.device.has_fma = false;
  check_reals();
}

TEST_F(Arithmetic, FloatsInFastMath) {
  if (!schedule.device.has_fma) GTEST_SKIP() << "fast math is exact math on a CPU without fma";
  schedule.math = Math::fast;
  check_reals();
}

TEST_F(Arithmetic, OnOpenCl) {
  Accelerator device("opencl", 1);
  schedule = {.device = device.description(), .conservative_checks = false};
  std::vector<Case> cases = real_cases(Math::exact);
  for (const ScalarOp op : {ScalarOp::mul, ScalarOp::pow, ScalarOp::mod}) {
    cases.push_back(integer_case(schedule, op, any, any));
    cases.push_back(integer_case(schedule, op, medium, any));
    cases.push_back(integer_case(schedule, op, any, exactly(7)));
  }
  // The driver takes about a second for each kernel.
  std::erase_if(cases, [](const Case& test) {
    return !is_full_tier() && test.op != ScalarOp::sin && test.op != ScalarOp::erfc;
  });
  check_cases(device, schedule, cases);
}

TEST_F(Arithmetic, QuotientAndRemainderShareTheirWork) {
  kir::Builder builder;
  const codegen::Operand operands[] = {{builder.parameter(Scalar::i64), {medium}}, {builder.integer(10)}};
  codegen::write_scalar_op(builder, schedule, ScalarOp::mod, Item::integer, operands);
  const size_t size = builder.size();
  codegen::write_scalar_op(builder, schedule, ScalarOp::idiv, Item::integer, operands);
  EXPECT_EQ(builder.size(), size);
}

TEST_F(Arithmetic, VectorsSkipTheLongDivisionUnlessALaneNeedsIt) {
  const kir::Kernel kernel = write_kernel({ScalarOp::mod, Item::integer, {any}, {exactly(7)}}, schedule);
  const std::string text = kir::print(kir::vectorise(kir::parse(kir::print(kernel))));
  EXPECT_LT(text.find("branch rare"), text.find("mul_high_unsigned")) << text;
}

}  // namespace
}  // namespace xetal::runtime
