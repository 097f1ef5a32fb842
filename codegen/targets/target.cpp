#include "codegen/targets/target.h"

#include <algorithm>

#include "codegen/c_like/printer.h"
#include "codegen/llvm/native_compiler.h"
#include "codegen/spirv/tools.h"
#include "codegen/targets/host.h"
#include "codegen/targets/known_devices.h"
#include "codegen/targets/nvidia.h"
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

std::string emit_kir(Kernels kernels, const DeviceDescription& /*device*/) {
  std::string text;
  for (const kir::Kernel* kernel : kernels) text += (text.empty() ? "" : "\n") + kir::print(*kernel);
  return text;
}

std::string emit_opencl(Kernels kernels, const DeviceDescription& /*device*/) {
  return c_like::print_module(kernels, c_like::opencl_c);
}

template <spirv::Flavour flavour>
std::string emit_spirv(Kernels kernels, const DeviceDescription& /*device*/) {
  return spirv::write_module(kernels, flavour);
}

template <NativeForm form>
std::string emit_native(Kernels kernels, const DeviceDescription& /*device*/) {
  return NativeCompiler(host_cpu()).compile(kernels, "kernel", form);
}

std::vector<ArchFamily::Row> list_nvidia_archs() {
  std::vector<ArchFamily::Row> rows;
  for (const nvidia::Arch& arch : nvidia::archs()) rows.push_back({arch.name, nvidia::summarise(arch)});
  return rows;
}

DeviceDescription describe_nvidia_archs(std::string_view names) {
  nvidia::find_archs(names);
  return nvidia::describe(std::string(names));
}

constexpr ArchFamily nvidia_archs = {"NVIDIA; assembled by ptxas, and run on a simulator but not on a card",
                                     "sm_", list_nvidia_archs, describe_nvidia_archs};

constexpr const ArchFamily* families[] = {&nvidia_archs};

DeviceDescription any_nvidia_card() { return nvidia::describe(std::string(nvidia::archs().front().name)); }

std::string emit_cuda(Kernels kernels, const DeviceDescription& /*device*/) {
  return c_like::print_module(kernels, c_like::cuda_cpp);
}

template <auto write>
std::string emit_for_nvidia(Kernels kernels, const DeviceDescription& device) {
  return write(kernels, nvidia::find_arch(device.arch));
}

std::string emit_fatbin(Kernels kernels, const DeviceDescription& device) {
  return nvidia::write_fatbin(kernels, nvidia::find_archs(device.arch));
}

constexpr Target table[] = {
    {"kir", "kernel IR, as planned for this CPU", this_cpu, emit_kir},
    {"opencl", "OpenCL C 1.2", portable_opencl, emit_opencl},
    {"spirv", "SPIR-V 1.3, as Vulkan compute shaders", portable_vulkan, emit_spirv<spirv::Flavour::vulkan>,
     nullptr, spirv::disassemble},
    {"spirv-opencl", "SPIR-V 1.0, as OpenCL kernels", portable_opencl, emit_spirv<spirv::Flavour::opencl>,
     nullptr, spirv::disassemble},
    {"llvm", "LLVM IR for this CPU", this_cpu, emit_native<NativeForm::llvm_ir>},
    {"asm", "assembly for this CPU", this_cpu, emit_native<NativeForm::assembly>},
    {"cuda", "CUDA C++", any_nvidia_card, emit_cuda, &nvidia_archs},
    {"ptx", "NVIDIA's PTX, through LLVM", any_nvidia_card, emit_for_nvidia<nvidia::write_ptx>, &nvidia_archs},
    {"cubin", "machine code for one NVIDIA architecture, by the toolkit's ptxas", any_nvidia_card,
     emit_for_nvidia<nvidia::write_cubin>, &nvidia_archs},
    {"fatbin", "machine code for a list of NVIDIA architectures, and last portable PTX", any_nvidia_card,
     emit_fatbin, &nvidia_archs},
};

}  // namespace

std::span<const ArchFamily* const> arch_families() { return families; }

std::optional<DeviceDescription> describe_arch(std::string_view name) {
  if (const DeviceDescription* known = find_known_device(name)) return *known;
  for (const ArchFamily* family : families) {
    if (name.starts_with(family->prefix)) return family->describe(name);
  }
  return std::nullopt;
}

DeviceDescription Target::describe_for(std::string_view arch) const {
  const DeviceDescription* known = find_known_device(arch);
  if (archs) return archs->describe(known && !known->arch.empty() ? known->arch : arch);
  if (std::optional<DeviceDescription> device = describe_arch(arch)) return *device;
  fail("unknown-arch", "there is no architecture `" + std::string(arch) + "`; `xetal targets` lists them");
}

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
