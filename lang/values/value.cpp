#include "lang/values/value.h"

namespace xetal {

void Object::destroy(Object* object) noexcept {
  constexpr int max_nesting = 32;
  thread_local int nesting = 0;
  // Points into the frame of the deepest call allowed, while that one is running.
  thread_local std::vector<Object*>* waiting = nullptr;

  if (nesting < max_nesting) {
    ++nesting;
    delete object;
    --nesting;
  } else if (waiting != nullptr) {
    waiting->push_back(object);
  } else {
    std::vector<Object*> queue{object};
    waiting = &queue;
    while (!queue.empty()) {
      Object* next = queue.back();
      queue.pop_back();
      delete next;
    }
    waiting = nullptr;
  }
}

}  // namespace xetal
