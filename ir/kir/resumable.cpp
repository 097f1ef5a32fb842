// A long loop is a *stop*: at the end of a turn a work-item may save its variables and leave the kernel. The
// next launch loads them, and skips everything on its way back to the stop, as in Binaryen's Asyncify.
//
// One variable, the *goal*, steers this. It is 0 while the work-item runs, a stop's number while it is on its
// way there, and minus that number once it has stopped. Stops are numbered in program order, so each block
// holds a range of them.

#include "ir/kir/resumable.h"

#include <algorithm>
#include <cstddef>
#include <utility>

#include "ir/kir/builder.h"
#include "ir/kir/ops.h"

namespace xetal::kir {
namespace {

/// A loop with constant bounds and no more turns than this, inner loops included, is left as it is.
constexpr int64_t short_turns = 64;

bool is_counted(Op op) { return op == Op::loop || op == Op::lanes; }
int64_t step_of(const Instruction& loop) { return loop.op == Op::loop ? loop.immediate : 1; }

struct Stops {
  int first = 0;
  int end = 0;
  [[nodiscard]] bool empty() const { return first == end; }
};

/// Where a function's stops are, and which values must outlast one.
class Analysis {
 public:
  struct Note {
    Stops stops;              ///< Inside the instruction; its own is the first.
    int64_t turn_cost = 0;    ///< Of a loop: one turn, with the least that its inner loops take.
    int stretch = 0;          ///< Instructions with no stop between them have the same.
    bool is_saved = false;    ///< It is used in another stretch.
    bool is_uniform = false;  ///< It is the same throughout a group.
  };

  explicit Analysis(const Function& function) : function_(function), notes_(function.instructions.size()) {
    least_turns_ = count_turns(BlockId{0});
    number_stops(BlockId{0});
    find_saved_values(BlockId{0});
  }

  const Note& operator[](Value value) const { return notes_[static_cast<size_t>(value)]; }
  [[nodiscard]] bool has_long_loop() const { return long_loops_ > 0; }
  [[nodiscard]] int64_t least_turns() const { return least_turns_; }
  /// A number that no stop has.
  [[nodiscard]] int past_all_stops() const { return next_stop_; }

  [[nodiscard]] Stops stops_in(BlockId block) const {
    const std::vector<Value>& values = function_[block];
    return values.empty() ? Stops{}
                          : Stops{(*this)[values.front()].stops.first, (*this)[values.back()].stops.end};
  }

 private:
  Note& note(Value value) { return notes_[static_cast<size_t>(value)]; }

  /// The turns that one pass over a block takes at least. Notes the long loops.
  int64_t count_turns(BlockId block) {
    int64_t turns = 0;
    for (const Value value : function_[block]) {
      const Instruction& instruction = function_[value];
      note(value).is_uniform = is_uniform(instruction);
      int64_t inside = 0;
      const int long_loops_before = long_loops_;
      for (const BlockId inner : instruction.blocks) inside += count_turns(inner);
      if (is_counted(instruction.op) || instruction.op == Op::repeat) {
        const int64_t total = (constant_turns(instruction) + 1) * (inside + 1);
        if (total > short_turns || long_loops_ > long_loops_before) {
          ++long_loops_;
          note(value).turn_cost = inside + 1;
        }
        inside = note(value).turn_cost > 0 ? note(value).turn_cost : total;
      }
      stops_together_ &= long_loops_ == long_loops_before || note(value).is_uniform;
      turns += inside;
    }
    return turns;
  }

  /// Or `short_turns`, if there may be more.
  [[nodiscard]] int64_t constant_turns(const Instruction& loop) const {
    if (!is_counted(loop.op)) return short_turns;
    const Instruction& begin = function_[loop.operands[0]];
    const Instruction& end = function_[loop.operands[1]];
    if (begin.op != Op::constant || end.op != Op::constant) return short_turns;
    const uint64_t length = static_cast<uint64_t>(std::max(end.immediate, begin.immediate)) - begin.immediate;
    return static_cast<int64_t>(std::min<uint64_t>(length / step_of(loop) + 1, short_turns));
  }

  [[nodiscard]] bool is_uniform(const Instruction& instruction) const {
    const Op op = instruction.op;
    return op != Op::local_id && (is_pure(op) || is_counted(op) || op == Op::branch) &&
           std::ranges::all_of(instruction.operands, [&](Value x) { return (*this)[x].is_uniform; });
  }

  /// If a group's work-items may stop at different places, some could miss a barrier. Then each barrier is a
  /// stop too, which the host lets them pass once all have arrived.
  void number_stops(BlockId block) {
    for (const Value value : function_[block]) {
      const Instruction& instruction = function_[value];
      note(value).stops.first = next_stop_;
      if (note(value).turn_cost > 0 || (instruction.op == Op::barrier && !stops_together_)) ++next_stop_;
      for (const BlockId inner : instruction.blocks) number_stops(inner);
      note(value).stops.end = next_stop_;
    }
  }

