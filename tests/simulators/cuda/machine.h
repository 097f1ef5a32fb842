#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

/// An NVIDIA card as the PTX manual describes it. Shares no code with the compiler that it tests.
namespace simulator {

/// The driver's `CUresult`.
enum Status {
  success = 0,
  invalid_value = 1,
  out_of_memory = 2,
  not_initialised = 3,
  no_device = 100,
  invalid_device = 101,
  invalid_context = 201,
  no_binary_for_gpu = 209,
  invalid_ptx = 218,
  unsupported_ptx_version = 222,
  jit_disabled = 223,
  invalid_handle = 400,
  not_found = 500,
  not_ready = 600,
  illegal_address = 700,
  launch_out_of_resources = 701,
  illegal_instruction = 715,
  misaligned_address = 716,
};

/// Unwinds to the driver's entry point.
struct Refusal {
  Status status;
  std::string reason;
};

// ---- Memory ----

/// Note: addresses. Each allocation or variable has a slot of the address space to itself, far larger than it
/// is. So an access just outside one is never inside another, and no address of the host's is in any.
constexpr int allocation_bits = 34;
constexpr int variable_bits = 20;
constexpr uint64_t global_window = uint64_t{1} << 60;
constexpr uint64_t shared_window = uint64_t{1} << 61;
constexpr uint64_t local_window = uint64_t{1} << 62;

/// What memory holds before it is written.
constexpr int junk = 0xa5;

class GlobalMemory {
 public:
  explicit GlobalMemory(uint64_t capacity) : room_(capacity) {}

  uint64_t allocate(uint64_t size);
  void free(uint64_t address);
  /// Null unless all the bytes are in one allocation.
  [[nodiscard]] std::byte* find(uint64_t address, uint64_t size) const {
    const uint64_t slot = (address - global_window) >> allocation_bits;
    const uint64_t offset = address & ((uint64_t{1} << allocation_bits) - 1);
    if (slot >= slots_.size() || offset + size > slots_[slot].size) return nullptr;
    return slots_[slot].bytes.get() + offset;
  }

 private:
  struct Allocation {
    std::unique_ptr<std::byte[]> bytes;
    uint64_t size = 0;
  };
  std::vector<Allocation> slots_;  ///< Never reused, so that a stale address stays wrong.
  uint64_t room_;
};

/// The shared variables of a block, or the local ones of a thread, end to end.
struct Frame {
  struct Variable {
    uint32_t offset;
    uint32_t size;
  };
  std::vector<Variable> variables;
  uint32_t size = 0;
};

// ---- Code ----

constexpr int warp_size = 32;
using Mask = uint32_t;
constexpr Mask all_lanes = ~Mask{0};

/// Note: registers. Every operand is a register, constants and parameters too. The bits above an
/// instruction's type mean nothing, since each reader narrows to its own type. A predicate is 0 or 1.
using Register = std::array<uint64_t, warp_size>;
using RegisterId = uint32_t;

/// The registers that every kernel has. Those of the grid come in threes.
enum : RegisterId {
  no_register,
  scratch_register,
  lane_register,
  thread_registers,
  block_registers = thread_registers + 3,
  block_size_registers = block_registers + 3,
  grid_size_registers = block_size_registers + 3,
  first_free_register = grid_size_registers + 3,
};

enum class Space : uint8_t { generic, global, shared, local };
/// `poll` lets the other threads run before it goes on; `collective` waits for the lanes of its last operand.
enum class Flow : uint8_t { plain, branch, exit, barrier, poll, collective };

struct Warp;
struct Instruction;
using Semantics = void (*)(const Instruction&, Warp&, Mask);

struct Instruction {
  Semantics execute = nullptr;
  std::array<RegisterId, 6> operands{};
  int64_t immediate = 0;  ///< An address's offset, a branch's target, or a mode.
  RegisterId guard = no_register;
  bool is_guard_negated = false;
  Flow flow = Flow::plain;
  Space space = Space::generic;
  uint8_t items = 1;  ///< Of a vector.
  int line = 0;
};

struct Kernel {
  struct Parameter {
    RegisterId home;
    size_t size;
  };

  std::string name;
  std::vector<Parameter> parameters;
  std::map<uint64_t, RegisterId> constants;
  RegisterId registers = first_free_register;
  Frame shared;
  Frame local;
  std::vector<Instruction> code;

  RegisterId constant(uint64_t bits);
};

struct Module {
  int version = 0;  ///< 7.8 is 78.
  std::string target;
  std::map<std::string, std::shared_ptr<const Kernel>, std::less<>> kernels;
  std::vector<uint64_t> allocations;
};

/// `check_header` sees the version and the target before anything else is read.
Module parse_module(std::string_view text, GlobalMemory& memory,
                    const std::function<void(const Module&)>& check_header);

struct Operand {
  std::vector<RegisterId> registers;  ///< Several for `{a, b}` or `d|p`.
  bool is_address = false;
  bool is_negated = false;
  int64_t offset = 0;
};

/// Appends the code for any statement but a branch. `common` has its guard and line.
void decode(Kernel& kernel, std::string_view opcode, std::span<const Operand> operands,
            const Instruction& common);

// ---- Running ----

/// A request is one warp's access to global memory. It moves each 32-byte sector that any lane touches.
struct Traffic {
  uint64_t requests = 0;
  uint64_t sectors = 0;
  uint64_t bytes = 0;  ///< That were wanted, each counted once a request.
  uint64_t vector_requests = 0;
};

struct Counters {
  bool counts_traffic = false;
  Traffic loads;
  Traffic stores;
  uint64_t shuffles = 0;
  uint64_t thread_instructions = 0;
};

/// What an instruction sees.
struct Warp {
  const Kernel& kernel;
  const GlobalMemory& memory;
  Counters& counters;
  std::byte* shared;
  std::vector<std::byte> local;  ///< One frame for each lane.
  std::vector<Register> registers;
};

using Extents = std::array<uint32_t, 3>;

void run_grid(const Kernel& kernel, Extents grid, Extents block, std::span<const uint64_t> arguments,
              const GlobalMemory& memory, Counters& counters);

}  // namespace simulator
