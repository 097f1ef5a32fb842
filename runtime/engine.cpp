#include "runtime/engine.h"

#include <fmt/core.h>

#include "lang/diagnostics/diagnostic.h"
#include "runtime/tracer/tracer.h"

namespace xetal::runtime {
namespace {

codegen::Schedule schedule_for(const EngineOptions& options, const codegen::DeviceDescription& device) {
  codegen::Schedule schedule = codegen::choose_schedule(device, options.math);
  if (device.is_cpu) return schedule;
  if (options.work_group > device.max_group_size ||
      int64_t{options.tile} * options.tile > device.max_group_size) {
    fail("bad-schedule",
         fmt::format("{} allows at most {} work-items in a group, and a tile has one for each of its items",
                     device.name, device.max_group_size));
  }
  if (options.work_group > 0) schedule.group_size = options.work_group;
  while (schedule.tile * schedule.tile > schedule.group_size) schedule.tile /= 2;
  if (options.tile > 0) schedule.tile = options.tile;
  return schedule;
}

lower::StagingRules staging_rules_for(const codegen::DeviceDescription& device) {
  const int max_captures = codegen::max_kernel_arguments(device) - 2;
  if (device.is_cpu)
    return {{.allows_calls = true, .max_scratch_items = 1 << 20, .max_captures = max_captures}, 2e6, 16};
  return {{.allows_calls = false, .max_scratch_items = 1024, .max_captures = max_captures}, 2e5, 256};
}

}  // namespace

struct Engine::State {
  void use(const EngineOptions& options, const codegen::DeviceDescription& device) {
    compiler.schedule = schedule_for(options, device);
    compiler.staging = staging_rules_for(device);
  }

  std::string name;
  Compiler compiler;
  std::optional<Tracer> tracer;
  DeviceCounters before_run;
};

Engine::Engine(const EngineOptions& options) : state_(std::make_unique<State>()) {
  state_->name = options.device;
  if (options.device == "eval") return;
  Compiler& compiler = state_->compiler;
  const bool is_auto = options.device == "auto";
  compiler.device = std::make_unique<Accelerator>(is_auto ? "cpu" : options.device, options.threads);
  state_->use(options, compiler.device->description());
  compiler.plans.emplace(*compiler.device, compiler.schedule);
  if (is_auto) compiler.tiers.emplace();
  if (!is_auto) state_->name = compiler.device->description().name;
}

Engine::Engine(const EngineOptions& options, const codegen::DeviceDescription& device)
    : state_(std::make_unique<State>()) {
  state_->name = device.name;
  state_->use(options, device);
  state_->compiler.record.emplace(state_->compiler.schedule);
}

Engine::~Engine() = default;

ArrayDomain* Engine::begin_run(World& world) {
  Compiler& compiler = state_->compiler;
  if (!compiler.device && !compiler.record) return nullptr;
  if (compiler.device) state_->before_run = compiler.device->counters();
  return &state_->tracer.emplace(compiler, world);
}

std::string Engine::device_name() const { return state_->name; }

Statistics Engine::statistics() const {
  if (!state_->tracer || !state_->compiler.device) return {};
  const RunCounters& run = state_->tracer->counters();
  const DeviceCounters& now = state_->compiler.device->counters();
  const DeviceCounters& before = state_->before_run;
  return {.launches = now.launches - before.launches,
          .compiled = now.compiled,
          .host_items = run.host_items,
          .staged = run.staged,
          .replays = run.replays,
          .allocations = now.allocations - before.allocations,
          .waits = now.waits - before.waits,
          .bytes_uploaded = now.bytes_uploaded - before.bytes_uploaded,
          .bytes_downloaded = now.bytes_downloaded - before.bytes_downloaded,
          .compile_seconds = now.compile_seconds};
}

std::string Engine::explain(const SourceMap& sources) const {
  return state_->compiler.record->explain(sources);
}

std::string Engine::emit(std::string_view target) const { return state_->compiler.record->emit(target); }

}  // namespace xetal::runtime
