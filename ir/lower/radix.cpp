#include "ir/lower/control.h"
#include "ir/lower/families.h"
#include "ir/xir/views.h"
#include "lang/values/cells.h"

namespace xetal::lower {
namespace {

constexpr int64_t max_encoded_digits = 256;
/// Decoding more digits than this is a loop.
constexpr int64_t max_unrolled_digits = 32;

}  // namespace

Staged lower_encode(const Lowering& call) {
  xir::Builder& graph = call.graph;
  const NodeId radices = xir::as_array(graph, call.stager.integer_node(call.arguments[0]));
  NodeId rest = call.stager.integer_node(call.arguments[1]);
  if (graph[radices].rank() > 1 || graph[rest].rank() > 1) refuse_arguments();
  const int64_t count = graph[radices].items();
  if (count > max_encoded_digits) refuse("it has far more digits than an Int");
  const Shape shape = join_shapes(call.arguments[0].shape(), call.shape(rest));
  if (item_count(shape) == 0) return call.stager.staged(graph.zeros(Item::integer, shape));

  const NodeId zero = graph.integer(0);
  std::optional<NodeId> digits;
  for (int64_t place = count; place-- > 0;) {
    const NodeId radix = xir::cell(graph, radices, 0, place);
    const NodeId takes_all = graph.map(ScalarOp::eq, {radix, zero});
    const NodeId divisor = graph.select(takes_all, graph.integer(1), radix);
    const NodeId digit = xir::insert_axis(
        graph, graph.select(takes_all, rest, graph.map(ScalarOp::mod, {rest, divisor})), 0, 1);
    digits = digits ? graph.concat(0, {digit, *digits}) : digit;
    if (place > 0) rest = graph.select(takes_all, zero, graph.map(ScalarOp::idiv, {rest, divisor}));
  }
  return call.stager.staged(graph.reshape(*digits, shape));
}

Staged lower_decode(const Lowering& call) {
  Stager& stager = call.stager;
  xir::Builder& graph = call.graph;
  NodeId radices = call.node(0);
  NodeId digits = xir::as_array(graph, call.node(1));
  if (graph[radices].rank() > 1 || graph[digits].rank() > 2 || graph[digits].items() == 0) refuse_arguments();
  const int64_t count = call.shape(digits)[0];
  if (graph[radices].rank() == 0) radices = graph.broadcast(radices, {count});
  if (graph[radices].items() != count) refuse_arguments();
  unify_items(graph, radices, digits);
  const Item item = graph[digits].item == Item::real ? Item::real : Item::integer;
  const Staged tables[] = {stager.staged(graph.cast(radices, item)), stager.staged(graph.cast(digits, item))};

  const auto take_digit = [&](const Staged& state) {
    xir::Builder& body = stager.graph();
    const NodeId place = stager.node(state.part(1));
    const NodeId position = body.position(place, count);
    const NodeId shifted =
        body.map(ScalarOp::mul, {stager.node(state.part(0)), body.gather(stager.node(tables[0]), position)});
    const NodeId total = body.map(ScalarOp::add, {shifted, body.gather(stager.node(tables[1]), position)});
    const NodeId next = body[place].op == Op::constant ? body.integer(body[place].number + 1)
                                                       : body.map(ScalarOp::add, {place, body.integer(1)});
    return Staged::pair(stager.staged(total), stager.staged(next));
  };
  Shape columns = call.shape(digits);
  columns.erase(columns.begin());
  Staged state = Staged::pair(stager.staged(graph.zeros(item, columns)), Value::integer(1).as_literal());
  if (count > max_unrolled_digits) return stage_counted_loop(stager, count, state, take_digit).part(0);
  for (int64_t place = 0; place < count; ++place) state = take_digit(state);
  return state.part(0);
}

}  // namespace xetal::lower
