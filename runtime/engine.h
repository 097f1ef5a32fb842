#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "codegen/targets/schedule.h"
#include "lang/machine/domain.h"

namespace xetal {
class SourceMap;
class World;
}  // namespace xetal

namespace xetal::runtime {

struct EngineOptions {
  std::string device = "auto";  ///< `auto`, `eval`, or a name that Accelerator takes.
  codegen::Math math = codegen::Math::exact;
  int threads = 0;
  std::string arch;  ///< A known device to plan for, or whose limits to hold `device` to.
  codegen::Overrides overrides;
};

/// All but `compiled` and `compile_seconds` count from the last `begin_run`.
struct Statistics {
  int64_t launches = 0;
  int64_t compiled = 0;
  int64_t host_items = 0;
  int64_t staged = 0;   ///< Lambdas that became regions.
  int64_t replays = 0;  ///< Times that a suspect bit sent work back to the reference primitives.
  int64_t allocations = 0;
  int64_t waits = 0;
  int64_t bytes_uploaded = 0;
  int64_t bytes_downloaded = 0;
  double compile_seconds = 0;
  double kernel_seconds = 0;  ///< 0 if the device keeps no time.
};

/// The compiler as a program that runs X_eTaL sees it. Keeps kernels, plans and pooled memory between runs.
class Engine {
 public:
  /// Raises `no-device`.
  explicit Engine(const EngineOptions& options);
  /// An engine that plans kernels as if for the device, keeps them for `explain` and `emit`, and leaves the
  /// work itself to the host.
  Engine(const EngineOptions& options, const codegen::DeviceDescription& device);
  ~Engine();

  /// The domain for one run's Machine, which lasts until the next call. Null on `eval`.
  ArrayDomain* begin_run(World& world);

  [[nodiscard]] std::string device_name() const;
  /// The evaluator's is the default one.
  [[nodiscard]] const codegen::Schedule& schedule() const;
  /// A line to tell the user that Floats are narrower than the language's, if they did not ask for that.
  [[nodiscard]] std::optional<std::string> notice() const;
  [[nodiscard]] Statistics statistics() const;

  /// The plans so far, in words.
  [[nodiscard]] std::string explain(const SourceMap& sources) const;
  /// The kernels so far as one module. `target` is `xir`, or one in the table of targets.
  [[nodiscard]] std::string emit(std::string_view target) const;
  /// The same as the driver of a device compiles it.
  [[nodiscard]] std::string emit_binary(const EngineOptions& device) const;
  /// Told each piece of the program's output, the engine can emit XIR that is a whole program.
  void note_output(std::string_view text);
  /// Runs such XIR, as one run. Not on `eval`.
  void run_module(std::string_view text, World& world);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace xetal::runtime
