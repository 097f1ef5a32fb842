#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <type_traits>
#include <utility>

#include "tests/simulators/cuda/machine.h"

/// What instructions do, by the chapter "Instruction Set" of the PTX manual.
namespace simulator {

template <typename T>
T narrow(uint64_t bits) {
  if constexpr (std::is_floating_point_v<T>) {
    return std::bit_cast<T>(static_cast<std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>>(bits));
  } else {
    return static_cast<T>(bits);
  }
}

/// Extends the sign of a signed type.
template <typename T>
uint64_t widen(T value) {
  if constexpr (std::is_floating_point_v<T>) {
    return std::bit_cast<std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>>(value);
  } else {
    return static_cast<uint64_t>(value);
  }
}

template <typename Body>
void for_each_lane(Mask lanes, Body body) {
  for (; lanes != 0; lanes &= lanes - 1) body(std::countr_zero(lanes));
}

/// Gives the first operand `Function` of the others, which are read as these types.
template <typename Function, typename... Sources>
void lanewise(const Instruction& instruction, Warp& warp, Mask lanes) {
  [&]<size_t... i>(std::index_sequence<i...>) {
    uint64_t* const result = warp.registers[instruction.operands[0]].data();
    const uint64_t* const sources[] = {warp.registers[instruction.operands[i + 1]].data()...};
    const auto compute = [&](int lane) { return widen(Function()(narrow<Sources>(sources[i][lane])...)); };
    if (lanes != all_lanes) return for_each_lane(lanes, [&](int lane) { result[lane] = compute(lane); });
    // Two at a time, which the host's compiler can vectorise even though the result may be a source.
    for (int lane = 0; lane < warp_size; lane += 2) {
      const uint64_t pair[] = {compute(lane), compute(lane + 1)};
      std::memcpy(result + lane, pair, sizeof pair);
    }
  }(std::index_sequence_for<Sources...>());
}

// ---- Integers ----

template <typename T>
constexpr uint32_t width = 8 * sizeof(T);

template <typename T>
using Doubled = std::conditional_t<std::is_signed_v<T>, __int128, unsigned __int128>;

/// Dividing by zero gives some number, and nothing traps.
template <typename T>
T quotient(T a, T b) {
  if (b == 0) return static_cast<T>(-1);
  return std::is_signed_v<T> && b == static_cast<T>(-1) ? static_cast<T>(-widen(a)) : static_cast<T>(a / b);
}

template <typename T>
T shift_right(T a, uint32_t count) {
  return count < width<T> ? a >> count : std::is_signed_v<T> ? a >> (width<T> - 1) : 0;
}

constexpr uint64_t low_bits(uint32_t count) { return count < 64 ? (uint64_t{1} << count) - 1 : ~uint64_t{0}; }

template <typename T>
uint64_t extract_field(T a, uint8_t start, uint8_t length) {
  const uint64_t field = widen(shift_right(a, start));
  const bool is_negative = std::is_signed_v<T> && length > 0 && (field >> std::min(length - 1, 63) & 1);
  return is_negative ? field | ~low_bits(length) : field & low_bits(length);
}

inline uint64_t insert_field(uint64_t field, uint64_t base, uint8_t start, uint8_t length) {
  if (start >= 64) return base;
  const uint64_t mask = low_bits(length) << start;
  return (base & ~mask) | (field << start & mask);
}

inline uint64_t join(uint32_t low, uint32_t high) { return uint64_t{high} << 32 | low; }

inline uint32_t permute_bytes(uint32_t a, uint32_t b, uint32_t selectors) {
  uint32_t result = 0;
  for (int i = 0; i < 4; ++i, selectors >>= 4) {
    const auto byte = static_cast<int8_t>(join(a, b) >> 8 * (selectors & 7));
    result |= uint32_t{static_cast<uint8_t>(selectors & 8 ? byte >> 7 : byte)} << 8 * i;
  }
  return result;
}

// ---- Floats ----

/// A NaN gives way to a number, and -0.0 is below 0.0.
template <bool greatest, typename T>
T real_extreme(T a, T b) {
  if (std::isnan(a) || std::isnan(b)) return std::isnan(a) ? b : a;
  return (a < b || (a == b && std::signbit(a))) != greatest ? a : b;
}

/// Of a whole number.
template <typename Integer>
Integer saturate(double a) {
  using Limits = std::numeric_limits<Integer>;
  if (std::isnan(a)) return static_cast<Integer>(uint64_t{1} << (width<Integer> - 1));
  if (a <= static_cast<double>(Limits::min())) return Limits::min();
  return a >= static_cast<double>(Limits::max()) ? Limits::max() : static_cast<Integer>(a);
}

// ---- Memory: the first operand is the address's register, and the rest are the items ----

[[noreturn]] void refuse_access(Status status, uint64_t address, size_t size);
void count_traffic(const Instruction& instruction, const Warp& warp, Mask lanes, size_t size,
                   Traffic& traffic);

inline std::byte* in_frame(const Frame& frame, std::byte* bytes, uint32_t address, size_t size) {
  const uint32_t slot = (address >> variable_bits) - 1;
  const uint32_t offset = address & low_bits(variable_bits);
  if (slot >= frame.variables.size() || offset + size > frame.variables[slot].size) return nullptr;
  return bytes + frame.variables[slot].offset + offset;
}

inline std::byte* locate(const Instruction& instruction, Warp& warp, int lane, size_t size) {
  const uint64_t address = warp.registers[instruction.operands[0]][lane] + instruction.immediate;
  if (address & (size - 1)) refuse_access(misaligned_address, address, size);
  const auto is_in = [&](Space space, uint64_t window) {
    return instruction.space == space ||
           (instruction.space == Space::generic && (address ^ window) >> 32 == 0);
  };
  const Frame& local = warp.kernel.local;
  std::byte* const bytes = is_in(Space::shared, shared_window)
                               ? in_frame(warp.kernel.shared, warp.shared, address, size)
                           : is_in(Space::local, local_window)
                               ? in_frame(local, warp.local.data() + lane * local.size, address, size)
                               : warp.memory.find(address, size);
  if (!bytes) refuse_access(illegal_address, address, size);
  return bytes;
}

template <typename T, bool is_store>
void transfer(const Instruction& instruction, Warp& warp, Mask lanes) {
  const size_t size = instruction.items * sizeof(T);
  if (warp.counters.counts_traffic)
    count_traffic(instruction, warp, lanes, size, is_store ? warp.counters.stores : warp.counters.loads);
  for_each_lane(lanes, [&](int lane) {
    std::byte* bytes = locate(instruction, warp, lane, size);
    for (int i = 1; i <= instruction.items; ++i, bytes += sizeof(T)) {
      uint64_t& bits = warp.registers[instruction.operands[i]][lane];
      T item = narrow<T>(bits);
      if constexpr (is_store) {
        std::memcpy(bytes, &item, sizeof item);
      } else {
        std::memcpy(&item, bytes, sizeof item);
        bits = widen(item);
      }
    }
  });
}

/// Operands: the address, the old value, the argument.
template <typename Function, typename T>
void atomically(const Instruction& instruction, Warp& warp, Mask lanes) {
  for_each_lane(lanes, [&](int lane) {
    std::byte* const bytes = locate(instruction, warp, lane, sizeof(T));
    T old;
    std::memcpy(&old, bytes, sizeof old);
    const T next = Function()(old, narrow<T>(warp.registers[instruction.operands[2]][lane]));
    std::memcpy(bytes, &next, sizeof next);
    warp.registers[instruction.operands[1]][lane] = widen(old);
  });
}

}  // namespace simulator
