#pragma once

#include <memory>
#include <optional>

#include "ir/lower/stager.h"
#include "runtime/plans/plan_cache.h"
#include "runtime/plans/record.h"
#include "runtime/tracer/tiers.h"

namespace xetal::runtime {

/// What outlasts one run of a program.
struct Compiler {
  codegen::Schedule schedule;
  lower::StagingRules staging;

  /// With a device there are plans; without one, a record of the plans that there would be.
  std::unique_ptr<Accelerator> device;
  std::optional<PlanCache> plans;
  std::optional<Record> record;
  /// Only on `auto`.
  std::optional<Tiers> tiers;
};

struct RunCounters {
  int64_t host_items = 0;
  int64_t staged = 0;
  int64_t replays = 0;
};

}  // namespace xetal::runtime
