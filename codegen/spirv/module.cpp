#include "codegen/spirv/module.h"

#include <algorithm>

#include "ir/kir/ops.h"
#include "lang/diagnostics/diagnostic.h"

namespace xetal::codegen::spirv {
namespace {

using kir::Scalar;

void append(Words& words, spv::Op op, const Words& operands) {
  const auto count = static_cast<uint32_t>(operands.size() + 1);
  if (count > spv::OpCodeMask) internal_error("SPIR-V: an instruction has too many operands");
  words.push_back(count << spv::WordCountShift | op);
  words.insert(words.end(), operands.begin(), operands.end());
}

}  // namespace

Words literal(std::string_view text) {
  Words words(text.size() / 4 + 1);
  for (size_t i = 0; i < text.size(); ++i)
    words[i / 4] |= uint32_t{static_cast<uint8_t>(text[i])} << i % 4 * 8;
  return words;
}

Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

void Module::add(Section section, spv::Op op, const Words& operands) {
  append(sections_[static_cast<size_t>(section)], op, operands);
}

void Module::add_once(Section section, spv::Op op, const Words& operands) {
  if (added_.insert(Words{op} + operands).second) add(section, op, operands);
}

void Module::require(spv::Capability capability, std::string_view extension) {
  add_once(Section::capabilities, spv::OpCapability, {capability});
  if (!extension.empty()) add_once(Section::extensions, spv::OpExtension, literal(extension));
}

void Module::decorate(Id id, spv::Decoration decoration, const Words& operands) {
  add_once(Section::decorations, spv::OpDecorate, Words{id, decoration} + operands);
}

Id Module::name(Id id, std::string_view text) {
  add_once(Section::names, spv::OpName, Words{id} + literal(text));
  return id;
}

Id Module::import(std::string_view instruction_set) {
  Id& id = declared_[Words{spv::OpExtInstImport} + literal(instruction_set)];
  if (id == 0) add(Section::imports, spv::OpExtInstImport, Words{id = new_id()} + literal(instruction_set));
  return id;
}

/// Integers have no sign, as in kernel IR; OpenCL allows no others.
Id Module::type(Scalar scalar) {
  if (scalar == Scalar::none) return type(spv::OpTypeVoid, {});
  if (scalar == Scalar::i1) return type(spv::OpTypeBool, {});
  if (scalar == Scalar::i8) require(spv::CapabilityInt8);
  if (scalar == Scalar::i16) require(spv::CapabilityInt16);
  if (scalar == Scalar::i64) require(spv::CapabilityInt64);
  if (scalar == Scalar::f64) require(spv::CapabilityFloat64);
  const auto width = static_cast<uint32_t>(kir::bit_width(scalar));
  return kir::is_real(scalar) ? type(spv::OpTypeFloat, {width}) : type(spv::OpTypeInt, {width, 0});
}

Id Module::type(spv::Op op, const Words& operands) {
  Id& id = declared_[Words{op} + operands];
  if (id == 0) add(Section::declarations, op, Words{id = new_id()} + operands);
  return id;
}

Id Module::array(Scalar item, int64_t count) {
  return type(spv::OpTypeArray, {type(item), word(std::max<int64_t>(count, 1))});
}

Id Module::constant(Scalar scalar, int64_t bits) {
  if (scalar == Scalar::i1)
    return declare_once(bits & 1 ? spv::OpConstantTrue : spv::OpConstantFalse, type(scalar), {});
  const int width = kir::bit_width(scalar);
  const uint64_t pattern = static_cast<uint64_t>(bits) & ~uint64_t{0} >> (64 - width);
  Words words = {static_cast<uint32_t>(pattern)};
  if (width == 64) words.push_back(static_cast<uint32_t>(pattern >> 32));
  return declare_once(spv::OpConstant, type(scalar), words);
}

Id Module::declare(spv::Op op, Id type, const Words& operands) {
  const Id id = new_id();
  add(Section::declarations, op, Words{type, id} + operands);
  return id;
}

Id Module::declare_once(spv::Op op, Id type, const Words& operands) {
  Id& id = declared_[Words{op, type} + operands];
  if (id == 0) id = declare(op, type, operands);
  return id;
}

Words Module::begin_function(Id function, const Words& parameter_types) {
  const Id nothing = type(Scalar::none);
  const Id signature = type(spv::OpTypeFunction, Words{nothing} + parameter_types);
  add(Section::functions, spv::OpFunction, {nothing, function, spv::FunctionControlMaskNone, signature});
  Words parameters;
  for (const Id parameter_type : parameter_types)
    add(Section::functions, spv::OpFunctionParameter, {parameter_type, parameters.emplace_back(new_id())});
  add(Section::functions, spv::OpLabel, {new_id()});
  return parameters;
}

Id Module::local(Id type) {
  const Id id = new_id();
  add(Section::functions, spv::OpVariable,
      {pointer(spv::StorageClassFunction, type), id, spv::StorageClassFunction});
  return id;
}

void Module::run(spv::Op op, const Words& operands) { append(body_, op, operands); }

Id Module::compute(spv::Op op, Id type, const Words& operands) {
  const Id id = new_id();
  run(op, Words{type, id} + operands);
  return id;
}

void Module::end_function() {
  run(spv::OpReturn, {});
  run(spv::OpFunctionEnd, {});
  sections_.back() = std::move(sections_.back()) + body_;
  body_.clear();
}

Words Module::finish(uint32_t version) const {
  constexpr uint32_t unregistered_generator = 0;
  Words words = {spv::MagicNumber, version, unregistered_generator, bound_, 0};
  for (const Words& section : sections_) words = std::move(words) + section;
  return words;
}

}  // namespace xetal::codegen::spirv
