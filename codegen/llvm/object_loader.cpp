#include "codegen/llvm/object_loader.h"

#include <llvm-c/Core.h>
#include <llvm-c/LLJIT.h>

#include "codegen/llvm/library.h"

namespace xetal::codegen {
namespace {

class OrcObject final : public LoadedObject {
 public:
  explicit OrcObject(std::shared_ptr<void> jit)
      : jit_(std::move(jit)),
        tracker_(LLVMOrcJITDylibCreateResourceTracker(LLVMOrcLLJITGetMainJITDylib(this->jit()))) {}

  ~OrcObject() override {
    LLVMConsumeError(LLVMOrcResourceTrackerRemove(tracker_));
    LLVMOrcReleaseResourceTracker(tracker_);
  }

  void add(std::string_view object) {
    LLVMMemoryBufferRef copy =
        LLVMCreateMemoryBufferWithMemoryRangeCopy(object.data(), object.size(), "kernels");
    ll::check(LLVMOrcLLJITAddObjectFileWithRT(jit(), tracker_, copy), "loading kernels");
  }

  [[nodiscard]] void* address_of(const std::string& symbol) const override {
    LLVMOrcExecutorAddress address = 0;
    ll::check(LLVMOrcLLJITLookup(jit(), &address, symbol.c_str()), "linking kernels");
    return reinterpret_cast<void*>(address);
  }

 private:
  [[nodiscard]] LLVMOrcLLJITRef jit() const { return static_cast<LLVMOrcLLJITRef>(jit_.get()); }

  std::shared_ptr<void> jit_;
  LLVMOrcResourceTrackerRef tracker_;
};

std::shared_ptr<void> start_jit() {
  ll::start();
  LLVMOrcLLJITRef jit = nullptr;
  ll::check(LLVMOrcCreateLLJIT(&jit, nullptr), "starting ORC");
  return {jit, [](LLVMOrcLLJITRef finished) { LLVMConsumeError(LLVMOrcDisposeLLJIT(finished)); }};
}

}  // namespace

std::unique_ptr<LoadedObject> ObjectLoader::load(std::string_view object) {
  if (!jit_) jit_ = start_jit();
  auto loaded = std::make_unique<OrcObject>(jit_);
  loaded->add(object);
  return loaded;
}

}  // namespace xetal::codegen
