// The checked `longjmp` refuses to change stacks.
#undef _FORTIFY_SOURCE

#include <ucontext.h>

#include <csetjmp>
#include <deque>
#include <functional>
#include <stdexcept>

#include "tests/simulators/metal/shaders.h"

namespace metal_simulator {
namespace {

constexpr size_t stack_bytes = 256 << 10;

/// Runs one work-item after another. Only its start uses a ucontext, since switching those is a system call.
struct Fiber {
  std::unique_ptr<char[]> stack = std::make_unique_for_overwrite<char[]>(stack_bytes);
  std::jmp_buf place{};
  bool is_at_barrier = false;
};

std::deque<Fiber> fibers;
std::jmp_buf scheduler;
size_t current = 0;
std::function<void(size_t)> run_work_item;

void suspend(bool is_at_barrier) {
  fibers[current].is_at_barrier = is_at_barrier;
  if (_setjmp(fibers[current].place) == 0) _longjmp(scheduler, 1);
}

void live() {
  for (;;) {
    suspend(false);
    run_work_item(current);
  }
}

void add_fiber() {
  current = fibers.size();
  ucontext_t start;
  getcontext(&start);
  start.uc_stack.ss_sp = fibers.emplace_back().stack.get();
  start.uc_stack.ss_size = stack_bytes;
  start.uc_link = nullptr;
  makecontext(&start, live, 0);
  if (_setjmp(scheduler) == 0) setcontext(&start);
}

bool resume(size_t fiber) {
  current = fiber;
  if (_setjmp(scheduler) == 0) _longjmp(fibers[current].place, 1);
  return fibers[current].is_at_barrier;
}

void run_as_fibers(size_t count) {
  while (fibers.size() < count) add_fiber();
  // Each round goes the other way, so that a missing barrier shows whichever work-item writes.
  for (bool backwards = false;; backwards = !backwards) {
    size_t waiting = 0;
    for (size_t i = 0; i < count; ++i) waiting += resume(backwards ? count - 1 - i : i) ? 1 : 0;
    if (waiting == 0) return;
    if (waiting == count) continue;
    fibers.clear();
    throw std::runtime_error("only some threads of a threadgroup reached a barrier");
  }
}

}  // namespace

void barrier() { suspend(true); }

void dispatch(const Shader& shader, const Arguments& arguments, Extents groups, Extents size) {
  std::vector<Extents> items;
  for (uint32_t i = 0; i < size[0] * size[1] * size[2]; ++i)
    items.push_back({i % size[0], i / size[0] % size[1], i / size[0] / size[1]});
  Extents group{};
  const auto run = [&](size_t i) {
    shader.work_item(arguments.data(), group.data(), items[i].data(), size.data());
  };
  run_work_item = run;
  for (group[2] = 0; group[2] < groups[2]; ++group[2]) {
    for (group[1] = 0; group[1] < groups[1]; ++group[1]) {
      for (group[0] = 0; group[0] < groups[0]; ++group[0]) {
        if (shader.has_barrier) {
          run_as_fibers(items.size());
        } else {
          for (size_t i = 0; i < items.size(); ++i) run(i);
        }
      }
    }
  }
}

}  // namespace metal_simulator
