#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <numeric>
#include <thread>

#include "ir/kir/builder.h"
#include "ir/kir/fold.h"
#include "ir/kir/ops.h"
#include "lang/diagnostics/diagnostic.h"
#include "runtime/devices/accelerator.h"
#include "runtime/devices/buffer_pool.h"
#include "runtime/devices/registry.h"
#include "tests/runtime/scratch_cache.h"

namespace xetal::runtime {
namespace {

using codegen::Grid;
using kir::Builder;
using kir::Op;
using kir::Scalar;
using kir::Value;
using Numbers = std::vector<int64_t>;

constexpr std::array all_types = {Scalar::i1,  Scalar::i8,  Scalar::i16, Scalar::i32,
                                  Scalar::i64, Scalar::f32, Scalar::f64};

template <typename T>
BufferPtr put(Accelerator& device, std::vector<T> items) {
  const auto owner = std::make_shared<std::vector<T>>(std::move(items));
  return device.upload(owner->data(), std::ssize(*owner) * sizeof(T), owner);
}

template <typename T = int64_t>
std::vector<T> get(Accelerator& device, const BufferPtr& buffer, int64_t count) {
  const auto bytes = device.download(buffer, count * sizeof(T));
  const auto* items = static_cast<const T*>(bytes.get());
  return {items, items + count};
}

KernelPtr load(Accelerator& device, const kir::Kernel& kernel) { return device.load(std::array{&kernel})[0]; }

void launch(Accelerator& device, const kir::Kernel& kernel, const Grid& grid,
            const std::vector<BufferPtr>& buffers, const Numbers& scalars = {}) {
  std::vector<Buffer*> bound;
  for (const BufferPtr& buffer : buffers) bound.push_back(buffer.get());
  device.launch(*load(device, kernel), grid, bound, scalars);
}

std::string error_code(const std::function<void()>& action) {
  try {
    action();
  } catch (const Failure& failure) {
    return failure.diagnostic.code;
  }
  return "none";
}

Numbers iota(int64_t count) {
  Numbers numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

/// Stores `number` plus the group's position.
kir::Kernel store_number(int64_t number) {
  Builder b;
  const Value group = b.position(Op::group_id);
  b.store(b.buffer(Scalar::i64), group, b.add(group, b.integer(number)));
  return b.finish();
}

Value from_bits(Builder& b, Value bits, Scalar type) {
  if (!kir::is_real(type)) return b.convert(bits, type);
  return b.convert(type == Scalar::f32 ? b.convert(bits, Scalar::i32) : bits, type, Op::bitcast);
}

Value to_bits(Builder& b, Value value) {
  const Scalar type = b.type_of(value);
  if (kir::is_real(type))
    value = b.convert(value, type == Scalar::f32 ? Scalar::i32 : Scalar::i64, Op::bitcast);
  return b.convert(value, Scalar::i64);
}

Numbers edge_values(Scalar type) {
  Numbers values;
  if (kir::is_real(type)) {
    for (const double number : {0.0, -0.0, 0.1, 1.5, 2.5, -3.5, 127.9, -1e10, 1e-40, 5e-324, 1e300, 9.2e18,
                                double{INFINITY}, -double{INFINITY}, double{NAN}}) {
      values.push_back(kir::bits_of_real(number, type));
    }
    return values;
  }
  const uint64_t sign = uint64_t{1} << (kir::bit_width(type) - 1);
  for (const uint64_t bits : {0UL, 1UL, 3UL, 7UL, ~0UL, ~6UL, sign, sign - 1, sign + 1, (1UL << 53) + 1,
                              0x9e3779b97f4a7c15UL, 0x5851f42d4c957f2dUL, 0xffffffffUL}) {
    values.push_back(kir::canonical_bits(static_cast<int64_t>(bits), type));
  }
  return values;
}

/// Every pure op on one type, for every pair of its edge values, against the constant folder.
class OpTrial {
 public:
  OpTrial(Scalar from, bool has_fma) : from_(from) {
    for (size_t i = 0; i < kir::op_table.size(); ++i) {
      if (has_fma || static_cast<Op>(i) != Op::fma) add_uses(static_cast<Op>(i));
    }
    const Numbers values = edge_values(from);
    items_ = std::ssize(values) * std::ssize(values);
    for (const Use& use : uses_) {
      for (int64_t i = 0; i < items_; ++i) {
        Numbers x = {values[i % values.size()], values[i / values.size()], values[i * 7 % values.size()]};
        const auto fold = [&] {
          return kir::fold(use.op, from, use.to, std::span(x).first(kir::info(use.op).operands));
        };
        if (!fold()) x[1] = 1;  // A divisor or a count that the op forbids.
        expected_.push_back(fold());
        operands_.insert(operands_.end(), x.begin(), x.end());
      }
    }
  }

  [[nodiscard]] kir::Kernel kernel(int lanes) const {
    Builder b;
    const kir::MemoryId in = b.buffer(Scalar::i64), out = b.buffer(Scalar::i64);
    b.lanes(b.integer(0), b.parameter(Scalar::i64), lanes, [&](Value i) {
      for (int64_t row = 0; const Use& use : uses_) {
        const Value place = b.add(i, b.integer(row++ * items_));
        const auto x = [&](int n) {
          return from_bits(b, b.load(in, b.add(b.mul(place, b.integer(3)), b.integer(n))), from_);
        };
        const kir::OpInfo& info = kir::info(use.op);
        b.store(out, place,
                to_bits(b, info.rule == kir::Rule::convert ? b.convert(x(0), use.to, use.op)
                           : info.operands == 1            ? b.op(use.op, {x(0)})
                           : info.operands == 2            ? b.op(use.op, {x(0), x(1)})
                                                           : b.op(use.op, {x(0), x(1), x(2)})));
      }
    });
    return b.finish();
  }

  void check(Accelerator& device, const kir::Kernel& kernel) const {
    const BufferPtr out = device.allocate(8 * std::ssize(expected_));
    launch(device, kernel, {}, {put(device, operands_), out}, {items_});
    const Numbers found = get(device, out, std::ssize(expected_));
    for (size_t i = 0; i < found.size(); ++i) {
      const Use& use = uses_[i / items_];
      const auto is_nan = [&](int64_t bits) {
        return kir::is_real(use.to) && std::isnan(kir::real_of_bits(bits, use.to));
      };
      if (!expected_[i] || (is_nan(*expected_[i]) && is_nan(found[i]))) continue;
      ASSERT_EQ(kir::canonical_bits(found[i], use.to), *expected_[i])
          << kir::info(use.op).name << " from " << kir::name_of(from_) << " to " << kir::name_of(use.to)
          << " of " << operands_[3 * i] << ", " << operands_[3 * i + 1];
    }
  }

 private:
  struct Use {
    Op op;
    Scalar to;
  };

  void add_uses(Op op) {
    const kir::OpInfo& info = kir::info(op);
    if (info.rule == kir::Rule::convert) {
      for (const Scalar to : all_types) {
        if (to != from_ && kir::can_convert(op, from_, to)) uses_.push_back({op, to});
      }
    } else if (info.rule != kir::Rule::leaf && info.rule <= kir::Rule::choice) {
      if (const auto to = kir::result_type(op, std::vector(info.operands, kir::Type{from_}))) {
        uses_.push_back({op, to->scalar});
      }
    }
  }

  Scalar from_;
  std::vector<Use> uses_;
  int64_t items_;
  Numbers operands_;
  std::vector<std::optional<int64_t>> expected_;
};

class EveryDevice : public testing::TestWithParam<const char*> {
 protected:
  void SetUp() override {
    if (error_code([&] { device_.emplace(GetParam(), 3); }) == "no-device") GTEST_SKIP() << "no such device";
  }
  Accelerator& device() { return *device_; }

  ScratchCache cache_;
  std::optional<Accelerator> device_;
};

INSTANTIATE_TEST_SUITE_P(Devices, EveryDevice, testing::Values("cpu", "opencl", "spirv", "cuda"),
                         [](const auto& test) { return test.param; });

TEST_P(EveryDevice, EveryOpAgreesWithTheFolder) {
  std::vector<OpTrial> trials;
  std::vector<kir::Kernel> kernels;
  for (const Scalar type : all_types) {
    for (const int lanes : device().description().is_cpu ? std::vector{1, 8} : std::vector{1}) {
      kernels.push_back(trials.emplace_back(type, device().description().has_fma).kernel(lanes));
    }
  }
  std::vector<const kir::Kernel*> program;
  for (const kir::Kernel& kernel : kernels) program.push_back(&kernel);
  device().load(program);
  for (size_t i = 0; i < trials.size(); ++i) trials[i].check(device(), kernels[i]);
}

TEST_P(EveryDevice, ConstantsAndTablesKeepTheirBits) {
  Builder b;
  const kir::MemoryId out = b.buffer(Scalar::i64);
  std::vector<std::pair<int64_t, Scalar>> expected;
  for (const Scalar type : std::span(all_types).subspan(1)) {
    const Numbers values = edge_values(type);
    const kir::MemoryId array = b.array(kir::Space::local, type, std::ssize(values));
    for (int64_t i = 0; const int64_t bits : values) {
      b.store(array, b.integer(i++), from_bits(b, b.integer(bits), type));
    }
    for (const kir::MemoryId memory : {array, b.table(type, values)}) {
      b.lanes(b.integer(0), b.integer(std::ssize(values)), 8, [&](Value i) {
        const Value shuffled = b.op(Op::rem, {b.mul(i, b.integer(2)), b.integer(std::ssize(values))});
        b.store(out, b.add(i, b.integer(std::ssize(expected))), to_bits(b, b.load(memory, shuffled)));
      });
      for (size_t i = 0; i < values.size(); ++i) expected.emplace_back(values[2 * i % values.size()], type);
    }
  }
  const BufferPtr result = device().allocate(8 * std::ssize(expected));
  launch(device(), b.finish(), {}, {result});
  const Numbers found = get(device(), result, std::ssize(expected));
  for (size_t i = 0; const auto& [bits, type] : expected)
    EXPECT_EQ(kir::canonical_bits(found[i++], type), bits);
}

TEST_P(EveryDevice, ProductsAreNotContracted) {
  Builder b;
  const Value x = b.parameter(Scalar::f64), y = b.parameter(Scalar::f64);
  b.store(b.buffer(Scalar::f64), b.integer(0), b.sub(b.mul(x, x), y));
  const BufferPtr out = device().allocate(8);
  launch(device(), b.finish(), {}, {out},
         {kir::bits_of_real(0.1, Scalar::f64), kir::bits_of_real(0.1 * 0.1, Scalar::f64)});
  EXPECT_EQ(get<double>(device(), out, 1)[0], 0.0);
}

TEST_P(EveryDevice, EachGroupOfAGridRunsOnce) {
  Builder b;
  const kir::MemoryId out = b.buffer(Scalar::i64), greatest = b.buffer(Scalar::i32);
  const Value row = b.add(b.mul(b.position(Op::group_id, 2), b.integer(5)), b.position(Op::group_id, 1));
  const Value place = b.add(b.mul(row, b.integer(77)), b.position(Op::group_id, 0));
  b.store(out, place, b.add(b.load(out, place), place));
  b.atomic_max(greatest, b.integer(0), b.convert(place, Scalar::i32));
  const kir::Kernel kernel = b.finish();
  const int64_t count = 77 * 5 * 3;
  const BufferPtr sums = put(device(), Numbers(count)), top = put(device(), std::vector<int32_t>{-1});
  launch(device(), kernel, {.groups = {77, 5, 3}}, {sums, top});
  launch(device(), kernel, {.groups = {77, 0, 3}}, {device().allocate(0), top});
  EXPECT_EQ(get(device(), sums, count), iota(count));
  EXPECT_EQ(get<int32_t>(device(), top, 1)[0], count - 1);
  EXPECT_EQ(device().counters().launches, 1);
}

TEST_P(EveryDevice, TheSuspectBitEndsAnEndlessLoopAndIsCleared) {
  Builder b;
  const Value bad = b.parameter(Scalar::i64), endless = b.parameter(Scalar::i64);
  b.lanes(b.integer(0), b.integer(11), 4, [&](Value i) { b.fail_if(b.eq(i, bad)); });
  b.repeat([&] { return b.bit_and(b.eq(endless, b.integer(1)), b.bit_not(b.failed())); });
  const kir::Kernel kernel = b.finish();
  for (const auto& [scalars, fails] :
       {std::pair{Numbers{3, 1}, true}, {{11, 0}, false}, {{10, 0}, true}, {{-1, 0}, false}}) {
    launch(device(), kernel, {.groups = {9, 1, 1}}, {}, scalars);
    EXPECT_EQ(device().finish(), fails) << scalars[0];
  }
}

TEST_P(EveryDevice, BuffersAreReusedAndOutliveTheDevice) {
  for (int i = 0; i < 100; ++i) device().allocate((3 << 20) - i);
  EXPECT_EQ(device().counters().allocations, 1);
  EXPECT_EQ(error_code([&] { device().allocate(int64_t{1} << 60); }), "out-of-memory");
  const BufferPtr buffer = put(device(), iota(5));
  const auto items = device().download(buffer, 40);
  device_.reset();
  EXPECT_EQ(static_cast<const int64_t*>(items.get())[4], 4);
}

TEST_P(EveryDevice, ASecondOpeningCompilesOnlyWhatIsNewOrDamaged) {
  const kir::Kernel first = store_number(1), second = store_number(2), third = store_number(3);
  const auto compiled_to_run = [&](const std::vector<const kir::Kernel*>& kernels, int64_t last_stores) {
    Accelerator fresh(GetParam(), 1);
    fresh.load(kernels);
    const BufferPtr out = fresh.allocate(8);
    launch(fresh, *kernels.back(), {}, {out});
    EXPECT_EQ(get(fresh, out, 1)[0], last_stores);
    return fresh.counters().compiled;
  };
  EXPECT_FALSE(device().is_cached(first));
  EXPECT_EQ(compiled_to_run({&first, &first, &second}, 2), 2);
  EXPECT_TRUE(device().is_cached(first));
  EXPECT_EQ(compiled_to_run({&second}, 2), 0);
  EXPECT_EQ(compiled_to_run({&second, &third, &first}, 1), 1);
  EXPECT_EQ(compiled_to_run({&first, &third}, 3), 0);
  for (const auto& file : std::filesystem::directory_iterator(cache_.path()))
    std::filesystem::resize_file(file, 99);
  EXPECT_EQ(compiled_to_run({&third}, 3), 1);
  EXPECT_EQ(compiled_to_run({&third}, 3), 0);
}

class Cpu : public testing::Test {
 protected:
  ScratchCache cache_;
  Accelerator cpu_{"cpu", 5};
};

/// Copies items forwards, backwards and, under a condition, to every other place.
template <typename T>
void check_tails(Accelerator& cpu, Scalar type, bool streaming) {
  Builder b;
  const kir::MemoryId in = b.buffer(type), out = b.buffer(type), reversed = b.buffer(type),
                      spread = b.buffer(type);
  if (streaming) b.mark_streaming(out);
  const Value count = b.parameter(Scalar::i64), offset = b.parameter(Scalar::i64);
  b.lanes(b.integer(0), count, 64 / sizeof(T), [&](Value i) {
    const Value item = b.load(in, i);
    b.store(out, b.add(i, offset), item);
    b.store(reversed, i, b.load(in, b.sub(b.sub(count, b.integer(1)), i)));
    b.branch(b.lt(b.integer(2, type), item), [&] { b.store(spread, b.mul(i, b.integer(2)), item); });
  });
  const kir::Kernel kernel = b.finish();
  for (const int64_t n : {0, 1, 7, 64, 127}) {
    std::vector<T> items(n), copy(300), reverse(300), gaps(300);
    std::iota(items.begin(), items.end(), 1);
    std::vector<BufferPtr> buffers = {put(cpu, items)};
    for (int i = 0; i < 3; ++i) {
      std::fill_n(
          static_cast<T*>(Accelerator::host_address(*buffers.emplace_back(cpu.allocate(300 * sizeof(T))))),
          300, 0);
    }
    launch(cpu, kernel, {}, buffers, {n, n % 2});
    std::ranges::copy(items, copy.begin() + n % 2);
    std::ranges::reverse_copy(items, reverse.begin());
    for (int64_t i = 2; i < n; ++i) gaps[2 * i] = items[i];
    EXPECT_EQ(get<T>(cpu, buffers[1], 300), copy) << n;
    EXPECT_EQ(get<T>(cpu, buffers[2], 300), reverse) << n;
    EXPECT_EQ(get<T>(cpu, buffers[3], 300), gaps) << n;
  }
}

TEST_F(Cpu, MaskedAndStreamingAccessesTouchOnlyTheirItems) {
  check_tails<int8_t>(cpu_, Scalar::i8, true);
  check_tails<int16_t>(cpu_, Scalar::i16, false);
  check_tails<int32_t>(cpu_, Scalar::i32, false);
  check_tails<int64_t>(cpu_, Scalar::i64, true);
}

TEST_F(Cpu, LanesLeaveALoopAtDifferentTurns) {
  Builder b;
  const kir::MemoryId out = b.buffer(Scalar::i64);
  b.lanes(b.integer(0), b.integer(21), 8, [&](Value i) {
    const Value count = b.variable(b.integer(-1));
    b.repeat([&] {
      b.set(count, b.add(b.get(count), b.integer(1)));
      return b.lt(b.get(count), i);
    });
    b.store(out, i, b.get(count));
  });
  const BufferPtr counts = cpu_.allocate(8 * 21);
  launch(cpu_, b.finish(), {}, {counts});
  EXPECT_EQ(get(cpu_, counts, 21), iota(21));
}

int64_t resident_bytes() {
  int64_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return pages * getpagesize();
}

TEST_F(Cpu, RecursionGoesTwoMillionDeepOnEveryThreadAndGivesItsStackBack) {
  Builder b;
  const kir::MemoryId step = b.buffer(Scalar::i64), out = b.buffer(Scalar::i64);
  const uint32_t sum = b.declare_function({Scalar::i64}, {Scalar::i64, Scalar::f64});
  b.define_function(sum, [&](std::span<const Value> n) {
    const Value total = b.variable(b.integer(0)), depth = b.variable(b.real(0));
    b.fail_if(b.lt(n[0], b.integer(0)));
    b.branch(b.lt(b.integer(0), n[0]), [&] {
      const std::vector<Value> rest = b.call(sum, std::array{b.sub(n[0], b.load(step, b.integer(0)))});
      b.set(total, b.add(rest[0], n[0]));
      b.set(depth, b.add(rest[1], b.real(1)));
    });
    return std::vector{b.get(total), b.get(depth)};
  });
  const std::vector<Value> results = b.call(sum, std::array{b.parameter(Scalar::i64)});
  b.store(out, b.position(Op::group_id), b.sub(results[0], b.convert(results[1], Scalar::i64)));
  const kir::Kernel kernel = b.finish();
  const BufferPtr totals = cpu_.allocate(8 * 4);
  launch(cpu_, kernel, {}, {put(cpu_, Numbers{2}), totals}, {101});
  EXPECT_TRUE(cpu_.finish());
  const int64_t before = resident_bytes();
  launch(cpu_, kernel, {.groups = {4, 1, 1}}, {put(cpu_, Numbers{1}), totals}, {2'000'000});
  EXPECT_FALSE(cpu_.finish());
  EXPECT_EQ(get(cpu_, totals, 4), Numbers(4, 1'999'999'000'000));
  EXPECT_LT(resident_bytes() - before, 20 << 20);
}

TEST_F(Cpu, ALocalArrayMayBeLargerThanAThreadsStack) {
  constexpr int64_t count = 4 << 20;
  Builder b;
  const kir::MemoryId out = b.buffer(Scalar::i64), array = b.array(kir::Space::local, Scalar::i64, count);
  b.lanes(b.integer(0), b.integer(count), 8, [&](Value i) { b.store(array, i, i); });
  b.store(out, b.position(Op::group_id), b.load(array, b.position(Op::group_id)));
  const BufferPtr items = cpu_.allocate(8 * 2);
  launch(cpu_, b.finish(), {.groups = {2, 1, 1}}, {items});
  EXPECT_EQ(get(cpu_, items, 2), iota(2));
}

TEST_F(Cpu, RunningGroupsShareNoWorker) {
  Builder b;
  const kir::MemoryId counts = b.buffer(Scalar::i64);
  b.store(counts, b.position(Op::worker), b.add(b.load(counts, b.position(Op::worker)), b.integer(1)));
  const BufferPtr tally = put(cpu_, Numbers(5));
  launch(cpu_, b.finish(), {.groups = {1'000'003, 1, 1}}, {tally});
  const Numbers found = get(cpu_, tally, 5);
  EXPECT_EQ(std::reduce(found.begin(), found.end()), 1'000'003);
}

TEST_F(Cpu, NoGroupStartsAfterAFailure) {
  Builder b;
  b.fail_if(b.boolean(true));
  launch(cpu_, b.finish(), {.groups = {int64_t{1} << 50, 1, 1}}, {});
  const BufferPtr out = put(cpu_, Numbers{0});
  launch(cpu_, store_number(7), {}, {out});
  EXPECT_TRUE(cpu_.finish());
  EXPECT_EQ(get(cpu_, out, 1)[0], 0);
}

TEST_F(Cpu, ThreadsAndForkedChildrenCompileAndRunOnTheirOwn) {
  const auto works = [](Accelerator& cpu, int64_t number) {
    const BufferPtr out = cpu.allocate(8 * 100);
    launch(cpu, store_number(number), {.groups = {100, 1, 1}}, {out});
    return get(cpu, out, 100)[99] == number + 99;
  };
  std::thread other([&] {
    Accelerator own("cpu", 2);
    EXPECT_TRUE(works(own, 5));
  });
  EXPECT_TRUE(works(cpu_, 5));
  other.join();
  const pid_t child = fork();
  if (child == 0) {
    alarm(20);
    _exit(works(cpu_, 6) ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

TEST(OpenCl, GroupsShareMemoryAcrossBarriersWithinTheirLimit) {
  if (error_code([] { describe_device("opencl"); }) == "no-device") GTEST_SKIP() << "no such device";
  const ScratchCache cache;
  Accelerator device("opencl", 0);
  Builder b;
  const kir::MemoryId in = b.buffer(Scalar::i64), out = b.buffer(Scalar::i64);
  const kir::MemoryId sums = b.array(kir::Space::shared, Scalar::i64, 64);
  const Value me = b.position(Op::local_id), group = b.position(Op::group_id);
  b.store(sums, me, b.load(in, b.add(b.mul(group, b.position(Op::group_size)), me)));
  for (int half = 32; half > 0; half /= 2) {
    b.barrier();
    b.branch(b.lt(me, b.integer(half)),
             [&] { b.store(sums, me, b.add(b.load(sums, me), b.load(sums, b.add(me, b.integer(half))))); });
  }
  b.branch(b.eq(me, b.integer(0)), [&] { b.store(out, group, b.load(sums, me)); });
  const kir::Kernel kernel = b.finish();
  const std::vector buffers = {put(device, iota(128)), device.allocate(16)};
  const Grid too_large = {.group_size = {device.description().max_group_size, 2, 1}};
  EXPECT_EQ(error_code([&] { launch(device, kernel, too_large, buffers); }), "device-limit");
  launch(device, kernel, {.groups = {2, 1, 1}, .group_size = {64, 1, 1}}, buffers);
  EXPECT_EQ(device.counters().waits, 0);
  EXPECT_EQ(get(device, buffers[1], 2), (Numbers{2016, 6112}));
}

/// In each turn a work-item counts to a number of its own, and adds that to its neighbour's total.
kir::Kernel pass_totals_round(int64_t items) {
  Builder b;
  const kir::MemoryId out = b.buffer(Scalar::i64), totals = b.array(kir::Space::shared, Scalar::i64, items);
  const kir::MemoryId count = b.array(kir::Space::local, Scalar::f32, 2);
  const Value me = b.position(Op::local_id), group = b.position(Op::group_id, 1), one = b.integer(1);
  const Value total = b.variable(group);
  b.loop(b.integer(0), b.parameter(Scalar::i64), [&](Value) {
    b.store(count, one, b.real(0, Scalar::f32));
    b.loop(b.integer(0), b.mul(me, b.parameter(Scalar::i64)),
           [&](Value) { b.store(count, one, b.add(b.load(count, one), b.real(1, Scalar::f32))); });
    b.store(totals, me, b.add(b.get(total), b.convert(b.load(count, one), Scalar::i64)));
    b.barrier();
    b.set(total, b.load(totals, b.op(Op::rem, {b.add(me, one), b.integer(items)})));
    b.barrier();
  });
  b.store(out, b.add(b.mul(group, b.integer(items)), me), b.get(total));
  return b.finish();
}

TEST(Spirv, WorkItemsThatStopAtDifferentTurnsStillMeetAtBarriers) {
  if (error_code([] { describe_device("spirv"); }) == "no-device") GTEST_SKIP() << "no such device";
  const ScratchCache cache;
  constexpr int items = 20, scale = 4000;
  for (const int loop_turns : {0, 9999}) {
    Accelerator device("spirv", 0, "", {.loop_turns = loop_turns});
    const BufferPtr out = device.allocate(8 * 2 * items);
    launch(device, pass_totals_round(items), {{1, 2, 1}, {items, 1, 1}}, {out}, {2, scale});
    Numbers expected;
    for (int i = 0; i < 2 * items; ++i)
      expected.push_back(i / items + scale * ((i + 1) % items + (i + 2) % items));
    EXPECT_EQ(get(device, out, 2 * items), expected) << loop_turns;
  }
}

TEST(Registry, DescribesWhatItListsAndNothingElse) {
  for (const auto& device : list_devices()) EXPECT_EQ(describe_device(device.name).model, device.model);
  EXPECT_EQ(describe_device("cpu", 64).threads, 64);
  for (const char* name : {"", "gpu", "cpu:0", "opencl:", "opencl:99", "opencl:-1", "opencl:0x"}) {
    EXPECT_EQ(error_code([&] { describe_device(name); }), "no-device") << name;
  }
}

TEST(BufferPool, HoldsABoundedAmountAndFreesItBeforeGivingUp) {
  constexpr int64_t room = 250 << 20;
  int64_t held = 0;
  BufferPool pool(
      [&](int64_t bytes) -> DeviceMemory {
        if (held + bytes > room) return nullptr;
        held += bytes;
        return {&held, [&held, bytes](void*) { held -= bytes; }};
      },
      room, room);
  for (int64_t mebibytes = 1; mebibytes <= 64; ++mebibytes) ASSERT_TRUE(pool.take(mebibytes << 20));
  EXPECT_LE(held, 128 << 20);
  EXPECT_EQ(pool.idle_bytes(), held);
  const auto large = pool.take(220 << 20);
  EXPECT_TRUE(large);
  EXPECT_FALSE(pool.take(100 << 20));
}

}  // namespace
}  // namespace xetal::runtime
