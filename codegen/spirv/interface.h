#pragma once

#include <memory>

#include "codegen/spirv/module.h"

namespace xetal::codegen::spirv {

/// How one kernel meets its launch, which is where the flavours differ. Making one begins the kernel's
/// function. Indices and positions are of 64 bits.
class Interface {
 public:
  virtual ~Interface() = default;

  virtual Id parameter(size_t number) = 0;
  /// `op` is group_id, local_id or group_size.
  virtual Id position(kir::Op op, uint32_t dimension) = 0;
  /// A pointer to an item of a memory other than a table.
  virtual Id address(size_t memory, Id index) = 0;
  virtual Id table_item(size_t memory, Id index) = 0;
  /// A pointer to the 32-bit integer that holds the suspect bit.
  virtual Id suspect() = 0;
  virtual void barrier() = 0;
  /// The same Float, with its value hidden from the driver's optimiser if that cannot be trusted.
  virtual Id hidden(Id real, kir::Scalar /*type*/) { return real; }
  /// Ends the function, and declares it as an entry point.
  virtual void finish() = 0;
};

std::unique_ptr<Interface> begin_shader(Module& module, const kir::Kernel& kernel, std::string name,
                                        const FloatControls& controls);
std::unique_ptr<Interface> begin_opencl_kernel(Module& module, const kir::Kernel& kernel, std::string name);

}  // namespace xetal::codegen::spirv
