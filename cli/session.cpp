#include "cli/session.h"

#include "lang/diagnostics/source_map.h"

namespace xetal::cli {

Session::Session(const Options& options, World& world)
    : workspace_(options, world),
      engine_(options.engine),
      machine_(workspace_.make_machine(engine_.begin_run(world), /*is_session=*/true)),
      stats_file_(options.stats_file) {}

uint32_t Session::next_file() { return workspace_.frontend().sources().file_count() + 1; }

void Session::run(const Checked& entry) {
  const uint64_t random_state = workspace_.world().random_state;
  try {
    times_.measure([&] { machine_->run(entry.program); });
  } catch (...) {
    workspace_.frontend().rollback();
    workspace_.world().random_state = random_state;
    throw;
  }
  workspace_.frontend().commit();
}

std::optional<Diagnostic> Session::enter(Source entry) {
  return attempt([&] { run(check(std::move(entry))); });
}

}  // namespace xetal::cli
