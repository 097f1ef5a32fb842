#pragma once

#include <cstdint>
#include <string>

namespace xetal::codegen {

/// Where a device's Floats of one width depart from IEEE 754, whatever its driver claims.
struct FloatFlaws {
  bool flushes_subnormals = false;
  bool inexact_divide = false;
  bool inexact_root = false;
  bool unfused_fma = false;
  bool contracts = false;  ///< a * b + c rounds once, although the code forbids it.
  friend bool operator==(const FloatFlaws&, const FloatFlaws&) = default;
};

struct FlawName {
  bool FloatFlaws::* flaw;
  const char* words;
};
inline constexpr FlawName flaw_names[] = {{&FloatFlaws::flushes_subnormals, "flushed subnormals"},
                                          {&FloatFlaws::inexact_divide, "an inexact divide"},
                                          {&FloatFlaws::inexact_root, "an inexact root"},
                                          {&FloatFlaws::unfused_fma, "an unfused fma"},
                                          {&FloatFlaws::contracts, "contracted products"}};

/// What the generators need to know of a device. Plain data, so that kernels can be planned with none
/// present.
struct DeviceDescription {
  std::string name;   ///< As `--device` takes it: `cpu`, `opencl:0`.
  std::string model;  ///< For people.
  /// What its code is compiled for, where a target has several architectures: `sm_90`.
  std::string arch;
  bool uses_nvrtc = false;  ///< An NVIDIA card's kernels go by way of CUDA C++ rather than LLVM.
  /// Runs each group as one thread's task, with explicit vectors. Otherwise it runs groups of work-items.
  bool is_cpu = false;
  bool has_f64 = true;
  bool has_fma = true;

  int threads = 1;       ///< CPU threads, or compute units.
  int vector_bytes = 0;  ///< Of the CPU's widest register.
  int vector_registers = 0;
  int64_t cache_bytes = 0;  ///< Of the last level.

  int max_group_size = 1;
  int warp_size = 0;  ///< Work-items that can `shuffle`, in order of their place in a group; 0 if none can.
  /// What the loops of a work-item may take in one launch, all together; 0 if there is no bound.
  int64_t max_loop_turns = 0;
  int64_t shared_bytes = 0;
  int64_t max_buffer_bytes = 0;
  int max_buffers = 0;          ///< Of one kernel, the suspect bit's not counted.
  int max_parameter_bytes = 0;  ///< Eight for each buffer and scalar.
  /// If it is known before compiling that kernels get less than `max_group_size`; otherwise 0.
  int max_kernel_group_size = 0;

  /// Whether the language that reaches the device has functions, of scalars alone, that call no others.
  bool has_functions = false;

  FloatFlaws f64_flaws;
  FloatFlaws f32_flaws;
};

}  // namespace xetal::codegen
