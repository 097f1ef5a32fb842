#pragma once

#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "codegen/targets/schedule.h"
#include "ir/kir/kir.h"
#include "lang/diagnostics/span.h"

namespace xetal::codegen {

/// Indexes Plan::buffers.
enum class BufferId : uint32_t {};

struct PlanBuffer {
  kir::Scalar item;
  int64_t count;
};

/// A kernel's scalar argument: these bits, or those of the graph's scalar input of that number.
struct ScalarArgument {
  int64_t bits = 0;
  std::optional<uint32_t> input;
};

struct Launch {
  std::shared_ptr<const kir::Kernel> kernel;
  Grid grid;
  std::vector<BufferId> buffers;
  std::vector<ScalarArgument> scalars;
  std::vector<std::string> choices;  ///< For `explain`.
};

/// Writes the positions, from 1, that sort the cells of `keys` stably. A NaN sorts last, and -0.0 ties with
/// 0.0.
struct Grade {
  BufferId keys;
  BufferId result;
  int64_t cells;
  int64_t cell_size;
  std::optional<int64_t> prefix;  ///< No more positions than this are read.
  bool gives_items = false;       ///< CPU only: writes the sorted items of a vector instead.
};

/// Writes for each cell of `wanted` the position, from 1, of the first equal cell of `table`, or one more
/// than `table_cells`. A NaN equals a NaN. The two may be one buffer.
struct Find {
  BufferId table;
  BufferId wanted;
  BufferId result;
  int64_t table_cells;
  int64_t wanted_cells;
  int64_t cell_size;
};

struct Step;

/// Runs its steps many times, and after each run exchanges the memory of some pairs of buffers.
struct Repeat {
  int64_t times = 0;
  std::vector<Step> steps;
  std::vector<std::pair<BufferId, BufferId>> swaps;
};

struct Step {
  /// Grade and Find are precompiled routines of the CPU.
  std::variant<Launch, Grade, Find, Repeat> work;
  std::string purpose;  ///< For `explain`.
  std::vector<Span> sources;
};

/// Steps to run in order, on buffers that last from their first use to their last.
struct Plan {
  std::vector<PlanBuffer> buffers;
  std::vector<Step> steps;
  bool assumes = false;  ///< It checks an assumption about the data, which is no error if it fails.

  BufferId add_buffer(kir::Scalar item, int64_t count) {
    buffers.push_back({item, count});
    return static_cast<BufferId>(buffers.size() - 1);
  }
  const PlanBuffer& operator[](BufferId buffer) const { return buffers[static_cast<size_t>(buffer)]; }
};

}  // namespace xetal::codegen
