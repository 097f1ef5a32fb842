#pragma once

#include <array>
#include <optional>
#include <string_view>
#include <vector>

#include "codegen/targets/description.h"

namespace xetal::codegen {

enum class Math : uint8_t { exact, fast };

/// How a device holds a Float. `soft64` is the 64-bit format, worked on by integer arithmetic.
enum class Floats : uint8_t { f64, f32, soft64 };
inline constexpr std::array<std::string_view, 3> floats_names = {"f64", "f32", "soft64"};

/// The ways to a floored quotient and remainder; see arithmetic/division.cpp.
enum class DivisionMethod : uint8_t { mask, compare, magic, reciprocal, narrow, remainder, divide };
inline constexpr std::array<std::string_view, 7> division_names = {
    "mask", "compare", "magic", "reciprocal", "narrow", "remainder", "divide"};

/// The roads to an NVIDIA card.
enum class CudaCompiler : uint8_t { llvm, nvrtc };
inline constexpr std::array<std::string_view, 2> cuda_compiler_names = {"llvm", "nvrtc"};

/// What the user has fixed. A size of 0 is left to the schedule.
struct Overrides {
  std::optional<Floats> floats;
  std::optional<DivisionMethod> division;
  int work_group = 0;
  int tile = 0;
  int loop_turns = 0;
  CudaCompiler cuda_compiler = CudaCompiler::llvm;
};

/// How work is laid onto one device.
struct Schedule {
  DeviceDescription device;
  Math math = Math::exact;
  int lanes = 1;       ///< 64-bit items in one vector.
  int group_size = 1;  ///< Work-items in a group: a power of two, unless it is overridden.
  int tile = 1;        ///< The edge of a product's tile in shared memory.
  /// Cheaper checks that may raise a false alarm, after which the work is planned again without them.
  bool conservative_checks = true;
  Floats floats = Floats::f64;
  Overrides overrides;
};

/// Raises `bad-schedule` for an override that the device cannot follow.
Schedule choose_schedule(const DeviceDescription& device, Math math, const Overrides& overrides = {});

/// The lower of a device's `max_loop_turns` and the user's, where 0 is no bound. The CPU has none.
int64_t loop_turn_bound(const DeviceDescription& device, int asked);

/// Makes the sizes that are not overridden fit a compiled kernel's limit. False if that changes nothing.
bool shrink_groups(Schedule& schedule, int limit);

/// The flaws of 64-bit Floats that kernels must work round, op by op.
FloatFlaws flaws_to_avoid(const Schedule& schedule);

/// Each choice with its reason, as a line of text.
std::vector<std::string> explain_schedule(const Schedule& schedule);

/// The work-items of one launch. Dimension 0 varies fastest.
struct Grid {
  std::array<int64_t, 3> groups = {1, 1, 1};
  std::array<int, 3> group_size = {1, 1, 1};
};

}  // namespace xetal::codegen
