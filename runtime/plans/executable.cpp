#include "runtime/plans/executable.h"

#include <algorithm>
#include <climits>
#include <utility>

#include "ir/kir/ops.h"
#include "runtime/routines/find.h"
#include "runtime/routines/grade.h"

namespace xetal::runtime {
namespace {

using codegen::BufferId;
using codegen::Step;

/// A loop looks at the suspect bit this often, which also bounds a driver's queue.
constexpr int64_t steps_between_waits = 8192;

void append_buffers(const Step& step, std::vector<BufferId>& buffers) {
  if (const auto* launch = std::get_if<codegen::Launch>(&step.work)) {
    buffers.insert(buffers.end(), launch->buffers.begin(), launch->buffers.end());
  } else if (const auto* grade = std::get_if<codegen::Grade>(&step.work)) {
    buffers.insert(buffers.end(), {grade->keys, grade->result});
  } else if (const auto* find = std::get_if<codegen::Find>(&step.work)) {
    buffers.insert(buffers.end(), {find->table, find->wanted, find->result});
  } else {
    const auto& repeat = std::get<codegen::Repeat>(step.work);
    for (const Step& inner : repeat.steps) append_buffers(inner, buffers);
    for (const auto& [state, next] : repeat.swaps) buffers.insert(buffers.end(), {state, next});
  }
}

std::vector<const codegen::Launch*> launches_of(const std::vector<Step>& steps) {
  std::vector<const codegen::Launch*> launches;
  for (const Step& step : steps) {
    if (const auto* launch = std::get_if<codegen::Launch>(&step.work)) launches.push_back(launch);
    if (const auto* repeat = std::get_if<codegen::Repeat>(&step.work)) {
      for (const codegen::Launch* launch : launches_of(repeat->steps)) launches.push_back(launch);
    }
  }
  return launches;
}

}  // namespace

std::vector<const kir::Kernel*> kernels_of(const std::vector<Step>& steps) {
  std::vector<const kir::Kernel*> kernels;
  for (const codegen::Launch* launch : launches_of(steps)) kernels.push_back(launch->kernel.get());
  return kernels;
}

int64_t bytes_of(const codegen::PlanBuffer& buffer) { return buffer.count * kir::byte_size(buffer.item); }

struct Executable::Run {
  std::span<const DeviceValue> inputs;
  std::vector<BufferPtr> buffers;
  std::vector<Buffer*> launch_buffers;
  std::vector<int64_t> launch_scalars;

  BufferPtr& operator[](BufferId buffer) { return buffers[static_cast<size_t>(buffer)]; }
  void* address(BufferId buffer) { return Accelerator::host_address(*(*this)[buffer]); }
};

Executable::Executable(Accelerator& device, codegen::PlannedGraph planned)
    : device_(device),
      planned_(std::move(planned)),
      kernels_(device.load(kernels_of(planned_.plan.steps))),
      lifetimes_(planned_.plan.steps.size()) {
  std::vector<std::optional<size_t>> last_step(planned_.plan.buffers.size());
  std::vector<BufferId> used;
  for (size_t step = 0; step < lifetimes_.size(); ++step) {
    used.clear();
    append_buffers(planned_.plan.steps[step], used);
    for (const BufferId buffer : used) {
      if (!std::exchange(last_step[static_cast<size_t>(buffer)], step))
        lifetimes_[step].begin.push_back(buffer);
    }
  }
  for (const std::optional<BufferId> result : planned_.results) {
    if (result) last_step[static_cast<size_t>(*result)].reset();
  }
  for (size_t buffer = 0; buffer < last_step.size(); ++buffer) {
    if (last_step[buffer]) lifetimes_[*last_step[buffer]].end.push_back(static_cast<BufferId>(buffer));
  }
}

std::optional<int> Executable::exceeded_group_limit() const {
  std::optional<int> least;
  auto kernel = kernels_.begin();
  for (const codegen::Launch* launch : launches_of(planned_.plan.steps)) {
    const int limit = Accelerator::group_limit(**kernel++);
    const auto [x, y, z] = launch->grid.group_size;
    if (limit > 0 && x * y * z > limit) least = std::min(limit, least.value_or(INT_MAX));
  }
  return least;
}

bool Executable::run_repeat(Run& run, const codegen::Repeat& repeat, size_t& next_kernel) {
  const size_t first_kernel = next_kernel;
  for (int64_t done = 1; done <= repeat.times; ++done) {
    next_kernel = first_kernel;
    for (const Step& step : repeat.steps) {
      if (!run_step(run, step, next_kernel)) return false;
    }
    for (const auto& [state, next] : repeat.swaps) std::swap(run[state], run[next]);
    if (done % steps_between_waits == 0 && device_.finish()) return false;
  }
  return true;
}

bool Executable::run_step(Run& run, const Step& step, size_t& next_kernel) {
  const codegen::Plan& plan = planned_.plan;
  if (const auto* launch = std::get_if<codegen::Launch>(&step.work)) {
    run.launch_buffers.clear();
    run.launch_scalars.clear();
    for (const BufferId buffer : launch->buffers) run.launch_buffers.push_back(run[buffer].get());
    for (const codegen::ScalarArgument& scalar : launch->scalars)
      run.launch_scalars.push_back(scalar.input ? run.inputs[*scalar.input].bits : scalar.bits);
    device_.launch(*kernels_[next_kernel++], launch->grid, run.launch_buffers, run.launch_scalars);
    return true;
  }
  if (const auto* repeat = std::get_if<codegen::Repeat>(&step.work))
    return run_repeat(run, *repeat, next_kernel);

  // A routine must not read what a kernel that failed has left unwritten.
  if (device_.finish()) return false;
  ++device_.counters().launches;
  if (const auto* grade = std::get_if<codegen::Grade>(&step.work)) {
    run_grade(device_, *grade, plan[grade->keys].item, run.address(grade->keys), run.address(grade->result));
  } else {
    const auto& find = std::get<codegen::Find>(step.work);
    run_find(device_, find, plan[find.table].item, run.address(find.table), run.address(find.wanted),
             static_cast<int64_t*>(run.address(find.result)));
  }
  return true;
}

std::optional<std::vector<BufferPtr>> Executable::run(std::span<const DeviceValue> inputs) {
  const codegen::Plan& plan = planned_.plan;
  Run run{inputs, std::vector<BufferPtr>(plan.buffers.size())};
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (planned_.inputs[i]) run[*planned_.inputs[i]] = inputs[i].buffer;
  }
  size_t next_kernel = 0;
  try {
    for (size_t step = 0; step < plan.steps.size(); ++step) {
      for (const BufferId buffer : lifetimes_[step].begin) {
        if (!run[buffer]) run[buffer] = device_.allocate(bytes_of(plan[buffer]));
      }
      if (!run_step(run, plan.steps[step], next_kernel)) return std::nullopt;
      for (const BufferId buffer : lifetimes_[step].end) run[buffer].reset();
    }
  } catch (...) {
    // The next run must not inherit this one's suspect bit.
    device_.finish();
    throw;
  }
  if (!plan.steps.empty() && device_.finish()) return std::nullopt;
  std::vector<BufferPtr> results;
  for (const std::optional<BufferId> result : planned_.results)
    results.push_back(result ? run[*result] : nullptr);
  return results;
}

}  // namespace xetal::runtime
