#include "ir/xir/text.h"

#include <fmt/core.h>

#include <bit>
#include <charconv>

#include "ir/xir/facts.h"
#include "ir/xir/verify.h"
#include "lang/diagnostics/diagnostic.h"
#include "lang/values/cells.h"

namespace xetal::xir {
namespace {

constexpr std::string_view item_names[] = {"bool", "i64", "f64"};
constexpr int max_region_depth = 256;

bool names_scalar_op(Op op) { return op == Op::map || op == Op::reduce || op == Op::scan; }

std::string numbers_text(const std::vector<int64_t>& numbers) {
  return numbers.empty() ? "" : shape_text(numbers);
}

void print_graph(std::string& out, const Graph& graph, const std::string& indent);

void print_node(std::string& out, const Node& node, const std::string& indent) {
  out += info(node.op).name;
  if (names_scalar_op(node.op) && node.regions.empty()) out += fmt::format(" {}", name(node.scalar));
  if (!has_parts(node.op)) out += fmt::format(" {}", item_names[static_cast<size_t>(node.item)]);
  out += fmt::format(" [{}]", numbers_text(node.shape));
  if (node.op == Op::constant) {
    out += node.item == Item::real ? fmt::format(" {}", std::bit_cast<double>(node.number))
                                   : fmt::format(" {}", node.number);
  }
  for (const NodeId operand : node.operands) out += fmt::format(" %{}", operand);
  if (!info(node.op).number.empty()) out += fmt::format(" {}={}", info(node.op).number, node.number);
  if (node.count != 0) out += fmt::format(" count={}", node.count);
  for (const AxisMap& map : node.axes) {
    out += fmt::format(" ({} : {}{})", map.offset, numbers_text(map.strides), map.wraps ? " wrap" : "");
  }
  if (is_input(node.op) && node.item == Item::integer && node.range != Interval{}) {
    out +=
        fmt::format(" {} {} {}", node.range_is_sure ? "within" : "checked", node.range.low, node.range.high);
  }
  for (const Region& region : node.regions) {
    out += " {\n";
    print_graph(out, *region, indent + "  ");
    out += indent + "}";
  }
}

void print_graph(std::string& out, const Graph& graph, const std::string& indent) {
  for (NodeId id = 0; id < graph.size(); ++id) {
    out += fmt::format("{}%{} = ", indent, id);
    print_node(out, graph[id], indent);
    out += '\n';
  }
  for (const NodeId result : graph.results) out += fmt::format("{}output %{}\n", indent, result);
}

class Parser {
 public:
  explicit Parser(std::string_view text) : rest_(text) { advance(); }

  Graph graph(int depth) {
    if (depth > max_region_depth) refuse("regions nest too deeply");
    Graph graph;
    while (word_ != (depth == 0 ? "" : "}")) {
      if (accept("output")) {
        graph.results.push_back(reference(graph.size()));
      } else if (!accept("\n")) {
        add_node(graph, depth);
      }
    }
    return graph;
  }

 private:
  [[noreturn]] void refuse(std::string_view problem) const {
    fail("bad-xir", fmt::format("line {}: {}", line_, problem));
  }

  void advance() {
    constexpr std::string_view marks = "\n[](){}=:%";
    line_ += word_ == "\n";
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r"), rest_.size()));
    if (rest_.starts_with('#')) rest_.remove_prefix(std::min(rest_.find('\n'), rest_.size()));
    const bool is_mark = !rest_.empty() && marks.find(rest_[0]) != std::string_view::npos;
    word_ = rest_.substr(0, is_mark ? 1 : rest_.find_first_of(" \t\r#\n[](){}=:%"));
    rest_.remove_prefix(word_.size());
  }

  bool accept(std::string_view word) {
    if (word_ != word) return false;
    advance();
    return true;
  }

  void expect(std::string_view word) {
    if (!accept(word)) refuse(fmt::format("expected `{}`, found `{}`", word, word_));
  }

  template <class T = int64_t>
  T number() {
    T value{};
    const auto [end, error] = std::from_chars(word_.data(), word_.data() + word_.size(), value);
    if (error != std::errc{} || end != word_.data() + word_.size()) {
      refuse(fmt::format("expected a number, found `{}`", word_));
    }
    advance();
    return value;
  }

  NodeId reference(NodeId defined) {
    expect("%");
    const auto id = number<NodeId>();
    if (id >= defined) refuse(fmt::format("%{} is not defined yet", id));
    return id;
  }

  void read_op_and_type(Node& node) {
    size_t op = 0;
    while (op < std::size(op_table) && !accept(op_table[op].name)) ++op;
    if (op == std::size(op_table)) refuse(fmt::format("`{}` is not an op", word_));
    node.op = static_cast<Op>(op);
    if (const std::optional<ScalarOp> scalar = find_scalar_op(word_); scalar && names_scalar_op(node.op)) {
      node.scalar = *scalar;
      advance();
    }
    if (!has_parts(node.op)) {
      size_t item = 0;
      while (item < std::size(item_names) && !accept(item_names[item])) ++item;
      if (item == std::size(item_names)) refuse(fmt::format("`{}` is not an item type", word_));
      node.item = static_cast<Item>(item);
    }
    for (expect("["); !accept("]");) node.shape.push_back(number());
  }

  void read_attributes(Node& node) {
    if (const std::string_view key = info(node.op).number; !key.empty()) {
      expect(key);
      expect("=");
      node.number = number();
    }
    if (accept("count")) {
      expect("=");
      node.count = number<uint32_t>();
    }
    while (accept("(")) {
      AxisMap& map = node.axes.emplace_back(AxisMap{number()});
      for (expect(":"); word_ != ")" && word_ != "wrap";) map.strides.push_back(number());
      map.wraps = accept("wrap");
      expect(")");
    }
    node.range_is_sure = word_ != "checked";
    if (accept("within") || accept("checked")) node.range = {number(), number()};
  }

  void add_node(Graph& graph, int depth) {
    if (reference(graph.size() + 1) != graph.size()) refuse("nodes must be numbered in order");
    expect("=");
    Node node;
    read_op_and_type(node);
    if (node.op == Op::constant) {
      node.number = node.item == Item::real ? std::bit_cast<int64_t>(number<double>()) : number();
    }
    while (word_ == "%") node.operands.push_back(reference(graph.size()));
    read_attributes(node);
    for (; accept("{"); expect("}")) node.regions.push_back(std::make_shared<Graph>(this->graph(depth + 1)));
    if (const std::optional<std::string> fault = find_fault(graph, node)) refuse(*fault);
    infer_facts(graph, node);
    if (is_input(node.op)) graph.inputs.push_back(graph.size());
    graph.nodes.push_back(std::move(node));
  }

  std::string_view rest_;
  std::string_view word_;
  int line_ = 1;
};

}  // namespace

std::string print(const Graph& graph) {
  std::string out;
  print_graph(out, graph, "");
  return out;
}

Graph parse(std::string_view text) { return Parser(text).graph(0); }

}  // namespace xetal::xir
