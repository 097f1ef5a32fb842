#include "codegen/llvm/native_compiler.h"

#include <llvm-c/Support.h>

#include <algorithm>

#include "codegen/llvm/library.h"
#include "codegen/llvm/lower_kernel.h"
#include "codegen/llvm/module.h"
#include "codegen/llvm/native_call.h"
#include "ir/kir/vectorise.h"

namespace xetal::codegen {
namespace {

/// Kernel IR arrives simplified, hoisted and in vectors. What is left is to put its variables in registers.
constexpr const char* passes = "function(sroa,early-cse,simplifycfg)";
/// For a loop over small arrays, whose items lie in scalar registers.
constexpr const char* packing_passes = "function(sroa,early-cse,simplifycfg,slp-vectorizer)";

bool is_worth_packing(const kir::Kernel* kernel) {
  constexpr int min_products = 24;
  constexpr size_t max_instructions = 1500;
  const std::vector<kir::Instruction>& code = kernel->functions[0].instructions;
  const auto has = [&](kir::Op op) { return std::ranges::count(code, op, &kir::Instruction::op) > 0; };
  const auto is_product = [](const kir::Instruction& instruction) {
    return (instruction.op == kir::Op::mul || instruction.op == kir::Op::fma) &&
           instruction.type.scalar == kir::Scalar::f64;
  };
  return !has(kir::Op::lanes) && !has(kir::Op::branch) && has(kir::Op::loop) &&
         code.size() <= max_instructions && std::ranges::count_if(code, is_product) >= min_products;
}

/// Kernel IR interleaves independent vectors to hide their latency. LLVM's scheduler would put them one after
/// another again to save registers, which halves the speed of the elementary functions.
void keep_instruction_order() {
  [[maybe_unused]] static const bool is_set = [] {
    ll::start();
    const char* words[] = {"xetal", "-enable-misched=false"};
    LLVMParseCommandLineOptions(2, words, "");
    return true;
  }();
}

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
  keep_instruction_order();
  if (!machine_) machine_ = std::make_unique<Machine>(Machine{ll::make_machine(target_)});
  ll::Module module(target_, machine_->handle.get());
  for (size_t i = 0; i < kernels.size(); ++i) {
    ll::lower_kernel(module.get(), target_, kir::vectorise(*kernels[i]), native_symbol(name, i),
                     stack_need(*kernels[i]).stack_bytes > 0);
  }
  return module.compile(std::ranges::any_of(kernels, is_worth_packing) ? packing_passes : passes, form);
}

}  // namespace xetal::codegen
