#include <gtest/gtest.h>

#include "ir/kir/builder.h"
#include "runtime/devices/accelerator.h"
#include "tests/ir/random_kernel.h"
#include "tests/runtime/scratch_cache.h"

namespace xetal::kir {
namespace {

using Items = std::vector<int64_t>;
using Outcome = std::pair<Items, bool>;  // The output and the suspect bit.

class Vectorised : public testing::Test {
 protected:
  using Turn = std::function<Value(Builder& b, MemoryId input, Value index)>;

  Outcome run(const Kernel& kernel, int64_t count) {
    constexpr int64_t bytes = RandomKernel::output_size * sizeof(int64_t);
    const runtime::BufferPtr input =
        cpu_.upload(input_.data(), RandomKernel::input_size * sizeof(int64_t), nullptr);
    const runtime::BufferPtr output = cpu_.allocate(bytes);
    const auto launch = [&](const Kernel& code) {
      cpu_.launch(*cpu_.load(std::array{&code})[0], {}, std::array{input.get(), output.get()},
                  std::array{count});
    };
    launch(clearing_kernel());
    launch(kernel);
    const bool failed = cpu_.finish();
    const auto items = std::static_pointer_cast<const int64_t>(cpu_.download(output, bytes));
    return {Items(items.get(), items.get() + RandomKernel::output_size), failed};
  }

  /// Stores each turn's value at its index.
  static Kernel map_kernel(int width, const Turn& turn, Scalar input_item = Scalar::i64) {
    Builder b;
    const MemoryId input = b.buffer(input_item);
    const MemoryId output = b.buffer(Scalar::i64);
    b.lanes(b.integer(0), b.parameter(Scalar::i64), width,
            [&](Value i) { b.store(output, i, turn(b, input, i)); });
    return b.finish();
  }

  void expect_same_at_every_width(const Turn& turn, Scalar input_item = Scalar::i64) {
    const Kernel scalar = map_kernel(1, turn, input_item);
    for (const int width : {3, 4, 24}) {
      const Kernel wide = map_kernel(width, turn, input_item);
      for (const int64_t count : {0, 1, 23, 24, 25, 61}) {
        EXPECT_EQ(run(wide, count), run(scalar, count)) << "width " << width << ", count " << count;
      }
    }
  }

 private:
  static Kernel clearing_kernel() {
    Builder b;
    b.buffer(Scalar::i64);
    const MemoryId output = b.buffer(Scalar::i64);
    b.parameter(Scalar::i64);
    b.loop(b.integer(0), b.integer(RandomKernel::output_size),
           [&](Value i) { b.store(output, i, b.integer(-1)); });
    return b.finish();
  }

  runtime::ScratchCache cache_;
  runtime::Accelerator cpu_ = runtime::Accelerator("cpu", 1);
  Items input_ = RandomKernel::input();
};

TEST_F(Vectorised, ReversedAndGatheredLoadsOfEachSize) {
  for (const Scalar item : {Scalar::i8, Scalar::i64}) {
    const Turn turn = [](Builder& b, MemoryId input, Value i) {
      const Value reversed = b.convert(b.load(input, b.sub(b.integer(60), i)), Scalar::i64);
      return b.add(reversed, b.convert(b.load(input, b.add(reversed, b.integer(128))), Scalar::i64));
    };
    expect_same_at_every_width(turn, item);
  }
}

TEST_F(Vectorised, OnlyActiveLanesFail) {
  const Kernel kernel = map_kernel(4, [](Builder& b, MemoryId, Value i) {
    b.branch(b.ne(i, b.integer(2)), [&] { b.fail_if(b.eq(b.bit_and(i, b.integer(3)), b.integer(2))); });
    return i;
  });
  EXPECT_FALSE(run(kernel, 6).second);
  EXPECT_TRUE(run(kernel, 7).second);
}

TEST_F(Vectorised, AFailureEndsAnEndlessLoop) {
  const Kernel kernel = map_kernel(4, [](Builder& b, MemoryId, Value i) {
    b.repeat([&] {
      b.fail_if(b.eq(i, b.integer(1)));
      return b.bit_and(b.eq(i, b.integer(1)), b.bit_not(b.failed()));
    });
    return i;
  });
  EXPECT_TRUE(run(kernel, 4).second);
}

TEST_F(Vectorised, Collatz) {
  const Turn turn = [](Builder& b, MemoryId, Value i) {
    const Value one = b.integer(1);
    const Value number = b.variable(b.add(i, one));
    const Value steps = b.variable(b.integer(0));
    b.repeat([&] {
      const Value n = b.get(number);
      b.branch(b.ne(n, one), [&] {
        b.branch(
            b.eq(b.bit_and(n, one), one), [&] { b.set(number, b.add(b.mul(n, b.integer(3)), one)); },
            [&] { b.set(number, b.div(n, b.integer(2))); });
        b.set(steps, b.add(b.get(steps), one));
      });
      return b.ne(n, one);
    });
    return b.get(steps);
  };
  expect_same_at_every_width(turn);
  EXPECT_EQ(run(map_kernel(4, turn), 27).first[26], 111);
}

TEST_F(Vectorised, FloatsInALoopOfVaryingLength) {
  expect_same_at_every_width([](Builder& b, MemoryId input, Value i) {
    const Value x = b.variable(b.convert(i, Scalar::f64));
    b.loop(b.integer(0), b.load(input, i),
           [&](Value) { b.set(x, b.op(Op::sqrt, {b.add(b.get(x), b.real(0.1))})); });
    return b.convert(b.get(x), Scalar::i64, Op::bitcast);
  });
}

TEST_F(Vectorised, RandomKernels) {
  for (uint32_t seed = 0; seed < 24; ++seed) {
    const Kernel wide = RandomKernel::make(seed, std::array{3, 4, 8}[seed % 3]);
    EXPECT_EQ(run(wide, 29), run(RandomKernel::make(seed, 1), 29)) << "seed " << seed;
  }
}

}  // namespace
}  // namespace xetal::kir
