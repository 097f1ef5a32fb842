#include "lang/machine/last_use.h"

#include <algorithm>
#include <iterator>

namespace xetal::machine {
namespace {

/// What an Op does to registers.
struct Effects {
  bool writes_a = false;
  bool reads_b = false;
  bool reads_c = false;
  bool takes_range = false;
};

Effects effects_of(Op op) {
  switch (op) {
    case Op::global: return {.writes_a = true};
    case Op::load:
    case Op::capture:
    case Op::part:
    case Op::make_cell:
    case Op::read_cell:
    case Op::delay:
    case Op::force:
    case Op::subscript:
    case Op::jump_if_strict: return {.writes_a = true, .reads_b = true};
    case Op::define:
    case Op::release_cell:
    case Op::expect_unit:
    case Op::print:
    case Op::jump_unless:
    case Op::result: return {.reads_b = true};
    case Op::assign: return {.reads_b = true, .reads_c = true};
    case Op::add:
    case Op::subtract:
    case Op::multiply:
    case Op::divide:
    case Op::div:
    case Op::mod:
    case Op::max:
    case Op::min:
    case Op::equal:
    case Op::not_equal:
    case Op::less:
    case Op::greater:
    case Op::less_equal:
    case Op::greater_equal:
    case Op::logical_and:
    case Op::logical_or:
    case Op::dyadic: return {.writes_a = true, .reads_b = true, .reads_c = true};
    case Op::primitive:
    case Op::tuple:
    case Op::strand:
    case Op::closure:
    case Op::call: return {.writes_a = true, .takes_range = true};
    case Op::tail_call: return {.takes_range = true};
    case Op::drop:
    case Op::jump:
    case Op::no_match:
    case Op::resume:
    case Op::call_rest:
    case Op::halt: break;
  }
  return {};
}

Step drop_of(uint32_t dead) { return {{.op = Op::drop, .a = dead}}; }

void drop_first(Block& block, const std::vector<uint32_t>& dead) {
  Block drops;
  for (const uint32_t index : dead) drops.push_back(drop_of(index));
  block.insert(block.begin(), drops.begin(), drops.end());
}

std::vector<uint32_t> only_in(const std::vector<uint32_t>& one, const std::vector<uint32_t>& other) {
  std::vector<uint32_t> difference;
  std::set_difference(one.begin(), one.end(), other.begin(), other.end(), std::back_inserter(difference));
  return difference;
}

/// Walks code backwards. Changes are logged so that the set can be put back after one way of a jump: copying
/// it instead would be quadratic in a long top level.
class Liveness {
 public:
  explicit Liveness(uint32_t registers) : live_(registers, false) {}

  [[nodiscard]] bool is_live(uint32_t index) const { return live_[index]; }

  void walk(Block& block) {
    Block reversed;
    reversed.reserve(block.size());
    for (auto step = block.rbegin(); step != block.rend(); ++step) {
      Instruction& instruction = step->instruction;
      const Effects effects = effects_of(instruction.op);
      if (effects.writes_a && !live_[instruction.a]) reversed.push_back(drop_of(instruction.a));
      if (!step->taken.empty()) walk_both_ways(*step);
      if (effects.writes_a) set(instruction.a, false);
      if (effects.takes_range) {
        for (uint32_t i = 0; i < instruction.c.number(); ++i) set(instruction.a + i, true);
      }
      // The interpreter reads c before b, so that b may move a register that both name.
      if (effects.reads_b) read(instruction.b);
      if (effects.reads_c) read(instruction.c);
      reversed.push_back(std::move(*step));
    }
    std::reverse(reversed.begin(), reversed.end());
    block = std::move(reversed);
  }

 private:
  void set(uint32_t index, bool live) {
    if (live_[index] == live) return;
    live_[index] = live;
    flipped_.push_back(index);
  }

  void read(Operand& operand) {
    if (operand.is_constant() || live_[operand.index()]) return;
    operand.mark_last_use();
    set(operand.index(), true);
  }

  /// The registers, in order, that the block needs and that are dead after it. Leaves the set as it was.
  std::vector<uint32_t> walk_aside(Block& block) {
    const size_t mark = flipped_.size();
    walk(block);
    std::vector<uint32_t> needed;
    std::copy_if(flipped_.begin() + static_cast<ptrdiff_t>(mark), flipped_.end(), std::back_inserter(needed),
                 [&](uint32_t index) { return live_[index]; });
    for (; flipped_.size() > mark; flipped_.pop_back()) live_[flipped_.back()].flip();
    std::erase_if(needed, [&](uint32_t index) { return live_[index]; });
    std::sort(needed.begin(), needed.end());
    needed.erase(std::unique(needed.begin(), needed.end()), needed.end());
    return needed;
  }

  void walk_both_ways(Step& step) {
    const std::vector<uint32_t> first = walk_aside(step.not_taken);
    const std::vector<uint32_t> second = walk_aside(step.taken);
    drop_first(step.not_taken, only_in(second, first));
    drop_first(step.taken, only_in(first, second));
    for (const uint32_t index : first) set(index, true);
    for (const uint32_t index : second) set(index, true);
  }

  std::vector<bool> live_;
  std::vector<uint32_t> flipped_;
};

}  // namespace

void mark_last_uses(Block& body, uint32_t inputs, uint32_t registers) {
  Liveness liveness(registers);
  liveness.walk(body);
  std::vector<uint32_t> unused;
  for (uint32_t index = 0; index < inputs; ++index) {
    if (!liveness.is_live(index)) unused.push_back(index);
  }
  drop_first(body, unused);
}

}  // namespace xetal::machine
