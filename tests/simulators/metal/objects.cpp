#include "tests/simulators/metal/objects.h"

#include <cstdio>
#include <cstdlib>
#include <map>
#include <mutex>
#include <set>
#include <vector>

namespace metal_simulator {
namespace {

struct Entry {
  std::shared_ptr<Object> object;
  int references = 1;
};

struct Heap {
  ~Heap() {
    if (const size_t leaked = entries.size() - classes.size(); leaked > 0)
      misuse(std::to_string(leaked) + " objects were never released");
  }

  std::recursive_mutex mutex;
  std::map<Word, Entry> entries;
  std::map<std::string, Word> classes;
  std::set<std::string, std::less<>> selectors;
  Word last_handle = 0x10000;
} heap;

thread_local std::vector<std::vector<Word>> pools;

void release(Word handle) {
  const std::shared_ptr<Object> object = object_at(handle, "release");
  if (--heap.entries[handle].references > 0) return;
  object->released();
  heap.entries.erase(handle);
}

std::string_view name_of(const char* selector) {
  const auto found = heap.selectors.find(selector);
  if (found == heap.selectors.end() || found->c_str() != selector) misuse("a selector was never registered");
  return *found;
}

}  // namespace

void misuse(const std::string& what) {
  std::fprintf(stderr, "metal simulator: %s\n", what.c_str());
  std::_Exit(70);
}

Word owned(std::shared_ptr<Object> object) {
  const std::scoped_lock lock(heap.mutex);
  heap.last_handle += 16;
  heap.entries[heap.last_handle] = {std::move(object)};
  return heap.last_handle;
}

Word autoreleased(std::shared_ptr<Object> object) {
  if (pools.empty()) misuse("an object was autoreleased with no pool in place");
  return pools.back().emplace_back(owned(std::move(object)));
}

std::shared_ptr<Object> object_at(Word handle, std::string_view selector) {
  const auto found = heap.entries.find(handle);
  if (found == heap.entries.end()) misuse(std::string(selector) + ": not a living object");
  return found->second.object;
}

// NOLINTBEGIN(readability-identifier-naming): Apple's names.

METAL_SIMULATOR_EXPORT Word objc_getClass(const char* name) {
  const std::scoped_lock lock(heap.mutex);
  if (const auto known = heap.classes.find(name); known != heap.classes.end()) return known->second;
  std::shared_ptr<Object> made = make_class(name);
  if (!made) return 0;
  return heap.classes[name] = owned(std::move(made));
}

METAL_SIMULATOR_EXPORT const char* sel_registerName(const char* name) {
  const std::scoped_lock lock(heap.mutex);
  return heap.selectors.emplace(name).first->c_str();
}

METAL_SIMULATOR_EXPORT Word objc_autoreleasePoolPush() {
  pools.emplace_back();
  return pools.size();
}

METAL_SIMULATOR_EXPORT void objc_autoreleasePoolPop(Word pool) {
  const std::scoped_lock lock(heap.mutex);
  if (pool == 0 || pool != pools.size()) misuse("a pool was popped out of turn");
  for (const Word handle : pools.back()) release(handle);
  pools.pop_back();
}

/// Callers pass fixed arguments, which Linux's conventions place just as they do variable ones.
METAL_SIMULATOR_EXPORT Word objc_msgSend(Word receiver, const char* selector, ...) {
  if (receiver == 0) return 0;
  const std::scoped_lock lock(heap.mutex);
  va_list arguments;
  va_start(arguments, selector);
  Message message(name_of(selector), &arguments);
  const std::shared_ptr<Object> object = object_at(receiver, selector);
  Word result = receiver;
  if (message == "retain") {
    ++heap.entries[receiver].references;
  } else if (message == "release") {
    release(receiver);
  } else if (message == "respondsToSelector:") {
    result = object->responds_to(name_of(message.take<const char*>())) ? 1 : 0;
  } else {
    result = object->answer(message);
  }
  va_end(arguments);
  return result;
}

// NOLINTEND(readability-identifier-naming)

}  // namespace metal_simulator
