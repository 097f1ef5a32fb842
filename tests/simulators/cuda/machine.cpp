// Blocks run one after another, and each warp of a block for as long as it can. Lanes that have parted run
// in the order of their places in the code, which brings them together again.

#include "tests/simulators/cuda/machine.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <optional>
#include <utility>

namespace simulator {
namespace {

/// Lanes of one warp that are at the same instruction.
struct Path {
  uint32_t place;
  Mask lanes;
};

class Paths {
 public:
  [[nodiscard]] bool empty() const { return paths_.empty(); }
  [[nodiscard]] size_t size() const { return paths_.size(); }
  [[nodiscard]] uint32_t first_place() const { return empty() ? UINT32_MAX : paths_.back().place; }

  void add(Path path) {
    const auto at = std::ranges::lower_bound(paths_, path.place, std::greater(), &Path::place);
    if (at != paths_.end() && at->place == path.place) {
      at->lanes |= path.lanes;
    } else {
      paths_.insert(at, path);
    }
  }

  Path take_first() {
    const Path first = paths_.back();
    paths_.pop_back();
    return first;
  }

  void take_all(Paths& other) {
    while (!other.empty()) add(other.take_first());
  }

 private:
  std::vector<Path> paths_;  ///< The first is at the back.
};

class RunningWarp {
 public:
  RunningWarp(Warp state, Mask threads) : warp_(std::move(state)), threads_(threads) {}

  Register& operator[](RegisterId id) { return warp_.registers[id]; }
  [[nodiscard]] bool can_run() const { return !ready_.empty(); }

  void start() {
    alive_ = threads_;
    ready_.add({0, threads_});
  }

  void run() {
    while (!ready_.empty()) {
      follow(ready_.take_first());
      // Those that a collective waits for may have arrived, or exited.
      if (ready_.empty() && std::exchange(has_moved_, false)) ready_.take_all(gathering_);
    }
    ready_.take_all(polling_);
    if (ready_.empty() && !gathering_.empty())
      throw Refusal{illegal_instruction, "a shuffle waits for lanes that never reach it"};
  }

  /// Gives the place after the barrier at which the warp was waiting, unless it has exited.
  std::optional<uint32_t> pass_barrier() {
    if (at_barrier_.size() > 1) throw Refusal{illegal_instruction, "one warp waits at two barriers"};
    ready_.take_all(at_barrier_);
    return ready_.empty() ? std::nullopt : std::optional(ready_.first_place());
  }

 private:
  [[nodiscard]] Mask guarded(const Instruction& instruction, Mask lanes) const {
    if (instruction.guard == no_register) return lanes;
    const Register& guard = warp_.registers[instruction.guard];
    Mask holds = 0;
    for (Mask left = lanes; left != 0; left &= left - 1) {
      const int lane = std::countr_zero(left);
      holds |= static_cast<Mask>(guard[lane] & 1) << lane;
    }
    return instruction.is_guard_negated ? lanes & ~holds : holds;
  }

  /// Runs until the path ends, waits, or catches up with another.
  void follow(Path path) {
    const Instruction* const code = warp_.kernel.code.data();
    uint32_t limit = ready_.first_place();
    try {
      for (int width = std::popcount(path.lanes); path.place < limit; ++path.place) {
        const Instruction& instruction = code[path.place];
        const Mask active = guarded(instruction, path.lanes);
        warp_.counters.thread_instructions += width;
        if (active == 0) continue;
        if (instruction.flow == Flow::plain) {
          instruction.execute(instruction, warp_, active);
        } else if (instruction.flow == Flow::branch && active == path.lanes) {
          path.place = instruction.immediate - 1;
        } else if (divert(instruction, {path.place, active})) {
          if ((path.lanes &= ~active) == 0) return;
          width = std::popcount(path.lanes);
          limit = ready_.first_place();
        }
      }
    } catch (Refusal& refusal) {
      refusal.reason += ", at line " + std::to_string(code[path.place].line);
      throw;
    }
    ready_.add(path);
  }

  /// Gives whether the lanes have left their path.
  bool divert(const Instruction& instruction, Path path) {
    switch (instruction.flow) {
      case Flow::branch: ready_.add({static_cast<uint32_t>(instruction.immediate), path.lanes}); break;
      case Flow::barrier: at_barrier_.add({path.place + 1, path.lanes}); break;
      case Flow::exit:
        alive_ &= ~path.lanes;
        has_moved_ = true;
        break;
      case Flow::poll:
        instruction.execute(instruction, warp_, path.lanes);
        polling_.add({path.place + 1, path.lanes});
        break;
      case Flow::collective: return gather(instruction, path);
      case Flow::plain: break;
    }
    return true;
  }

