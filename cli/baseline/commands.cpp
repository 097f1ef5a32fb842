#include "cli/commands.h"

#include <fmt/core.h>

#include "cli/baseline/paths.h"
#include "cli/baseline/record.h"
#include "cli/redirect.h"
#include "cli/text.h"
#include "cli/workspace.h"
#include "runtime/files/file.h"

namespace xetal::cli {
namespace {

constexpr uint64_t baseline_seed = 1;

struct Observation {
  Record record;
  std::string error_message;
};

/// Runs a program with a fixed seed, no input but `--events`, and no files written. Gives nothing for a
/// library.
std::optional<Observation> observe(const std::string& program, Options options) {
  options.file = program;
  options.seed = baseline_seed;
  const Source source = read_source(program);

  Observation seen;
  World world;
  world.writes_files = false;
  world.script_input("");
  const Redirect capture(world, Stream::output, &seen.record.output);
  const Redirect no_errors(world, Stream::errors);
  Workspace workspace(options, world);
  runtime::Engine engine(options.engine);

  Checked checked;
  const std::optional<Diagnostic> error = attempt([&] {
    checked = workspace.check(source);
    if (!checked.is_library) workspace.make_machine(engine.begin_run(world))->run(checked.program);
  });
  world.flush();
  if (checked.is_library) return std::nullopt;
  if (error) {
    seen.record.error = error->code;
    seen.error_message = error->message;
  }
  return seen;
}

/// What is wrong, if the run does not match its baseline.
std::optional<std::string> compare(const std::string& program, const Observation& seen) {
  const std::string path = baseline_path(program);
  if (!file_exists(path)) return fmt::format("no baseline at {}; `xetal baseline record` makes one", path);
  Record expected;
  if (const auto error = attempt([&] { expected = parse_record(runtime::read_file(path), path); })) {
    return error->message;
  }
  std::optional<std::string> difference = first_difference(expected, seen.record);
  if (difference && !seen.record.error.empty() && seen.record.error != expected.error) {
    *difference += fmt::format(" ({})", seen.error_message);
  }
  return difference;
}

[[noreturn]] void no_programs() { fail("no-programs", "the paths given hold no program"); }

}  // namespace

Status record_baselines(const Options& options, World& world) {
  Options on_evaluator = options;
  on_evaluator.engine = {.device = "eval"};
  size_t recorded = 0;
  for (const std::string& program : find_programs(options.paths)) {
    const std::optional<Observation> seen = observe(program, on_evaluator);
    if (!seen) continue;
    const std::string& error = seen->record.error;
    // These say nothing about the program.
    if (error == "out-of-memory" || error == "internal") fail(error, program + ": " + seen->error_message);

    const std::string path = baseline_path(program);
    create_folders_above(path);
    runtime::replace_file(path, {format_record(seen->record)});
    world.write(
        fmt::format("recorded {}{}\n", path, error.empty() ? "" : ", which ends in error[" + error + ']'));
    ++recorded;
  }
  if (recorded == 0) no_programs();
  return Status::success;
}

Status check_baselines(const Options& options, World& world) {
  size_t checked = 0;
  size_t failed = 0;
  for (const std::string& program : find_programs(options.paths)) {
    const std::optional<Observation> seen = observe(program, options);
    if (!seen) continue;
    const std::optional<std::string> problem = compare(program, *seen);
    world.write(problem ? fmt::format("FAIL {}: {}\n", program, *problem)
                        : fmt::format("ok   {}\n", program));
    world.flush();
    ++checked;
    failed += problem ? 1 : 0;
  }
  if (checked == 0) no_programs();
  if (failed > 0) {
    fail("baseline-mismatch", fmt::format("{} of {} failed the check on {}", failed,
                                          counted(checked, "program"), options.engine.device));
  }
  world.write(fmt::format("{} checked on {}\n", counted(checked, "program"), options.engine.device));
  return Status::success;
}

}  // namespace xetal::cli
