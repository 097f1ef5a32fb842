// Kernels in soft64 and f32, on the CPU, against the host. XETAL_FULL_TESTS tries a hundred times the
// samples.

#include "codegen/arithmetic/float_width.h"

#include <gtest/gtest.h>

#include <array>
#include <functional>

#include "codegen/arithmetic/arithmetic.h"
#include "ir/kir/ops.h"
#include "ir/kir/text.h"
#include "lang/numerics/elementary.h"
#include "runtime/devices/accelerator.h"
#include "tests/lang/float_samples.h"
#include "tests/runtime/scratch_cache.h"

namespace xetal::runtime {
namespace {

using namespace testing_support;
using codegen::Floats;
using kir::Op;
using kir::Scalar;
using xir::ScalarOp;
using Operands = std::array<double, 3>;
using Formula = std::function<kir::Value(kir::Builder&, kir::Value, kir::Value, kir::Value)>;

int samples(int quick) { return std::getenv("XETAL_FULL_TESTS") ? 100 * quick : quick; }

/// Significands of long runs of ones and zeros, which find ties and carries, at exponents that meet.
std::vector<Operands> hard_operands() {
  std::vector<Operands> all;
  const std::vector<double> edges = FloatSamples::edges();
  std::mt19937_64 random(1);
  for (const double x : edges) {
    for (const double y : edges) {
      for (const double z : {0.0, -0.0, x, -x * y, edges[random() % edges.size()]}) all.push_back({x, y, z});
    }
  }
  const auto near = [&](uint64_t exponent) {
    uint64_t bits = random() % 4 == 0 ? random() : 0;
    for (uint64_t runs = random() % 4; runs > 0; --runs) bits ^= ~uint64_t{0} >> (12 + random() % 52);
    exponent += random() % 2 ? random() % 3 - 1 : random() % 128 - 64;
    return std::bit_cast<double>((random() << 63) | (exponent % 2048) << 52 | (bits << 12 >> 12));
  };
  const auto exponent_of = [](double x) { return std::bit_cast<uint64_t>(x) >> 52; };
  for (int i = samples(20'000); i > 0; --i) {
    const double x = near(std::array<uint64_t, 5>{0, 511, 1023, 1075, random()}[i % 5]);
    const double y = near(std::array<uint64_t, 3>{exponent_of(x), 1023, random()}[i % 3]);
    all.insert(all.end(), {{x, y, near(exponent_of(x * y))}, {x * y, y, -x * y * y}, {x * x, x, 0}});
  }
  return all;
}

class FloatWidth : public testing::Test {
 protected:
  /// Floats go in and out as the bits of doubles, so the conversions are under test too.
  std::vector<double> run(Floats floats, const std::vector<Operands>& operands, const Formula& formula) {
    schedule.floats = floats;
    kir::Builder out;
    const kir::MemoryId from = out.buffer(Scalar::i64);
    const kir::MemoryId to = out.buffer(Scalar::i64);
    out.loop(out.integer(0), out.parameter(Scalar::i64), [&](kir::Value i) {
      const auto read = [&](int n) {
        const kir::Value bits = out.load(from, out.add(out.mul(i, out.integer(3)), out.integer(n)));
        return out.convert(bits, Scalar::f64, Op::bitcast);
      };
      const kir::Value result = out.convert(formula(out, read(0), read(1), read(2)), Scalar::f64);
      out.store(to, i, out.convert(result, Scalar::i64, Op::bitcast));
    });
    const kir::Kernel kernel = codegen::legalise_floats(out.finish(), schedule);
    EXPECT_EQ(kir::print(kernel).find("f64"), std::string::npos);

    const int64_t count = std::ssize(operands);
    const BufferPtr buffers[] = {cpu.upload(operands.data(), 24 * count, nullptr), cpu.allocate(8 * count)};
    cpu.launch(*cpu.load(std::array{&kernel})[0], {}, std::array{buffers[0].get(), buffers[1].get()},
               std::array{count});
    cpu.finish();
    const auto* results = static_cast<const double*>(Accelerator::host_address(*buffers[1]));
    return {results, results + count};
  }

  void expect_soft(std::string_view name, const Formula& formula, double (*host)(double, double, double)) {
    static const std::vector<Operands> operands = hard_operands();
    const std::vector<double> results = run(Floats::soft64, operands, formula);
    for (size_t i = 0; i < operands.size(); ++i) {
      const auto [x, y, z] = operands[i];
      if (same_float(results[i], host(x, y, z))) continue;
      FAIL() << (std::ostringstream() << std::hexfloat << name << " of " << x << ", " << y << ", " << z
                                      << " gave " << results[i] << ", not " << host(x, y, z))
                    .str();
    }
  }

  void expect_soft(Op op, double (*host)(double, double, double)) {
    const auto formula = [&](kir::Builder& out, kir::Value x, kir::Value y, kir::Value z) {
      const int count = kir::info(op).operands;
      return count == 1 ? out.op(op, {x}) : count == 2 ? out.op(op, {x, y}) : out.op(op, {x, y, z});
    };
    expect_soft(kir::info(op).name, formula, host);
  }

  /// The worst error, in last places of an f32.
  double single_error(ScalarOp op, const std::vector<Operands>& operands, const auto& host) {
    const std::vector<double> results =
        run(Floats::f32, operands, [&](kir::Builder& out, kir::Value x, kir::Value y, kir::Value) {
          const codegen::Operand both[] = {{x}, {y}};
          return codegen::write_scalar_op(out, schedule, op, xir::Item::real,
                                          std::span(both, xir::arity(op)));
        });
    double worst = 0;
    for (size_t i = 0; i < operands.size(); ++i) {
      const double truth = host(static_cast<float>(operands[i][0]), static_cast<float>(operands[i][1]));
      const double rounded = static_cast<float>(truth);
      if (same_float(results[i], rounded)) continue;
      const double last_place = std::ldexp(1.0, std::max(std::ilogb(truth), -126) - 23);
      const double error = std::abs(results[i] - truth) / last_place;
      if (truth == 0 || !std::isfinite(error)) {
        ADD_FAILURE() << xir::name(op) << " of " << operands[i][0] << ", " << operands[i][1] << " gave "
                      << results[i];
        break;
      }
      worst = std::max(worst, error);
    }
    RecordProperty(std::string(xir::name(op)), std::to_string(worst));
    return worst;
  }

  ScratchCache cache;
  Accelerator cpu{"cpu", 1};
  codegen::Schedule schedule = {.device = cpu.description()};
};

#define HOST(result)                                                                              \
  []([[maybe_unused]] double x, [[maybe_unused]] double y, [[maybe_unused]] double z) -> double { \
    return result;                                                                                \
  }

TEST_F(FloatWidth, SoftArithmeticHasTheHostsBits) {
  expect_soft(Op::add, HOST(x + y));
  expect_soft(Op::sub, HOST(x - y));
  expect_soft(Op::mul, HOST(x * y));
  expect_soft(Op::div, HOST(x / y));
  expect_soft(Op::fma, HOST(std::fma(x, y, z)));
  expect_soft(Op::sqrt, HOST(std::sqrt(x)));
  expect_soft(Op::neg, HOST(-x));
  expect_soft(Op::abs, HOST(std::abs(x)));
  expect_soft(Op::floor, HOST(std::floor(x)));
  expect_soft(Op::ceil, HOST(std::ceil(x)));
  expect_soft(Op::round, HOST(std::nearbyint(x)));
  expect_soft(Op::eq, HOST(x == y));
  expect_soft(Op::ne, HOST(x != y));
  expect_soft(Op::lt, HOST(x < y));
  expect_soft(Op::le, HOST(x <= y));
}

TEST_F(FloatWidth, SoftConversionsHaveTheHostsBits) {
  expect_soft(
      "an Int",
      [](kir::Builder& out, kir::Value x, auto...) { return out.convert(x, Scalar::i64, Op::bitcast); },
      HOST(static_cast<double>(std::bit_cast<int64_t>(x))));
  expect_soft(
      "a whole part",
      [](kir::Builder& out, kir::Value x, auto...) {
        return out.select(out.lt(out.op(Op::abs, {x}), out.real(0x1p63)), out.convert(x, Scalar::i64),
                          out.integer(0));
      },
      HOST(std::abs(x) < 0x1p63 ? static_cast<double>(static_cast<int64_t>(x)) : 0));
  expect_soft(
      "an f32", [](kir::Builder& out, kir::Value x, auto...) { return out.convert(x, Scalar::f32); },
      HOST(static_cast<float>(x)));
}

TEST_F(FloatWidth, ElementaryFunctionsInF32AreWithinFourLastPlaces) {
  std::vector<Operands> operands;
  std::mt19937 random(1);
  for (const double x : FloatSamples().arguments(110, samples(2000))) {
    operands.insert(operands.end(), {{x}, {x / 10}, {std::bit_cast<float>(static_cast<uint32_t>(random()))}});
  }
  using enum ScalarOp;
  const std::pair<ScalarOp, double (*)(double)> functions[] = {
      {exp, numerics::exp}, {expm1, numerics::expm1}, {log, numerics::log},   {log1p, numerics::log1p},
      {sin, numerics::sin}, {cos, numerics::cos},     {atan, numerics::atan}, {tanh, numerics::tanh},
      {erf, numerics::erf}, {erfc, numerics::erfc}};
  for (const auto& [op, host] : functions)
    EXPECT_LE(single_error(op, operands, [&](double x, double) { return host(x); }), 4) << xir::name(op);

  std::vector<Operands> powers;
  for (const auto& [x, y] : FloatSamples().powers(samples(2000)))
    powers.insert(powers.end(), {{x, y}, {x, y / 8}});
  EXPECT_LE(single_error(pow, powers, numerics::pow), 4);
}

TEST_F(FloatWidth, PowersThatAreF32sComeOutExactly) {
  std::vector<Operands> powers;
  for (double base = 2; base < 300; ++base) {
    for (double n = 0, power = 1; power < 0x1p24; ++n, power *= base) powers.push_back({base, n});
    powers.push_back({base * base, 0.5});
  }
  EXPECT_EQ(single_error(ScalarOp::pow, powers, numerics::pow), 0);
}

}  // namespace
}  // namespace xetal::runtime
