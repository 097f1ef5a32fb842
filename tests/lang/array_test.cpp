#include "lang/values/array.h"

#include <gtest/gtest.h>

#include <random>

#include "lang/values/cells.h"

namespace xetal {
namespace {

Value counting(int64_t count) { return Array::writable(Array::make_progression({0, 1}, count)); }
const void* address(const Value& array) { return array.as<Array>().data(); }

TEST(Array, OnlyAnUnsharedArrayIsWritable) {
  Value array = counting(1000);
  EXPECT_TRUE(Array::is_writable(array));
  {
    const Value part = Array::view(array, 100, {5, 100});
    EXPECT_EQ(address(part), array.as<Array>().items<int64_t>().data() + 100);
    EXPECT_FALSE(Array::is_writable(array));
    EXPECT_FALSE(Array::is_writable(part));
  }
  const void* before = address(array);
  EXPECT_EQ(address(Array::writable(std::move(array))), before);
}

TEST(Array, AdoptedMemoryIsKeptAliveAndNeverWritten) {
  auto items = std::make_shared<Shape>(100, 7);
  const std::weak_ptr<Shape> watcher = items;
  const int64_t* data = items->data();
  Value part = Array::view(Array::adopt(ItemType::integer, {100}, data, std::move(items)), 0, {50});
  EXPECT_EQ(address(part), data);
  EXPECT_FALSE(Array::is_writable(part));
  EXPECT_FALSE(watcher.expired());
  EXPECT_NE(address(Array::grow(std::move(part), 0, {51})), data);
  EXPECT_TRUE(watcher.expired());
}

/// Cuts, grows, writes and shares arrays at random, beside plain vectors that do the same.
TEST(Array, SharingNeverShows) {
  for (const ItemType type : {ItemType::integer, ItemType::general}) {
    std::mt19937 random(7);
    const auto below = [&](size_t limit) { return static_cast<int64_t>(random() % limit); };
    std::vector<Value> arrays(4, Array::make(type, {0}));
    std::vector<Shape> models(4);
    for (int64_t step = 0; step < 4000; ++step) {
      const int64_t from = below(4);
      const int64_t to = below(3) == 0 ? below(4) : from;
      Value array = from == to ? std::move(arrays[from]) : arrays[from];
      Shape model = models[from];
      const int64_t size = std::ssize(model);
      if (below(5) == 0) {
        const int64_t first = below(size / 4 + 1);
        const int64_t count = size - first - below(size / 4 + 1);
        array = Array::view(std::move(array), first, {count});
        model = Shape(model.begin() + first, model.begin() + first + count);
      } else if (below(6) == 0 && size > 0) {
        array = Array::writable(std::move(array));
        store_item(array.as<Array>(), size / 2, Value::integer(model[size / 2] = -step));
      } else {
        const int64_t added = below(9);
        const bool in_front = below(2) == 0;
        array = Array::grow(std::move(array), in_front ? added : 0, {size + added});
        store_copies(array.as<Array>(), in_front ? 0 : size, added, Value::integer(step));
        model.insert(in_front ? model.begin() : model.end(), added, step);
      }
      arrays[to] = std::move(array);
      models[to] = std::move(model);
      for (size_t i = 0; i < arrays.size(); ++i) {
        Shape items(count_of(arrays[i]));
        for (int64_t k = 0; k < std::ssize(items); ++k) items[k] = item_at(arrays[i], k).as_integer();
        ASSERT_EQ(items, models[i]) << "at step " << step;
      }
    }
  }
}

}  // namespace
}  // namespace xetal
