// Calls that the tracer takes apart into other calls, which it logs like the program's own: filters, whose
// length must first be measured, and updates that can reuse their argument's buffer.

#include <algorithm>
#include <utility>

#include "ir/lower/stager.h"
#include "ir/passes/cost.h"
#include "lang/machine/function.h"
#include "lang/values/cells.h"
#include "runtime/tracer/tracer.h"

namespace xetal::runtime {
namespace {

/// Copying fewer items than this costs less than the flush that an append in place needs.
constexpr int64_t min_appended_to = 4096;

Value operand(Builtin builtin) {
  return Value::make<BuiltinFunction>(builtin, Axes{}, core::ItemHint::unknown);
}
Value literal(int64_t number) { return Value::integer(number).as_literal(); }

/// Whether the value's buffer is its own, and nothing else can see the value.
bool is_spare(const Value& value) {
  if (!value.is(Kind::deferred) || !value.is_unique()) return false;
  auto& result = value.as<Result>();
  if (result.capacity > 0 && result.plain && result.plain->is(Kind::array) && result.plain->is_unique())
    result.plain.reset();
  return result.capacity > 0 && !result.plain && result.buffer.use_count() == 1;
}

}  // namespace

Value Tracer::derive(const Call& from, Builtin builtin, std::vector<Value> arguments,
                     std::optional<int64_t> measured_length) {
  return *lower_call({.builtin = builtin, .arguments = arguments, .site = from.site}, measured_length,
                     std::nullopt);
}

/// Nothing if a count is out of range, which is the reference primitive's to report.
std::optional<int64_t> Tracer::total_of(const Call& call, const Value& counts, int64_t greatest_count) {
  const std::optional<xir::Item> item = lower::Staged(counts).item();
  if (extents_of(counts).size() != 1 || item == xir::Item::real) return std::nullopt;
  if (extents_of(counts)[0] == 0) return 0;
  const auto reduce = [&](Builtin by, const Value& items) {
    return derive(call, Builtin::reduce, {operand(by), items});
  };
  if (item == xir::Item::boolean) return force(reduce(Builtin::add, counts)).as_integer();

  // Clipped, so that the sum cannot overflow.
  const Value total = reduce(
      Builtin::add, derive(call, Builtin::min,
                           {literal(greatest_count), derive(call, Builtin::max, {literal(0), counts})}));
  const Value least = reduce(Builtin::min, counts);
  const Value greatest = reduce(Builtin::max, counts);
  if (force(least).as_integer() < 0 || force(greatest).as_integer() > greatest_count) return std::nullopt;
  return force(total).as_integer();
}

bool Tracer::can_compact(const Value& mask, const Value& items) const {
  const bool is_mask = lower::Staged(mask).item() == xir::Item::boolean ||
                       (mask.is(Kind::deferred) && mask.as<Result>().range.within({0, 1}));
  const std::span<const int64_t> shape = extents_of(items);
  // Room for every item is free only where memory that is never touched is.
  return compiler_.schedule.device.is_cpu && is_mask && shape.size() == 1 && shape[0] > 1 &&
         same_shape(shape, extents_of(mask));
}

Value Tracer::compact(const Call& from, Value mask, Value items) {
  const Value both =
      derive(from, Builtin::replicate, {std::move(mask), std::move(items)}, lower::Stager::found_by_kernel);
  // Once only the log holds the arguments, they need not be stored.
  std::ranges::fill(from.arguments, Value());
  flush();
  const auto& padded = both.as<Tuple>().parts[0].as<Result>();
  if (padded.plain) return *padded.plain;
  const int64_t count = transfers_.to_host(both.as<Tuple>().parts[1]).as_integer();
  if (count == 0) return Array::make(padded.type, {0});
  Value kept = Value::make<Result>(padded.type, Shape{count});
  kept.as<Result>().buffer = padded.buffer;
  kept.as<Result>().capacity = padded.capacity;
  kept.as<Result>().range = padded.range;
  return kept;
}

std::optional<Value> Tracer::trace_filter(const Call& call) {
  const Value& array = call.arguments.back();
  if (call.builtin == Builtin::replicate && call.axes.empty() && can_compact(call.arguments[0], array))
    return compact(call, call.arguments[0], array);
  if (call.builtin == Builtin::replicate) {
    const std::optional<int64_t> total = total_of(call, call.arguments[0], max_items);
    if (!total) lower::refuse_arguments();
    return lower_call(call, total, std::nullopt);
  }

  const std::span<const int64_t> shape = extents_of(array);
  if (shape.empty() || call.axes.count > 1 || (!call.axes.empty() && call.axes.digits[0] > shape.size()))
    lower::refuse_arguments();
  const size_t axis = call.axes.empty() ? 0 : call.axes.digits[0] - 1;
  const Value positions = Array::make_progression({1, 1}, shape[axis]);
  if (call.builtin == Builtin::where) {
    if (can_compact(array, positions)) return compact(call, array, positions);
    const std::optional<int64_t> total = total_of(call, array, 1);
    if (!total) lower::refuse_arguments();
    return derive(call, Builtin::replicate, {array, positions}, total);
  }

  // The cells that are found at their own place.
  Shape places(shape.size());
  for (size_t i = 0; i < places.size(); ++i)
    places[i] = static_cast<int64_t>(i == axis ? 1 : i < axis ? i + 2 : i + 1);
  Value is_first;
  {
    const Value cells = axis == 0 ? array : derive(call, Builtin::transpose, {integer_vector(places), array});
    is_first = derive(call, Builtin::equal, {derive(call, Builtin::index_of, {cells, cells}), positions});
  }
  if (can_compact(is_first, array)) return compact(call, std::move(is_first), array);
  std::vector<Value> arguments = {is_first, array};
  return lower_call({Builtin::replicate, call.axes, call.result_hint, arguments, call.site},
                    total_of(call, is_first, 1), std::nullopt);
}

std::optional<Value> Tracer::update_in_place(const Call& call) {
  const Value& array = call.arguments[0];
  if (!array.is(Kind::deferred) || *numeric_items(array) <= xir::max_register_items) return std::nullopt;
  flush();
  if (!is_spare(array)) return std::nullopt;
  std::optional<Value> result = lower_call(call, std::nullopt, std::nullopt);
  flush(array.object());
  if (result->is(Kind::deferred) && result->as<Result>().buffer == array.as<Result>().buffer)
    result->as<Result>().capacity = array.as<Result>().capacity;
  return result;
}

/// Keeps room after the items, which doubles when it runs out, and amends the new cells into it.
std::optional<Value> Tracer::append_in_place(const Call& call) {
  // A Staged that lived on would be a second holder of the array.
  Shape shape = lower::Staged(call.arguments[0]).shape();
  Shape added = lower::Staged(call.arguments[1]).shape();
  if (added.size() + 1 == shape.size()) added.insert(added.begin(), 1);
  const bool fits = !shape.empty() && added.size() == shape.size() &&
                    std::equal(shape.begin() + 1, shape.end(), added.begin() + 1) &&
                    lower::Staged(call.arguments[0]).item() == lower::Staged(call.arguments[1]).item();
  if (!fits || item_count(shape) < min_appended_to || item_count(shape) > max_items / 2 || added[0] == 0 ||
      added[0] > shape[0] / 16)
    return std::nullopt;

  flush();
  const int64_t tally = std::exchange(shape[0], shape[0] + added[0]);
  Value roomy = is_spare(call.arguments[0]) ? call.arguments[0] : Value();
  if (!roomy.is(Kind::deferred) || roomy.as<Result>().capacity < item_count(shape)) {
    roomy = derive(call, Builtin::take, {Value::integer(2 * tally), call.arguments[0]});
    flush();
    if (!is_spare(roomy)) return std::nullopt;
  }
  auto& room = roomy.as<Result>();
  std::vector<Value> arguments = {
      Value::make<Result>(room.type, shape),
      Value::make<Tuple>(std::vector{Array::make_progression({tally + 1, 1}, added[0]), call.arguments[1]})};
  auto& longer = arguments[0].as<Result>();
  longer.buffer = std::move(room.buffer);
  longer.capacity = room.capacity;
  longer.range = room.range;
  return update_in_place({.builtin = Builtin::amend, .arguments = arguments, .site = call.site});
}

}  // namespace xetal::runtime
