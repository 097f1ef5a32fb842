#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <map>
#include <random>

#include "codegen/kernels/find.h"
#include "codegen/kernels/grade.h"
#include "ir/kir/ops.h"
#include "runtime/devices/accelerator.h"
#include "runtime/routines/find.h"
#include "runtime/routines/grade.h"
#include "tests/runtime/scratch_cache.h"

namespace xetal::runtime {
namespace {

using codegen::BufferId;
using Positions = std::vector<int64_t>;

template <typename Item>
struct Cells {
  static constexpr kir::Scalar type = std::is_floating_point_v<Item> ? kir::Scalar::f64
                                      : sizeof(Item) == 1            ? kir::Scalar::i8
                                                                     : kir::Scalar::i64;
  int64_t count;
  int64_t size;
  std::vector<Item> items;

  /// A cell in a form whose own order is that of a sort. A long double holds every i64.
  using Key = std::vector<std::pair<bool, long double>>;
  [[nodiscard]] Key key(int64_t cell) const {
    Key key;
    for (const Item item : std::span(items).subspan(cell * size, size)) {
      key.emplace_back(std::isnan(item), std::isnan(item) ? 0 : item);
    }
    return key;
  }

  [[nodiscard]] Positions grade() const {
    std::multimap<Key, int64_t> sorted;  // Keeps equal keys in the order of their arrival.
    for (int64_t i = 0; i < count; ++i) sorted.emplace(key(i), i + 1);
    Positions positions;
    for (const auto& entry : sorted) positions.push_back(entry.second);
    return positions;
  }

  [[nodiscard]] Positions find(const Cells& wanted) const {
    std::map<Key, int64_t> first;
    for (int64_t i = 0; i < count; ++i) first.emplace(key(i), i + 1);
    Positions positions;
    for (int64_t i = 0; i < wanted.count; ++i)
      positions.push_back(first.emplace(wanted.key(i), count + 1).first->second);
    return positions;
  }
};

class GradeAndFind : public testing::TestWithParam<const char*> {
 protected:
  template <typename Item>
  void check(const std::function<Item()>& draw) {
    const std::pair<int64_t, int64_t> shapes[] = {{0, 1},    {1, 1},    {2, 1},     {7, 1}, {33, 1},
                                                  {1001, 1}, {9001, 1}, {70001, 1}, {0, 3}, {5, 0},
                                                  {6, 2},    {517, 3},  {40, 11}};
    for (const auto& [count, size] : shapes) {
      if (count > 2000 && !schedule_.device.is_cpu) continue;  // Only the routines change their ways there.
      SCOPED_TRACE(testing::Message() << count << " cells of " << size);
      Cells<Item> table = {count, size, std::vector<Item>(count * size)};
      Cells<Item> wanted = {101, size, std::vector<Item>(101 * size)};
      std::generate(table.items.begin(), table.items.end(), draw);
      std::generate(wanted.items.begin(), wanted.items.end(), draw);
      std::copy_n(table.items.begin(), std::min<int64_t>(count, 20) * size, wanted.items.begin());
      check_grade(table);
      check_find(table, wanted);
      check_find(table, table);
    }
  }

  std::mt19937_64 random;

 private:
  template <typename Item>
  void check_grade(const Cells<Item>& cells) {
    codegen::Grade grade = {input(cells), output(cells.count), cells.count, cells.size};
    codegen::plan_grade(plan_, schedule_, grade, {});
    const Positions expected = cells.grade();
    EXPECT_EQ(run(grade.result), expected);
    if (!schedule_.device.is_cpu || cells.count == 0) return;
    for (const int64_t count : {int64_t{1}, cells.count / 40 + 1, cells.count / 2 + 1}) {
      Positions prefix(cells.count);
      grade.prefix = count;
      run_grade(device_, grade, cells.type, cells.items.data(), prefix.data());
      EXPECT_TRUE(std::equal(prefix.begin(), prefix.begin() + count, expected.begin())) << count;
    }
    if (cells.size != 1) return;
    std::vector<Item> sorted(cells.count);
    std::vector<Item> in_graded_order;
    for (const int64_t position : expected) in_graded_order.push_back(cells.items[position - 1]);
    grade.gives_items = true;
    run_grade(device_, grade, cells.type, cells.items.data(), sorted.data());
    EXPECT_EQ(std::memcmp(sorted.data(), in_graded_order.data(), sorted.size() * sizeof(Item)), 0);
  }

