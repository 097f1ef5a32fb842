#pragma once

#include <cstdarg>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

/// A strict Objective-C runtime: a misuse that the real one might survive ends the process with status 70.
namespace metal_simulator {

/// An object's handle, or any other argument or result. No handle is used twice.
using Word = uintptr_t;

[[noreturn]] void misuse(const std::string& what);

class Message;

struct Object {
  virtual ~Object() = default;
  /// Calls `message.unknown()` for a selector that its class lacks.
  virtual Word answer(Message& message) = 0;
  virtual bool responds_to(std::string_view /*selector*/) { return false; }
  /// The program has given up its last reference.
  virtual void released() {}
};

/// A handle that the caller must release.
Word owned(std::shared_ptr<Object> object);
/// A handle that the innermost pool releases.
Word autoreleased(std::shared_ptr<Object> object);
std::shared_ptr<Object> object_at(Word handle, std::string_view selector);

/// Supplied by the framework. Null if there is no such class.
std::shared_ptr<Object> make_class(std::string_view name);

/// A selector, and its arguments to be taken in order.
class Message {
 public:
  Message(std::string_view selector, va_list* arguments) : selector_(selector), arguments_(arguments) {}

  bool operator==(std::string_view selector) const { return selector_ == selector; }
  [[noreturn]] Word unknown() const { misuse("unrecognized selector " + std::string(selector_)); }
  void require(bool condition, const char* rule) const {
    if (!condition) misuse(std::string(selector_) + ": " + rule);
  }

  template <class Plain>
  Plain take() {
    return va_arg(*arguments_, Plain);
  }

  Word number(Word least, Word most) {
    const auto number = take<Word>();
    require(least <= number && number <= most, "a number is out of range");
    return number;
  }

  template <class Class>
  std::shared_ptr<Class> object() {
    auto object = std::dynamic_pointer_cast<Class>(object_at(take<Word>(), selector_));
    require(object != nullptr, "an argument is of the wrong class");
    return object;
  }

 private:
  std::string_view selector_;
  va_list* arguments_;
};

}  // namespace metal_simulator

#define METAL_SIMULATOR_EXPORT extern "C" __attribute__((visibility("default")))
