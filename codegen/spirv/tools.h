#pragma once

#include <string>
#include <string_view>

#include "codegen/spirv/writer.h"

/// SPIRV-Tools, on the bytes of a module.
namespace xetal::codegen::spirv {

/// Raises `bad-spirv` with the validator's words: a driver may do anything with a module that is not valid.
void validate(std::string_view module, Flavour flavour);

/// The text that `spirv-as` reads.
std::string disassemble(std::string_view module);

}  // namespace xetal::codegen::spirv
