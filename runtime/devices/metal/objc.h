#pragma once

#include <memory>
#include <string>

/// As much of Objective-C as Metal needs, from plain C++.
namespace xetal::runtime::metal {

struct ObjcObject;
using Id = ObjcObject*;
using UInteger = unsigned long;  ///< NSUInteger

struct Runtime {
  Id (*find_class)(const char* name) = nullptr;
  const void* (*find_selector)(const char* name) = nullptr;
  /// `objc_msgSend`, which must be called with the exact type of each method.
  void (*send)() = nullptr;
  void* (*push_pool)() = nullptr;
  void (*pop_pool)(void* pool) = nullptr;
  Id (*copy_all_devices)() = nullptr;
};

/// Opens the runtime and the framework on first use. Null where there are none.
const Runtime* objc();

/// Not for a method that gives a struct, which x86 calls in another way. A null receiver gives zero.
template <class Result = void, class... Arguments>
Result send(Id receiver, const char* selector, Arguments... arguments) {
  return reinterpret_cast<Result (*)(Id, const void*, Arguments...)>(objc()->send)(
      receiver, objc()->find_selector(selector), arguments...);
}

struct Release {
  void operator()(Id object) const { send(object, "release"); }
};

/// The result of `retain`, or of a method whose name starts with `new` or has `Copy`. Other results belong to
/// the innermost Pool.
using Owned = std::unique_ptr<ObjcObject, Release>;

inline Owned retain(Id object) { return Owned(send<Id>(object, "retain")); }

class Pool {
 public:
  Pool() = default;
  ~Pool() { objc()->pop_pool(mark_); }
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;

 private:
  void* mark_ = objc()->push_pool();
};

/// These need a Pool.
Id make_string(const std::string& text);
std::string text_of(Id string);

}  // namespace xetal::runtime::metal
