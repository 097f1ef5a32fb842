#pragma once

#include <array>
#include <map>
#include <set>
#include <spirv/unified1/spirv.hpp>
#include <string_view>
#include <vector>

#include "codegen/spirv/writer.h"

namespace xetal::codegen::spirv {

using Id = uint32_t;

/// A literal string: its bytes and a zero, padded to whole words.
Words literal(std::string_view text);
Words operator+(Words first, const Words& second);

/// Assembles the words of a module in any order. Each type, constant and requirement is declared once.
class Module {
 public:
  /// In the order that the format demands.
  enum class Section : uint8_t {
    capabilities,
    extensions,
    imports,
    memory_model,
    entry_points,
    modes,
    names,
    decorations,
    declarations,
    functions
  };

  Id new_id() { return bound_++; }
  void add(Section section, spv::Op op, const Words& operands);
  void add_once(Section section, spv::Op op, const Words& operands);
  void require(spv::Capability capability, std::string_view extension = {});
  void decorate(Id id, spv::Decoration decoration, const Words& operands = {});
  /// Gives back the id.
  Id name(Id id, std::string_view text);
  Id import(std::string_view instruction_set);

  Id type(kir::Scalar scalar);
  Id type(spv::Op op, const Words& operands);
  Id pointer(spv::StorageClass storage, Id pointee) { return type(spv::OpTypePointer, {storage, pointee}); }
  Id array(kir::Scalar item, int64_t count);
  Id constant(kir::Scalar scalar, int64_t bits);
  Id word(int64_t number) { return constant(kir::Scalar::i32, number); }
  /// A declaration that has a type: a constant of any kind, or a variable outside functions.
  Id declare(spv::Op op, Id type, const Words& operands);
  Id declare_once(spv::Op op, Id type, const Words& operands);
  /// A built-in, which all kernels share. Only the first to ask declares it.
  Id share(spv::BuiltIn which, auto declare_it) {
    Id& id = built_ins_[which];
    return id != 0 ? id : id = declare_it();
  }

  /// Starts a function without results, and gives the ids of its parameters.
  Words begin_function(Id function, const Words& parameter_types);
  /// A variable of the open function.
  Id local(Id type);
  void run(spv::Op op, const Words& operands);
  Id compute(spv::Op op, Id type, const Words& operands);
  void end_function();

  [[nodiscard]] Words finish(uint32_t version) const;

 private:
  Id bound_ = 1;
  std::array<Words, static_cast<size_t>(Section::functions) + 1> sections_;
  Words body_;  ///< Of the open function. It follows the function's variables.
  std::set<Words> added_;
  std::map<Words, Id> declared_;
  std::map<spv::BuiltIn, Id> built_ins_;
};

}  // namespace xetal::codegen::spirv
