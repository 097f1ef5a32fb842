#include <fmt/format.h>

#include <algorithm>

#include "codegen/kernels/host_work.h"
#include "codegen/mojo/mojo.h"
#include "ir/kir/ops.h"
#include "lang/values/cells.h"

namespace xetal::codegen::mojo {
namespace {

using kir::Scalar;
using Flush = HostWork::Flush;

constexpr std::string_view show = R"(

def show[T: DType](items: List[Scalar[T]], columns: Int):
    for i in range(len(items)):
        print(items[i], end="\n" if (i + 1) % columns == 0 else " ")
)";

std::string name_of(BufferId buffer) { return fmt::format("b{}", static_cast<size_t>(buffer)); }

Scalar argument_type(const xir::Node& input) {
  return input.item == xir::Item::real ? Scalar::f64 : Scalar::i64;
}

std::string print_launch(const HostWork& work, const Launch& launch, const std::string& indent) {
  std::string arguments;
  for (const BufferId buffer : launch.buffers) arguments += name_of(buffer) + ", ";
  for (size_t i = 0; i < launch.scalars.size(); ++i) {
    const auto& [bits, input] = launch.scalars[i];
    arguments +=
        (input ? fmt::format("input{}", *input) : literal(launch.kernel->functions[0].parameters[i], bits)) +
        ", ";
  }
  const auto [x, y, z] = launch.grid.groups;
  const std::string group =
      y * z == 1 ? "g, 0, 0" : fmt::format("g % {0}, g // {0} % {1}, g // {2}", x, y, x * y);
  return fmt::format(
      "{0}for g in range({1}):\n{0}    kernel_{2}({3}suspect, ({4}))\n"
      "{0}if suspect:\n{0}    raise Error(\"a check failed in kernel_{2}\")\n",
      indent, x * y * z, work.kernel_numbers.at(kir::hash(*launch.kernel)), arguments, group);
}

std::string print_steps(const HostWork& work, const std::vector<Step>& steps, const std::string& indent) {
  std::string text;
  for (const Step& step : steps) {
    if (const auto* repeat = std::get_if<Repeat>(&step.work)) {
      text += fmt::format("{}for _ in range({}):\n", indent, repeat->times);
      text += print_steps(work, repeat->steps, indent + "    ");
      for (const auto& [state, next] : repeat->swaps)
        text += fmt::format("{}    swap({}, {})\n", indent, name_of(state), name_of(next));
    } else {
      text += print_launch(work, std::get<Launch>(step.work), indent);
    }
  }
  return text;
}

std::string print_plan(const HostWork& work, size_t number) {
  const auto& [plan, inputs, results] = work.flushes[number].planned;
  const xir::Graph& graph = work.flushes[number].graph;
  const auto list_of = [&](std::optional<BufferId> buffer) {
    return fmt::format("List[{}]",
                       type_name(buffer ? work.flushes[number].planned.plan[*buffer].item : Scalar::i64));
  };
  std::vector<std::string> parameters;
  for (size_t i = 0; i < inputs.size(); ++i) {
    parameters.push_back(
        inputs[i] ? fmt::format("var {}: {}", name_of(*inputs[i]), list_of(inputs[i]))
                  : fmt::format("input{}: {}", i, type_name(argument_type(graph[graph.inputs[i]]))));
  }
  std::string body = "    var suspect = False\n";
  for (size_t i = 0; i < plan.buffers.size(); ++i) {
    const auto buffer = static_cast<BufferId>(i);
    if (std::ranges::count(inputs, buffer) > 0) continue;
    body += fmt::format("    var {} = {}(length={}, fill=0)\n", name_of(buffer), list_of(buffer),
                        std::max<int64_t>(plan[buffer].count, 1));
  }
  std::vector<std::string> types;
  std::string given;
  for (auto result = results.begin(); result != results.end(); ++result) {
    types.push_back(list_of(*result));
    const bool is_given_again = std::count(result, results.end(), *result) > 1;
    given += !*result ? types.back() + "(), " : name_of(**result) + (is_given_again ? ".copy(), " : "^, ");
  }
  return fmt::format("\n\ndef plan_{}({}) raises -> Tuple[{}]:\n{}{}    return ({})\n", number + 1,
                     fmt::join(parameters, ", "), fmt::join(types, ", "), body,
                     print_steps(work, plan.steps, "    "), given);
}

std::string print_input(const Flush& flush, size_t position, const Value& value) {
  const xir::Node& input = flush.graph[flush.graph.inputs[position]];
  const std::optional<BufferId> buffer = flush.planned.inputs[position];
  const Scalar type = buffer ? flush.planned.plan[*buffer].item : argument_type(input);
  std::vector<std::string> items;
  for (int64_t i = 0; i < input.items(); ++i) {
    const Value item = item_at(value, i);
    items.push_back(literal(type, input.item == xir::Item::real
                                      ? kir::bits_of_real(item.as_real(), Scalar::f64)
                                      : item.as_integer()));
  }
  return buffer ? fmt::format("[{}]", fmt::join(items, ", ")) : items[0];
}

std::string quoted(std::string_view text) {
  std::string spelt;
  for (const char byte : text) {
    const bool is_plain = static_cast<unsigned char>(byte) >= ' ' && byte != '"' && byte != '\\';
    spelt += is_plain ? std::string(1, byte) : fmt::format("\\x{:02x}", byte);
  }
  return '"' + spelt + '"';
}

std::string print_main(const Flush& flush, const Script& script) {
  std::string text = "\n\ndef main() raises:\n    var results = plan_1(\n";
  for (size_t i = 0; i < script.inputs.size(); ++i)
    text += fmt::format("        {},\n", print_input(flush, i, script.inputs[i]));
  text += "    )\n";
  for (const auto& piece : script.output) {
    if (const size_t* result = std::get_if<size_t>(&piece)) {
      const xir::Node& node = flush.graph[flush.graph.results[*result]];
      text += fmt::format("    show(results[{}], {})\n", *result, node.shape.empty() ? 1 : node.shape.back());
    } else {
      text += fmt::format("    print({}, end=\"\")\n", quoted(std::get<std::string>(piece)));
    }
  }
  return std::string(show) + text;
}

}  // namespace

std::string print_host(const HostWork& work) {
  std::string text;
  for (size_t i = 0; i < work.flushes.size(); ++i) text += print_plan(work, i);
  return work.script ? text + print_main(work.flushes[0], *work.script) : text;
}

}  // namespace xetal::codegen::mojo