  template <typename Item>
  void check_find(const Cells<Item>& table, const Cells<Item>& wanted) {
    codegen::Find find = {input(table), {}, output(wanted.count), table.count, wanted.count, table.size};
    find.wanted = &wanted == &table ? find.table : input(wanted);
    codegen::plan_find(plan_, schedule_, find, {});
    EXPECT_EQ(run(find.result), table.find(wanted));
  }

  template <typename Item>
  BufferId input(const Cells<Item>& cells) {
    const BufferId id = plan_.add_buffer(cells.type, std::ssize(cells.items));
    inputs_[id] = cells.items.data();
    return id;
  }
  BufferId output(int64_t count) { return plan_.add_buffer(kir::Scalar::i64, count); }

  /// Runs the plan, and starts another.
  Positions run(BufferId result) {
    const codegen::Plan plan = std::exchange(plan_, {});
    std::map<BufferId, const void*> inputs = std::exchange(inputs_, {});
    std::map<BufferId, BufferPtr> buffers;
    const auto buffer = [&](BufferId id) {
      const int64_t bytes = plan[id].count * kir::byte_size(plan[id].item);
      if (!buffers[id])
        buffers[id] =
            inputs.contains(id) ? device_.upload(inputs[id], bytes, nullptr) : device_.allocate(bytes);
      return buffers[id].get();
    };
    Positions positions(plan[result].count);
    for (const codegen::Step& step : plan.steps) {
      if (const auto* grade = std::get_if<codegen::Grade>(&step.work)) {
        run_grade(device_, *grade, plan[grade->keys].item, inputs[grade->keys], positions.data());
      } else if (const auto* find = std::get_if<codegen::Find>(&step.work)) {
        run_find(device_, *find, plan[find->table].item, inputs[find->table], inputs[find->wanted],
                 positions.data());
      } else {
        const auto& launch = std::get<codegen::Launch>(step.work);
        std::vector<Buffer*> bound;
        std::vector<int64_t> scalars;
        for (const BufferId id : launch.buffers) bound.push_back(buffer(id));
        for (const codegen::ScalarArgument& scalar : launch.scalars) scalars.push_back(scalar.bits);
        device_.launch(*device_.load(std::array{launch.kernel.get()})[0], launch.grid, bound, scalars);
      }
    }
    if (buffers.contains(result)) {
      const auto bytes =
          device_.download(buffers[result], plan[result].count * kir::byte_size(plan[result].item));
      std::copy_n(static_cast<const int64_t*>(bytes.get()), positions.size(), positions.begin());
    }
    return positions;
  }

  ScratchCache cache_;
  Accelerator device_ = Accelerator(GetParam(), 1);
  codegen::Schedule schedule_ = codegen::choose_schedule(device_.description(), codegen::Math::exact);
  codegen::Plan plan_;
  std::map<BufferId, const void*> inputs_;
};

TEST_P(GradeAndFind, Bytes) {
  check<int8_t>([&] { return static_cast<int8_t>(random() % 5 - 2); });
}

TEST_P(GradeAndFind, IntsThatDifferOnlyInTheirLastBits) {
  using Limits = std::numeric_limits<int64_t>;
  const int64_t bases[] = {Limits::min(), -2, 1 << 20, Limits::max() - 3};
  check<int64_t>([&] { return bases[random() % 4] + static_cast<int64_t>(random() % 4); });
}

TEST_P(GradeAndFind, DistinctInts) {
  check<int64_t>([&] { return static_cast<int64_t>(random()) >> random() % 48; });
}

TEST_P(GradeAndFind, FloatsWithNansAndZeros) {
  const double special[] = {NAN,       -NAN,   0.0,     -0.0, HUGE_VAL,
                            -HUGE_VAL, 5e-324, -5e-324, 1.0,  std::nextafter(1.0, 2.0)};
  check<double>(
      [&] { return random() % 2 == 0 ? special[random() % 10] : std::normal_distribution()(random); });
}

INSTANTIATE_TEST_SUITE_P(Devices, GradeAndFind, testing::Values("cpu", "opencl"));

}  // namespace
}  // namespace xetal::runtime