  void find_saved_values(BlockId block) {
    for (const Value value : function_[block]) {
      const bool has_stop = !note(value).stops.empty();
      stretch_ += has_stop;
      note(value).stretch = stretch_;
      for (const Value operand : function_[value].operands)
        note(operand).is_saved |=
            note(operand).stretch != stretch_ && info(function_[operand].op).rule != Rule::leaf;
      note(value).is_saved = has_stop && is_counted(function_[value].op);
      for (const BlockId inner : function_[value].blocks) {
        stretch_ += has_stop;
        find_saved_values(inner);
      }
      stretch_ += has_stop;
    }
  }

  const Function& function_;
  std::vector<Note> notes_;
  int64_t least_turns_ = 0;
  int long_loops_ = 0;
  bool stops_together_ = true;
  int next_stop_ = 1;
  int stretch_ = 0;
};

class Rewriter {
 public:
  Rewriter(const Kernel& kernel, const Analysis& analysis)
      : kernel_(kernel),
        function_(kernel.functions[0]),
        analysis_(analysis),
        values_(function_.instructions.size()) {}

  Resumable write() {
    for (const Scalar type : function_.parameters) parameters_.push_back(out_.parameter(type));
    declare_memories();
    goal_ = saved_variable(Scalar::i32);
    for (size_t i = 0; i < values_.size(); ++i) {
      if (analysis_[static_cast<Value>(i)].is_saved)
        values_[i] = saved_variable(function_.instructions[i].type.scalar);
    }
    lay_out_state();
    const Value turns =
        out_.sub(header(offsetof(ResumeHeader, turns)), out_.integer(analysis_.least_turns()));
    turns_ = out_.variable(out_.max(turns, out_.integer(1)));

    out_.branch(holds(offsetof(ResumeHeader, is_resumed)), [&] {
      for (const auto [variable, word] : saved_)
        out_.set(variable, from_word(out_.load(state_, of_item(word)), out_.type_of(variable)));
    });
    write_with_stops(BlockId{0});
    save();
    return {out_.finish(), item_words_, group_words_};
  }

 private:
  struct Saved {
    Value variable;
    int64_t word;
  };
  /// Local and shared arrays move into the state, which spares copying them there.
  struct Home {
    MemoryId memory;
    int64_t first_word = 0;
  };

  // ---- The state ----

  void declare_memories() {
    for (const Memory& memory : kernel_.memories) {
      Home& home = homes_.emplace_back();
      if (memory.space == Space::buffer) {
        home.memory = out_.buffer(memory.item);
      } else if (memory.space == Space::table) {
        home.memory = out_.table(memory.item, memory.contents);
      } else {
        int64_t& words = memory.space == Space::local ? item_words_ : group_words_;
        home.first_word = std::exchange(words, words + memory.count);
      }
    }
    state_ = out_.buffer(Scalar::i64);
  }

  Value saved_variable(Scalar type) {
    saved_.push_back({out_.variable(out_.integer(0, type)), item_words_++});
    return saved_.back().variable;
  }

  /// After the header come the groups' words, and then the work-items', interleaved.
  void lay_out_state() {
    const Value group = out_.position(Op::group_id);
    const Value groups = header(offsetof(ResumeHeader, groups));
    const Value start = out_.integer(sizeof(ResumeHeader) / 8);
    group_base_ = out_.add(start, out_.mul(group, out_.integer(group_words_)));
    Value item = group;
    items_ = groups;
    for (int dimension = 2; dimension >= 0; --dimension) {
      const Value size = out_.position(Op::group_size, dimension);
      item = out_.add(out_.mul(item, size), out_.position(Op::local_id, dimension));
      items_ = out_.mul(items_, size);
    }
    item_base_ = out_.add(out_.add(start, out_.mul(groups, out_.integer(group_words_))), item);

    const Value number = out_.add(header(offsetof(ResumeHeader, first_group)), group);
    const Value width = header(offsetof(ResumeHeader, grid_width));
    const Value height = header(offsetof(ResumeHeader, grid_height));
    const Value row = out_.div(number, width);
    const Value layer = out_.div(row, height);
    group_ids_ = {out_.sub(number, out_.mul(row, width)), out_.sub(row, out_.mul(layer, height)), layer};
  }

  Value in_header(size_t offset) { return out_.integer(static_cast<int64_t>(offset / 8)); }
  Value header(size_t offset) { return out_.load(state_, in_header(offset)); }
  Value holds(size_t offset) { return out_.ne(header(offset), out_.integer(0)); }
  Value of_item(Value word) { return out_.add(item_base_, out_.mul(word, items_)); }
  Value of_item(int64_t word) { return of_item(out_.integer(word)); }

