#include "codegen/targets/target.h"

#include <array>

#include "codegen/c_like/printer.h"
#include "codegen/llvm/native_compiler.h"
#include "codegen/spirv/tools.h"
#include "codegen/targets/host.h"
#include "ir/kir/text.h"
#include "lang/diagnostics/diagnostic.h"

namespace xetal::codegen {
namespace {

using Kernels = std::span<const kir::Kernel* const>;

DeviceDescription this_cpu() { return describe_host(); }

/// What OpenCL 1.2 promises, with the group size that every desktop GPU has.
DeviceDescription portable_opencl() {
  return {.name = "opencl",
          .model = "any OpenCL 1.2 device with 64-bit Floats",
          .threads = 16,
          .cache_bytes = 1 << 20,
          .max_group_size = 256,
          .shared_bytes = 32 << 10,
          .max_buffer_bytes = int64_t{1} << 31,
          .max_buffers = 127,
          .max_parameter_bytes = 1016};
}

/// What every desktop driver of Vulkan offers.
DeviceDescription portable_vulkan() {
  return {.name = "spirv",
          .model = "any Vulkan 1.2 device with 64-bit Ints and Floats",
          .has_fma = false,
          .max_group_size = 256,
          .shared_bytes = 32 << 10,
          .max_buffer_bytes = 128 << 20,
          .max_buffers = 28,
          .max_parameter_bytes = 4096};
}

std::string emit_kir(Kernels kernels) {
  std::string text;
  for (const kir::Kernel* kernel : kernels) text += (text.empty() ? "" : "\n") + kir::print(*kernel);
  return text;
}

std::string emit_opencl(Kernels kernels) { return c_like::print_module(kernels, c_like::opencl_c); }

template <spirv::Flavour flavour>
std::string emit_spirv(Kernels kernels) {
  return spirv::write_module(kernels, flavour);
}

template <NativeForm form>
std::string emit_native(Kernels kernels) {
  return NativeCompiler(host_cpu()).compile(kernels, "kernel", form);
}

constexpr std::array<Target, 6> table = {{
    {"kir", "kernel IR, as planned for this CPU", this_cpu, emit_kir},
    {"opencl", "OpenCL C 1.2", portable_opencl, emit_opencl},
    {"spirv", "SPIR-V 1.3, as Vulkan compute shaders", portable_vulkan, emit_spirv<spirv::Flavour::vulkan>,
     spirv::disassemble},
    {"spirv-opencl", "SPIR-V 1.0, as OpenCL kernels", portable_opencl, emit_spirv<spirv::Flavour::opencl>,
     spirv::disassemble},
    {"llvm", "LLVM IR for this CPU", this_cpu, emit_native<NativeForm::llvm_ir>},
    {"asm", "assembly for this CPU", this_cpu, emit_native<NativeForm::assembly>},
}};

}  // namespace

std::span<const Target> targets() { return table; }

const Target& find_target(std::string_view name) {
  std::string known;
  for (const Target& target : table) {
    if (target.name == name) return target;
    known += (known.empty() ? "" : ", ") + std::string(target.name);
  }
  fail("unknown-target",
       "there is no target `" + std::string(name) + "`; kernels can be written as " + known);
}

}  // namespace xetal::codegen
