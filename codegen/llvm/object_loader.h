#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace xetal::codegen {

/// An object file linked into this process, until it is destroyed. It may outlive its loader.
class LoadedObject {
 public:
  virtual ~LoadedObject() = default;
  /// Raises `internal` if the object cannot be linked or has no such symbol.
  [[nodiscard]] virtual void* address_of(const std::string& symbol) const = 0;
};

/// Links object files by ORC, which it starts when it is first used.
class ObjectLoader {
 public:
  /// Objects that are loaded at one time may not share a symbol. Raises `internal`.
  std::unique_ptr<LoadedObject> load(std::string_view object);

 private:
  std::shared_ptr<void> jit_;
};

}  // namespace xetal::codegen
