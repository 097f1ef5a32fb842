#pragma once

#include <cstdint>
#include <string>

namespace xetal::codegen {

/// What the generators need to know of a device. Plain data, so that kernels can be planned with none
/// present.
struct DeviceDescription {
  std::string name;   ///< As `--device` takes it: `cpu`, `opencl:0`.
  std::string model;  ///< For people.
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
  int64_t shared_bytes = 0;
  int64_t max_buffer_bytes = 0;
  int max_buffers = 0;          ///< Of one kernel, the suspect bit's not counted.
  int max_parameter_bytes = 0;  ///< Eight for each buffer and scalar.
};

}  // namespace xetal::codegen
