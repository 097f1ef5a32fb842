#include <algorithm>

#include "lang/machine/control.h"
#include "lang/machine/interpreter.h"
#include "lang/machine/operands.h"
#include "lang/primitives/primitives.h"
#include "lang/primitives/scalar.h"
#include "lang/primitives/scalar_operands.h"
#include "lang/values/cells.h"

namespace xetal::machine {
namespace {

using core::ItemHint;

Shape own_shape(const Value& value) { return join_shapes(shape_of(value), {}); }

/// Room for one result for each place of a shape.
std::vector<Value> results_for(std::span<const int64_t> shape) {
  check_item_count(item_count(shape));
  std::vector<Value> results;
  results.reserve(static_cast<size_t>(item_count(shape)));
  return results;
}

/// A result without items has the kind of the argument: characters, boxes, or numbers of the result's type.
ItemType empty_type_for(const Value& argument, ItemHint hint) {
  const ItemType type = item_type_of(argument);
  if (type == ItemType::character || type == ItemType::general) return type;
  return hint == ItemHint::character || hint == ItemHint::box ? type : item_type_for(hint, type);
}

Value gather_items(Interpreter& interpreter, Builtin caller, std::vector<Value>& results, Shape shape,
                   ItemType empty_type) {
  for (Value& result : results) {
    interpreter.force_deeply(result);
    expect_item(caller, result);
  }
  return array_of_items(results, std::move(shape), empty_type);
}

/// The result of one round of `e_ach`, whose functions each lacked `missing` arguments before it.
Value gather_each(Interpreter& interpreter, std::vector<Value>& results, Shape shape, ItemType empty_type,
                  uint32_t missing) {
  const bool waits = results.empty() ? missing >= 2 : results.front().is(Kind::function);
  if (!waits) return gather_items(interpreter, Builtin::each, results, std::move(shape), empty_type);
  Value waiting = Value::make<EachFunction>();
  auto& each = waiting.as<EachFunction>();
  each.functions_miss = results.empty() ? missing - 1 : missing_arguments(results.front());
  each.shape = std::move(shape);
  each.functions = std::move(results);
  each.empty_type = empty_type;
  return waiting;
}

/// The shape that scalar extension gives.
Shape paired_shape(std::span<const int64_t> left, std::span<const int64_t> right) {
  if (!left.empty() && !right.empty() && !same_shape(left, right)) fail_shapes_differ(left, right);
  return join_shapes(left.empty() ? right : left, {});
}

/// A table that has items, if its operand needs no calls.
std::optional<Value> table_directly(World& world, const Value& function, const Value& left,
                                    const Value& right, const Shape& shape) {
  if (const std::optional<Builtin> operand = bare_scalar(function, 2)) {
    return table_with_scalar(*operand, left, right, shape);
  }
  if (left.is(Kind::tuple) || right.is(Kind::tuple)) return std::nullopt;
  if (bare_builtin(function) == Builtin::right) {
    Value arguments[] = {integer_vector(shape), right};
    return run_primitive(Builtin::reshape, arguments, world);
  }
  if (bare_builtin(function) == Builtin::left) {
    Value arguments[] = {Value::integer(count_of(right)), with_shape(left, {count_of(left)})};
    return with_shape(run_primitive(Builtin::replicate, arguments, world), shape);
  }
  return std::nullopt;
}

}  // namespace

Routine each(Interpreter& interpreter, Value function, Value array, ItemHint hint) {
  interpreter.force_deeply(array);
  if (const std::optional<Builtin> operand = bare_scalar(function, 1); operand && count_of(array) > 0) {
    co_return run_scalar(*operand, std::move(array));
  }
  std::vector<Value> results = results_for(shape_of(array));
  for (int64_t i = 0; i < count_of(array); ++i) {
    Value result = co_await interpreter.invoke(function, item_at(array, i));
    results.push_back(std::move(result));
  }
  co_return gather_each(interpreter, results, own_shape(array), empty_type_for(array, hint),
                        missing_arguments(function));
}

Routine each_pair(Interpreter& interpreter, Value function, Value left, Value right, ItemHint hint) {
  if (missing_arguments(function) < 2) {
    // The function runs on each left item before it sees a right one.
    const Value waiting = co_await interpreter.perform(each(interpreter, function, std::move(left), hint));
    co_return co_await interpreter.invoke(waiting, std::move(right));
  }
  interpreter.force_deeply(left);
  interpreter.force_deeply(right);
  Shape shape = paired_shape(shape_of(left), shape_of(right));
  const int64_t count = item_count(shape);
  if (const std::optional<Builtin> operand = bare_scalar(function, 2); operand && count > 0) {
    co_return run_scalar(*operand, std::move(left), std::move(right));
  }
  std::vector<Value> results = results_for(shape);
  for (int64_t i = 0; i < count; ++i) {
    Value result = co_await interpreter.invoke(function, item_at(left, i), item_at(right, i));
    results.push_back(std::move(result));
  }
  co_return gather_each(interpreter, results, std::move(shape), empty_type_for(left, hint),
                        missing_arguments(function) - 1);
}

Routine complete_each(Interpreter& interpreter, Value waiting, Value array) {
  interpreter.force_deeply(array);
  const auto& each = waiting.as<EachFunction>();
  Shape shape = paired_shape(each.shape, shape_of(array));
  std::vector<Value> results = results_for(shape);
  for (int64_t i = 0, count = item_count(shape); i < count; ++i) {
    const Value& function = each.functions[each.shape.empty() ? 0 : static_cast<size_t>(i)];
    Value result = co_await interpreter.invoke(function, item_at(array, i));
    results.push_back(std::move(result));
  }
  co_return gather_each(interpreter, results, std::move(shape), each.empty_type, each.functions_miss);
}

Routine map_to_boxes(Interpreter& interpreter, Value function, Value array) {
  interpreter.force_deeply(array);
  std::vector<Value> results = results_for(shape_of(array));
  for (int64_t i = 0; i < count_of(array); ++i) {
    Value result = co_await interpreter.invoke(function, item_at(array, i));
    results.push_back(std::move(result));
  }
  for (Value& result : results) {
    interpreter.force_deeply(result);
    result = Value::make<Box>(std::move(result));
  }
  co_return array_of_items(results, own_shape(array), ItemType::general);
}

Routine table(Interpreter& interpreter, Value function, Value left, Value right, ItemHint hint) {
  interpreter.force_deeply(left);
  interpreter.force_deeply(right);
  Shape shape = join_shapes(shape_of(left), shape_of(right));
  check_item_count(item_count(shape));
  check_item_count(count_of(left));
  if (item_count(shape) > 0) {
    if (std::optional<Value> result = table_directly(interpreter.world(), function, left, right, shape)) {
      co_return std::move(*result);
    }
  }
  // Giving such a function its left argument alone would do nothing but take time.
  const bool takes_both = missing_arguments(function) >= 2;
  std::vector<Value> results = results_for(shape);
  for (int64_t row = 0; row < count_of(left); ++row) {
    Value partial;
    if (!takes_both) partial = co_await interpreter.invoke(function, item_at(left, row));
    for (int64_t column = 0; column < count_of(right); ++column) {
      Value result;
      if (takes_both) {
        result = co_await interpreter.invoke(function, item_at(left, row), item_at(right, column));
      } else {
        result = co_await interpreter.invoke(partial, item_at(right, column));
      }
      results.push_back(std::move(result));
    }
  }
  co_return gather_items(interpreter, Builtin::table, results, std::move(shape), empty_type_for(left, hint));
}

Routine map_cells(Interpreter& interpreter, Value function, Value rank, Value array, ItemHint hint) {
  interpreter.force_deeply(rank);
  interpreter.force(array);
  const int64_t wanted = to_integer(rank);
  const int64_t cell_rank =
      wanted >= 0 ? std::min(wanted, rank_of(array)) : std::max<int64_t>(0, rank_of(array) + wanted);
  if (cell_rank == rank_of(array)) co_return co_await interpreter.invoke(function, std::move(array));

  const std::span<const int64_t> frame =
      shape_of(array).first(static_cast<size_t>(rank_of(array) - cell_rank));
  std::vector<Value> results = results_for(frame);
  for (int64_t i = 0, count = item_count(frame); i < count; ++i) {
    Value result = co_await interpreter.invoke(function, subarray_at(array, cell_rank, i));
    results.push_back(std::move(result));
  }
  for (Value& result : results) interpreter.force_deeply(result);
  co_return assemble(results, frame, item_type_for(hint, item_type_of(array)));
}

Routine repeat(Interpreter& interpreter, Value function, Value count, Value state) {
  interpreter.force_deeply(count);
  for (int64_t left = to_count(count); left > 0; --left) {
    state = co_await interpreter.invoke(function, std::move(state));
  }
  co_return state;
}

Routine compose(Interpreter& interpreter, Value first, Value second, Value argument) {
  Value middle = co_await interpreter.invoke(first, std::move(argument));
  co_return co_await interpreter.invoke(second, std::move(middle));
}

}  // namespace xetal::machine
