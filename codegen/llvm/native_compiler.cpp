#include "codegen/llvm/native_compiler.h"

#include "codegen/llvm/lower_kernel.h"
#include "codegen/llvm/module.h"
#include "codegen/llvm/native_call.h"
#include "ir/kir/vectorise.h"

namespace xetal::codegen {
namespace {

/// Kernel IR arrives simplified, hoisted and in vectors. What is left is to put its variables in registers.
constexpr const char* passes = "function(sroa,early-cse,simplifycfg)";

}  // namespace

struct NativeCompiler::Machine {
  ll::Machine handle;
};

std::string native_symbol(std::string_view module, size_t kernel) {
  return std::string(module) + "_" + std::to_string(kernel);
}

NativeCompiler::NativeCompiler(CpuTarget target) : target_(std::move(target)) {}
NativeCompiler::~NativeCompiler() = default;

std::string NativeCompiler::compile(std::span<const kir::Kernel* const> kernels, std::string_view name,
                                    NativeForm form) {
  if (!machine_) machine_ = std::make_unique<Machine>(Machine{ll::make_machine(target_)});
  ll::Module module(target_, machine_->handle.get());
  for (size_t i = 0; i < kernels.size(); ++i) {
    ll::lower_kernel(module.get(), target_, kir::vectorise(*kernels[i]), native_symbol(name, i),
                     stack_need(*kernels[i]).stack_bytes > 0);
  }
  return module.compile(passes, form);
}

}  // namespace xetal::codegen
