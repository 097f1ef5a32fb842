#include "cli/commands.h"

#include <fmt/core.h>

#include "cli/baseline/paths.h"
#include "cli/baseline/record.h"
#include "cli/baseline/tolerance.h"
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
  std::vector<std::string> printed;  ///< The output again, a value at a time.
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
  const Redirect capture(world, Stream::output, [&](std::string_view text) {
    seen.record.output += text;
    seen.printed.emplace_back(text);
  });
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

/// Raises `unreadable` or `bad-baseline`.
Record read_baseline(const std::string& program) {
  const std::string path = baseline_path(program);
  if (!file_exists(path))
    fail("unreadable", fmt::format("no baseline at {}; `xetal baseline record` makes one", path));
  return parse_record(runtime::read_file(path), path);
}

/// How far a Float may be off, as a share of the largest magnitude that is printed with it.
double tolerance_of(const codegen::Schedule& schedule) {
  if (schedule.floats == codegen::Floats::f32) return 1e-4;
  return schedule.math == codegen::Math::fast ? 1e-9 : 0;
}

struct Verdict {
  std::optional<std::string> problem;
  double worst_error = 0;
};

Verdict compare(const Record& expected, Observation seen, double tolerance) {
  Verdict verdict;
  if (tolerance > 0) {
    const Closeness closeness = measure_closeness(expected.output, seen.printed);
    if (closeness.worst_error > tolerance) {
      return {fmt::format("{}, an error of {:.2g} where {} is allowed", closeness.place,
                          closeness.worst_error, tolerance)};
    }
    if (!closeness.is_alike && !closeness.place.empty()) return {closeness.place};
    if (!closeness.is_alike && seen.record.error == expected.error) return {"the output stops short"};
    verdict.worst_error = closeness.worst_error;
    seen.record.output = expected.output;
  }
  verdict.problem = first_difference(expected, seen.record);
  if (verdict.problem && !seen.record.error.empty() && seen.record.error != expected.error)
    *verdict.problem += fmt::format(" ({})", seen.error_message);
  return verdict;
}

/// The schedule that each program will run under, after any notice of it.
codegen::Schedule announce_schedule(const Options& options, World& world) {
  const runtime::Engine engine(options.engine);
  if (const std::optional<std::string> notice = engine.notice()) world.notice_once(*notice);
  return engine.schedule();
}

[[noreturn]] void no_programs() { fail("no-programs", "the paths given hold no program"); }

}  // namespace

Status record_baselines(const Options& options, World& world) {
  Options on_evaluator = options;
  on_evaluator.engine = {.device = "eval"};
  size_t recorded = 0;
  for (const std::string& program : find_programs(options.paths)) {
    std::optional<Observation> seen = observe(program, on_evaluator);
    if (!seen) continue;
    const std::string& error = seen->record.error;
    // These say nothing about the program.
    if (error == "out-of-memory" || error == "internal") fail(error, program + ": " + seen->error_message);

    attempt([&] { seen->record.not_in_f32 = read_baseline(program).not_in_f32; });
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
  const codegen::Schedule schedule = announce_schedule(options, world);
  const double tolerance = tolerance_of(schedule);
  size_t checked = 0;
  size_t failed = 0;
  size_t skipped = 0;
  double worst_error = 0;
  for (const std::string& program : find_programs(options.paths)) {
    Record expected;
    const std::optional<Diagnostic> unreadable = attempt([&] { expected = read_baseline(program); });
    if (schedule.floats == codegen::Floats::f32 && !expected.not_in_f32.empty()) {
      world.write(fmt::format("skip {}: {}\n", program, expected.not_in_f32));
      ++skipped;
      continue;
    }
    std::optional<Observation> seen = observe(program, options);
    if (!seen) continue;
    const auto [problem, error] =
        unreadable ? Verdict{unreadable->message} : compare(expected, std::move(*seen), tolerance);
    world.write(problem     ? fmt::format("FAIL {}: {}\n", program, *problem)
                : error > 0 ? fmt::format("ok   {}: worst error {:.2g}\n", program, error)
                            : fmt::format("ok   {}\n", program));
    world.flush();
    ++checked;
    failed += problem ? 1 : 0;
    worst_error = std::max(worst_error, error);
  }
  if (checked + skipped == 0) no_programs();
  if (failed > 0) {
    fail("baseline-mismatch", fmt::format("{} of {} failed the check on {}", failed,
                                          counted(checked, "program"), options.engine.device));
  }
  world.write(fmt::format("{} checked on {}", counted(checked, "program"), options.engine.device));
  if (skipped > 0) world.write(fmt::format(", {} skipped", skipped));
  if (tolerance > 0)
    world.write(fmt::format("; worst error {:.2g}, where {} is allowed", worst_error, tolerance));
  world.write("\n");
  return Status::success;
}

}  // namespace xetal::cli
