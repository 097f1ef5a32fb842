#include "ir/kir/idle_lanes.h"

#include <algorithm>

namespace xetal::kir {
namespace {

/// The i1 values and variables whose truth is known.
using Facts = std::vector<std::pair<Value, bool>>;

/// The ways by which one lane can reach a point: with the variable intact, and with it spoiled by the `set`
/// while the lane sat idle. Each has its own facts, which is how a spoiled lane is seen to leave a loop.
struct Ways {
  std::optional<Facts> intact;
  std::optional<Facts> spoiled;
};

void forget(Facts& facts, Value value) {
  std::erase_if(facts, [&](const auto& fact) { return fact.first == value; });
}

void join(std::optional<Facts>& into, const std::optional<Facts>& other) {
  if (!other) return;
  if (!into) into = other;
  std::erase_if(*into, [&](const auto& fact) { return std::count(other->begin(), other->end(), fact) == 0; });
}

void join(Ways& into, const Ways& other) {
  join(into.intact, other.intact);
  join(into.spoiled, other.spoiled);
}

void spoil(Ways& ways) {
  join(ways.spoiled, ways.intact);
  ways.intact.reset();
}

/// Follows one lane along every way through the variable's block.
class LaneWalk {
 public:
  LaneWalk(const Function& function, std::span<const LaneShape> shapes, Value variable,
           std::span<const BlockId> path)
      : function_(function), shapes_(shapes), variable_(variable), path_(path) {}

  bool reads_spoiled_value() {
    const BlockId home = *std::find_if(path_.begin(), path_.end(), [&](BlockId block) {
      return std::count(function_[block].begin(), function_[block].end(), variable_) != 0;
    });
    size_t known_loops = 0;
    do {
      known_loops = spoiled_loops_.size();
      Ways ways = {.intact = Facts()};
      walk(home, ways);
    } while (!found_ && spoiled_loops_.size() != known_loops);
    return found_;
  }

 private:
  void walk(BlockId block, Ways& ways) {
    for (const Value value : function_[block]) {
      if (found_) return;
      const Instruction& instruction = function_[value];
      if (instruction.op == Op::branch) {
        walk_branch(value, ways);
      } else if (!instruction.blocks.empty()) {
        walk_loop(value, ways);
      } else {
        if (ways.intact) learn(value, *ways.intact);
        if (ways.spoiled) learn(value, *ways.spoiled);
        if (instruction.op == Op::get) read(instruction.operands[0], ways);
        if (instruction.op == Op::set && instruction.operands[0] == variable_) {
          join(ways.intact, ways.spoiled);
          ways.spoiled.reset();
        }
      }
    }
  }

  void read(Value variable, const Ways& ways) { found_ |= variable == variable_ && ways.spoiled; }

  /// Whether the `set` can run in this block of the instruction while a lane waits outside it.
  bool leaves_idle(Value control, size_t block) const {
    const std::vector<BlockId>& blocks = function_[control].blocks;
    return shapes_[static_cast<size_t>(control)].diverges && block < blocks.size() &&
           std::count(path_.begin(), path_.end(), blocks[block]) != 0;
  }

  /// A vector runs the first arm and then the second.
  void walk_branch(Value value, Ways& ways) {
    const Instruction& branch = function_[value];
    Ways second = assuming(ways, branch.operands[0], false);
    ways = assuming(std::move(ways), branch.operands[0], true);
    walk(branch.blocks[0], ways);
    if (leaves_idle(value, 1)) spoil(ways);
    if (leaves_idle(value, 0)) spoil(second);
    if (branch.blocks.size() == 2) walk(branch.blocks[1], second);
    join(ways, second);
  }

  void walk_loop(Value value, Ways& ways) {
    const Instruction& loop = function_[value];
    join(ways.intact, ways.spoiled);
    if (!ways.intact) return;
    forget_assigned(loop.blocks[0], *ways.intact);
    const bool spoiled_before =
        ways.spoiled || std::count(spoiled_loops_.begin(), spoiled_loops_.end(), value) != 0;
    if (spoiled_before) ways.spoiled = ways.intact;

    Ways at_end = ways;
    walk(loop.blocks[0], at_end);
    if (loop.op == Op::repeat) {
      read(loop.operands[0], at_end);
      ways = assuming(at_end, loop.operands[0], false);
      at_end = assuming(std::move(at_end), loop.operands[0], true);
    } else {
      join(ways, at_end);
    }
    if (at_end.spoiled && !spoiled_before) spoiled_loops_.push_back(value);
    if (leaves_idle(value, 0)) spoil(ways);
  }

  void forget_assigned(BlockId block, Facts& facts) const {
    if (facts.empty()) return;
    for (const Value value : function_[block]) {
      if (function_[value].op == Op::set) forget(facts, function_[value].operands[0]);
      for (const BlockId inner : function_[value].blocks) forget_assigned(inner, facts);
    }
  }

  std::optional<bool> truth(Value value, const Facts& facts) const {
    if (function_[value].op == Op::constant) return function_[value].immediate != 0;
    for (const auto& [known, holds] : facts) {
      if (known == value) return holds;
    }
    return std::nullopt;
  }

  void learn(Value value, Facts& facts) const {
    const Instruction& instruction = function_[value];
    const auto operand = [&](size_t i) { return truth(instruction.operands[i], facts); };
    const Value subject = instruction.op == Op::set ? instruction.operands[0] : value;
    if (function_[subject].type.scalar != Scalar::i1) return;
    std::optional<bool> holds;
    switch (instruction.op) {
      case Op::variable:
      case Op::get: holds = operand(0); break;
      case Op::set:
        holds = operand(1);
        forget(facts, subject);
        break;
      case Op::bit_not:
        if (const std::optional<bool> opposite = operand(0)) holds = !*opposite;
        break;
      case Op::bit_and:
      case Op::bit_or: {
        const bool decisive = instruction.op == Op::bit_or;
        if (operand(0) == decisive || operand(1) == decisive) holds = decisive;
        if (operand(0) == !decisive && operand(1) == !decisive) holds = !decisive;
        break;
      }
      default: break;
    }
    if (holds) facts.emplace_back(subject, *holds);
  }

  /// The ways on which the condition can have this truth.
  Ways assuming(Ways ways, Value condition, bool holds) const {
    for (std::optional<Facts>* way : {&ways.intact, &ways.spoiled}) {
      if (!*way) continue;
      const std::optional<bool> known = truth(condition, **way);
      if (!known) (*way)->emplace_back(condition, holds);
      if (known == !holds) way->reset();
    }
    if (function_[condition].op != Op::bit_not) return ways;
    return assuming(std::move(ways), function_[condition].operands[0], !holds);
  }

  const Function& function_;
  std::span<const LaneShape> shapes_;
  Value variable_;
  std::span<const BlockId> path_;
  std::vector<Value> spoiled_loops_;  ///< Those that a spoiled lane can go round.
  bool found_ = false;
};

}  // namespace

bool idle_lanes_read(const Function& function, std::span<const LaneShape> shapes, Value variable,
                     std::span<const BlockId> path) {
  return LaneWalk(function, shapes, variable, path).reads_spoiled_value();
}

}  // namespace xetal::kir