  bool gather(const Instruction& instruction, Path path) {
    const auto members =
        static_cast<Mask>((*this)[instruction.operands.back()][std::countr_zero(path.lanes)]);
    if (path.lanes & ~members) throw Refusal{illegal_instruction, "a lane is not in its own member mask"};
    if (members & alive_ & ~path.lanes) {
      has_moved_ |= (path.lanes & ~waited_) != 0;
      waited_ |= path.lanes;
      gathering_.add(path);
      return true;
    }
    waited_ &= ~path.lanes;
    instruction.execute(instruction, warp_, path.lanes);
    return false;
  }

  Warp warp_;
  Mask threads_;
  Mask alive_ = 0;
  Mask waited_ = 0;  ///< Lanes that have already been turned away from a collective.
  bool has_moved_ = false;
  Paths ready_;
  Paths at_barrier_;
  Paths polling_;
  Paths gathering_;
};

void run_block(std::span<RunningWarp> warps) {
  for (RunningWarp& warp : warps) warp.start();
  for (;;) {
    while (std::ranges::any_of(warps, &RunningWarp::can_run)) {
      for (RunningWarp& warp : warps) warp.run();
    }
    std::optional<uint32_t> barrier;
    for (RunningWarp& warp : warps) {
      const std::optional<uint32_t> own = warp.pass_barrier();
      if (own && barrier && own != barrier)
        throw Refusal{illegal_instruction, "the warps of a block wait at different barriers"};
      if (own) barrier = own;
    }
    if (!barrier) return;
  }
}

std::vector<Register> first_registers(const Kernel& kernel, Extents grid, Extents block,
                                      std::span<const uint64_t> arguments, uint32_t first_thread) {
  std::vector<Register> registers(kernel.registers);
  std::memset(registers.data(), junk, registers.size() * sizeof(Register));
  for (const auto [bits, home] : kernel.constants) registers[home].fill(bits);
  for (size_t i = 0; i < arguments.size(); ++i) registers[kernel.parameters[i].home].fill(arguments[i]);
  for (uint32_t lane = 0; lane < warp_size; ++lane) {
    registers[lane_register][lane] = lane;
    for (uint32_t axis = 0, thread = first_thread + lane; axis < 3; thread /= block[axis++]) {
      registers[thread_registers + axis][lane] = thread % block[axis];
      registers[block_size_registers + axis][lane] = block[axis];
      registers[grid_size_registers + axis][lane] = grid[axis];
    }
  }
  return registers;
}

}  // namespace

uint64_t GlobalMemory::allocate(uint64_t size) {
  std::unique_ptr<std::byte[]> bytes;
  if (size <= room_ && size >> allocation_bits == 0) bytes.reset(new (std::nothrow) std::byte[size]);
  if (!bytes) throw Refusal{out_of_memory, ""};
  std::memset(bytes.get(), junk, size);
  room_ -= size;
  slots_.push_back({std::move(bytes), size});
  return global_window + ((slots_.size() - 1) << allocation_bits);
}

void GlobalMemory::free(uint64_t address) {
  if (!find(address, 1) || address % (uint64_t{1} << allocation_bits) != 0)
    throw Refusal{invalid_value, "this is not the address of an allocation"};
  room_ += std::exchange(slots_[(address - global_window) >> allocation_bits], {}).size;
}

RegisterId Kernel::constant(uint64_t bits) {
  const auto [entry, is_new] = constants.try_emplace(bits, registers);
  registers += is_new;
  return entry->second;
}

void run_grid(const Kernel& kernel, Extents grid, Extents block, std::span<const uint64_t> arguments,
              const GlobalMemory& memory, Counters& counters) {
  std::vector<std::byte> shared(kernel.shared.size);
  std::vector<RunningWarp> warps;
  const uint32_t threads = block[0] * block[1] * block[2];
  for (uint32_t first = 0; first < threads; first += warp_size) {
    warps.emplace_back(Warp{kernel, memory, counters, shared.data(),
                            std::vector(size_t{warp_size} * kernel.local.size, std::byte{junk}),
                            first_registers(kernel, grid, block, arguments, first)},
                       threads - first < warp_size ? (Mask{1} << (threads - first)) - 1 : all_lanes);
  }
  for (uint64_t number = 0; number < uint64_t{grid[0]} * grid[1] * grid[2]; ++number) {
    for (uint64_t axis = 0, rest = number; axis < 3; rest /= grid[axis++]) {
      for (RunningWarp& warp : warps) warp[block_registers + axis].fill(rest % grid[axis]);
    }
    std::ranges::fill(shared, std::byte{junk});
    run_block(warps);
  }
}

}  // namespace simulator
