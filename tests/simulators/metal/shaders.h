#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

/// Compiles Metal source for this CPU, and runs it.
namespace metal_simulator {

using Extents = std::array<uint32_t, 3>;
constexpr size_t buffer_slots = 31;
using Arguments = std::array<void*, buffer_slots>;

struct Shader {
  std::shared_ptr<void> library;
  void (*work_item)(void* const* arguments, const uint32_t* group, const uint32_t* item,
                    const uint32_t* size);
  std::vector<size_t> slots;  ///< Those that its parameters name.
  size_t shared_bytes = 0;
  bool has_barrier = false;
};

/// Each kernel by its name. Throws std::runtime_error with the compiler's log.
std::map<std::string, Shader> compile(const std::string& source, bool fast_math);

/// Throws std::runtime_error if only some of a group's work-items reach a barrier.
void dispatch(const Shader& shader, const Arguments& arguments, Extents groups, Extents size);

/// Suspends the running work-item until the rest of its group has caught up.
void barrier();

}  // namespace metal_simulator
