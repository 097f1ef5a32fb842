#include "codegen/spirv/tools.h"

#include <cstring>
#include <spirv-tools/libspirv.hpp>

#include "lang/diagnostics/diagnostic.h"

namespace xetal::codegen::spirv {
namespace {

[[noreturn]] void refuse(const std::string& reason) {
  fail("bad-spirv", "a SPIR-V module is not valid: " + reason);
}

/// `use` takes the tools and the module's words, and says whether it succeeded.
void with_tools(std::string_view module, spv_target_env environment, const auto& use) {
  if (module.empty() || module.size() % sizeof(uint32_t) != 0) refuse("it is not a sequence of 32-bit words");
  Words words(module.size() / sizeof(uint32_t));
  std::memcpy(words.data(), module.data(), module.size());
  std::string complaints;
  spvtools::SpirvTools tools(environment);
  tools.SetMessageConsumer(
      [&](spv_message_level_t, const char*, const spv_position_t&, const char* text) { complaints += text; });
  if (!use(tools, words)) refuse(complaints);
}

}  // namespace

void validate(std::string_view module, Flavour flavour) {
  with_tools(module, flavour == Flavour::vulkan ? SPV_ENV_VULKAN_1_2 : SPV_ENV_OPENCL_1_2,
             [](const spvtools::SpirvTools& tools, const Words& words) { return tools.Validate(words); });
}

std::string disassemble(std::string_view module) {
  std::string text;
  with_tools(module, SPV_ENV_UNIVERSAL_1_3, [&](const spvtools::SpirvTools& tools, const Words& words) {
    return tools.Disassemble(words, &text,
                             SPV_BINARY_TO_TEXT_OPTION_FRIENDLY_NAMES | SPV_BINARY_TO_TEXT_OPTION_INDENT);
  });
  return text;
}

}  // namespace xetal::codegen::spirv
