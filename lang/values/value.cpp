#include "lang/values/value.h"

namespace xetal {

void Object::destroy(Object* object) noexcept {
  // Points into the outermost call's frame while one is running.
  thread_local std::vector<Object*>* waiting = nullptr;
  if (waiting != nullptr) {
    waiting->push_back(object);
    return;
  }
  std::vector<Object*> queue;
  waiting = &queue;
  delete object;
  while (!queue.empty()) {
    Object* next = queue.back();
    queue.pop_back();
    delete next;
  }
  waiting = nullptr;
}

}  // namespace xetal