  static Scalar bits_of(Scalar type) {
    return type == Scalar::f64 ? Scalar::i64 : type == Scalar::f32 ? Scalar::i32 : type;
  }
  Value to_word(Value value) {
    return out_.convert(out_.convert(value, bits_of(out_.type_of(value)), Op::bitcast), Scalar::i64);
  }
  Value from_word(Value word, Scalar type) {
    return out_.convert(out_.convert(word, bits_of(type)), type, Op::bitcast);
  }

  void save() {
    const Value goal = out_.get(goal_);
    const Value has_stopped = out_.lt(goal, stop(0));
    const Value next_goal =
        out_.select(has_stopped, out_.op(Op::neg, {goal}), stop(analysis_.past_all_stops()));
    out_.store(state_, of_item(saved_[0].word), to_word(next_goal));
    out_.branch(has_stopped, [&] {
      for (const auto [variable, word] : std::span(saved_).subspan(1))
        out_.store(state_, of_item(word), to_word(out_.get(variable)));
      out_.store(state_, in_header(offsetof(ResumeHeader, is_unfinished)), out_.integer(1));
      out_.branch(out_.le(out_.get(turns_), out_.integer(0)), [&] {
        out_.store(state_, in_header(offsetof(ResumeHeader, ran_out_of_turns)), out_.integer(1));
      });
    });
  }

  // ---- Code with stops ----

  Value stop(int number) { return out_.integer(number, Scalar::i32); }
  Value is_running() { return out_.eq(out_.get(goal_), stop(0)); }

  /// Whether a work-item enters: by the program's own condition, or on its way to a stop inside.
  Value enters(Value condition, Stops stops) {
    const Value offset = out_.sub(out_.get(goal_), stop(stops.first));
    return out_.select(is_running(), condition,
                       out_.op(Op::lt_unsigned, {offset, stop(stops.end - stops.first)}));
  }

  void write_with_stops(BlockId block) {
    const std::vector<Value>& values = function_[block];
    if (analysis_.stops_in(block).empty()) return copy(values);
    const auto has_stop = [&](Value value) { return !analysis_[value].stops.empty(); };
    for (auto next = values.begin(); next != values.end(); ++next) {
      const auto stretch = std::exchange(next, std::find_if(next, values.end(), has_stop));
      out_.branch(is_running(), [&] { copy({stretch, next}); });
      if (next == values.end()) break;
      const Op op = function_[*next].op;
      op == Op::branch ? write_branch(*next) : op == Op::barrier ? write_barrier(*next) : write_loop(*next);
    }
  }

  void write_branch(Value branch) {
    const std::vector<BlockId>& arms = function_[branch].blocks;
    for (size_t arm = 0; arm < arms.size(); ++arm) {
      const Value condition = use(function_[branch].operands[0]);
      out_.branch(enters(arm == 0 ? condition : out_.bit_not(condition), analysis_.stops_in(arms[arm])),
                  [&] { write_with_stops(arms[arm]); });
    }
  }

  void write_barrier(Value barrier) {
    const int number = analysis_[barrier].stops.first;
    const Value goal = out_.get(goal_);
    const Value after_waiting =
        out_.select(holds(offsetof(ResumeHeader, passes_barrier)), stop(0), stop(-number));
    out_.set(goal_, out_.select(is_running(), stop(-number),
                                out_.select(out_.eq(goal, stop(number)), after_waiting, goal)));
  }

  /// A short loop comes here too if it holds a barrier that is a stop. It is not one itself.
  void write_loop(Value self) {
    const Instruction& loop = function_[self];
    const Analysis::Note& note = analysis_[self];
    Value has_turn = out_.boolean(true);
    if (is_counted(loop.op)) {
      const Value begin = use(loop.operands[0]);
      out_.set(value_of(self), out_.select(is_running(), begin, use(self)));
      has_turn = out_.lt(begin, use(loop.operands[1]));
    }
    out_.branch(enters(has_turn, note.stops), [&] {
      if (note.turn_cost > 0) {
        const Value goal = out_.get(goal_);
        out_.set(goal_, out_.select(out_.eq(goal, stop(note.stops.first)), stop(0), goal));
      }
      out_.repeat([&] {
        write_with_stops(loop.blocks[0]);
        const Value again = out_.bit_and(is_running(), advance(self));
        return note.turn_cost > 0 ? pay_for_next_turn(note, again) : again;
      });
    });
  }

  /// Whether the loop has another turn.
  Value advance(Value self) {
    const Instruction& loop = function_[self];
    if (!is_counted(loop.op)) return out_.get(value_of(loop.operands[0]));
    const Value index = use(self);
    const Value next = out_.add(index, out_.integer(step_of(loop), out_.type_of(index)));
    out_.set(value_of(self), out_.select(is_running(), next, index));
    return out_.lt(next, use(loop.operands[1]));
  }

