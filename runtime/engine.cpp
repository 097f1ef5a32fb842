#include "runtime/engine.h"

#include <fmt/core.h>

#include "lang/diagnostics/diagnostic.h"
#include "lang/primitives/world.h"
#include "runtime/devices/device.h"
#include "runtime/devices/registry.h"
#include "runtime/devices/self_test.h"
#include "runtime/tracer/tracer.h"

namespace xetal::runtime {
namespace {

lower::StagingRules staging_rules_for(const codegen::DeviceDescription& device) {
  const int max_captures = codegen::max_kernel_arguments(device) - 2;
  if (device.is_cpu)
    return {{.allows_calls = true, .max_scratch_items = 1 << 20, .max_captures = max_captures}, 2e6, 16};
  return {{.allows_calls = false, .max_scratch_items = 1024, .max_captures = max_captures}, 2e5, 256};
}

}  // namespace

struct Engine::State {
  void use(const EngineOptions& options, const codegen::DeviceDescription& device) {
    compiler.schedule = codegen::choose_schedule(device, options.math, options.overrides);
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
  compiler.device = std::make_unique<Accelerator>(is_auto ? "cpu" : options.device, options.threads,
                                                  options.arch, options.overrides);
  state_->use(options, examine(*compiler.device));
  compiler.plans.emplace(*compiler.device, compiler.schedule);
  // The lower tiers have only the host's Floats.
  if (is_auto && compiler.schedule.floats == codegen::Floats::f64) compiler.tiers.emplace();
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
  if (const std::optional<std::string> line = notice()) world.notice_once(*line);
  return &state_->tracer.emplace(compiler, world);
}

std::string Engine::device_name() const { return state_->name; }

const codegen::Schedule& Engine::schedule() const { return state_->compiler.schedule; }

std::optional<std::string> Engine::notice() const {
  if (schedule().floats != codegen::Floats::f32 || schedule().overrides.floats) return std::nullopt;
  return fmt::format(
      "note: {} has no 64-bit Floats, so its kernels compute in f32; `--float soft64` is exact",
      state_->name);
}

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
          .compile_seconds = now.compile_seconds,
          .kernel_seconds = now.kernel_seconds - before.kernel_seconds};
}

std::string Engine::explain(const SourceMap& sources) const {
  return state_->compiler.record->explain(sources);
}

std::string Engine::emit(std::string_view target) const { return state_->compiler.record->emit(target); }

std::string Engine::emit_binary(const EngineOptions& device) const {
  const std::span<const kir::Kernel* const> kernels = state_->compiler.record->kernels();
  if (kernels.empty()) fail("no-kernels", "the program has no kernels to compile");
  std::string binary =
      open_device(device.device, device.threads, device.arch)->compile("module", kernels)->binary();
  if (binary.empty()) fail("device", fmt::format("the driver of {} gives no binary", state_->name));
  return binary;
}

void Engine::note_output(std::string_view text) { state_->compiler.record->add_output(text); }

void Engine::run_module(std::string_view text, World& world) {
  begin_run(world);
  runtime::run_module(text, state_->compiler, world);
}

}  // namespace xetal::runtime