  /// The first turn is free, so that each launch makes progress.
  Value pay_for_next_turn(const Analysis::Note& loop, Value again) {
    const Value left =
        out_.sub(out_.get(turns_), out_.select(again, out_.integer(loop.turn_cost), out_.integer(0)));
    out_.set(turns_, left);
    const Value stops = out_.bit_and(again, out_.le(left, out_.integer(0)));
    out_.set(goal_, out_.select(stops, stop(-loop.stops.first), out_.get(goal_)));
    return out_.bit_and(again, out_.bit_not(stops));
  }

  // ---- Code without ----

  /// The copy of a value, or the variable that holds it if it is saved.
  Value& value_of(Value value) { return values_[static_cast<size_t>(value)]; }

  Value use(Value value) {
    const Instruction& instruction = function_[value];
    const int64_t immediate = instruction.immediate;
    if (instruction.op == Op::constant) return out_.integer(immediate, instruction.type.scalar);
    if (instruction.op == Op::parameter) return parameters_[immediate];
    if (instruction.op == Op::group_id) return group_ids_[immediate];
    if (info(instruction.op).rule == Rule::leaf)
      return out_.position(instruction.op, static_cast<int>(immediate));
    return analysis_[value].is_saved ? out_.get(value_of(value)) : value_of(value);
  }

  void define(Value self, Value value) {
    if (analysis_[self].is_saved) return out_.set(value_of(self), value);
    value_of(self) = function_[self].op == Op::variable ? out_.variable(value) : value;
  }

  void copy(std::span<const Value> values) {
    for (const Value value : values) {
      if (info(function_[value].op).rule != Rule::leaf) copy(value, function_[value]);
    }
  }

  void copy(Value self, const Instruction& instruction) {
    const auto x = [&](size_t i) { return use(instruction.operands[i]); };
    const auto block = [&](size_t i) {
      if (i < instruction.blocks.size()) copy(function_[instruction.blocks[i]]);
    };
    switch (const Op op = instruction.op) {
      case Op::load:
      case Op::store: return copy_access(self, instruction);
      case Op::atomic_max: {
        const Value index = x(0);
        return out_.atomic_max(homes_[instruction.immediate].memory, index, x(1));
      }
      case Op::variable: return define(self, x(0));
      case Op::get: return define(self, out_.get(value_of(instruction.operands[0])));
      case Op::set: return out_.set(value_of(instruction.operands[0]), x(1));
      case Op::fail_if: return out_.fail_if(x(0));
      case Op::failed: return define(self, out_.failed());
      case Op::barrier: return out_.barrier();
      case Op::branch: return out_.branch(x(0), [&] { block(0); }, [&] { block(1); });
      case Op::loop:
      case Op::lanes:
        return out_.loop(
            x(0), x(1), [&](Value index) { define(self, index), block(0); }, step_of(instruction));
      default:
        if (info(op).rule == Rule::convert)
          return define(self, out_.convert(x(0), instruction.type.scalar, op));
        return define(self, info(op).operands == 1   ? out_.op(op, {x(0)})
                            : info(op).operands == 2 ? out_.op(op, {x(0), x(1)})
                                                     : out_.op(op, {x(0), x(1), x(2)}));
    }
  }

  void copy_access(Value self, const Instruction& access) {
    const Memory& memory = kernel_.memories[access.immediate];
    const Home& home = homes_[access.immediate];
    const Value index = use(access.operands[0]);
    if (memory.space == Space::buffer || memory.space == Space::table) {
      if (access.op == Op::load) return define(self, out_.load(home.memory, index));
      return out_.store(home.memory, index, use(access.operands[1]));
    }
    const Value word = out_.add(index, out_.integer(home.first_word));
    const Value place = memory.space == Space::local ? of_item(word) : out_.add(group_base_, word);
    if (access.op == Op::load) return define(self, from_word(out_.load(state_, place), memory.item));
    out_.store(state_, place, to_word(use(access.operands[1])));
  }

  const Kernel& kernel_;
  const Function& function_;
  const Analysis& analysis_;
  Builder out_;
  std::vector<Value> values_;
  std::vector<Value> parameters_;
  std::vector<Home> homes_;
  std::vector<Saved> saved_;  ///< The goal is the first.
  int64_t item_words_ = 0;
  int64_t group_words_ = 0;
  MemoryId state_{};
  std::array<Value, 3> group_ids_{};
  Value goal_{};
  Value turns_{};
  Value items_{};
  Value item_base_{};
  Value group_base_{};
};

}  // namespace

std::optional<Resumable> make_resumable(const Kernel& kernel) {
  const Analysis analysis(kernel.functions[0]);
  if (!analysis.has_long_loop()) return std::nullopt;
  return Rewriter(kernel, analysis).write();
}

}  // namespace xetal::kir
