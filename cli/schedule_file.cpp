#include "cli/schedule_file.h"

#include <fmt/core.h>
#include <toml++/toml.h>

#include <algorithm>
#include <climits>
#include <span>

#include "cli/errors.h"
#include "cli/text.h"
#include "runtime/files/file.h"

namespace xetal::cli {
namespace {

using toml::node_type;

struct Key {
  std::string_view name;
  node_type type;
};

/// The last two only describe the file.
constexpr Key keys[] = {
    {"float", node_type::string},         {"int", node_type::string},    {"division", node_type::string},
    {"work_group", node_type::integer},   {"tile", node_type::integer},  {"loop_turns", node_type::integer},
    {"cuda_compiler", node_type::string}, {"device", node_type::string}, {"tested", node_type::boolean}};

size_t position_among(std::span<const std::string_view> names, std::string_view value,
                      std::string_view label) {
  const auto found = std::ranges::find(names, value);
  if (found != names.end()) return static_cast<size_t>(found - names.begin());
  std::string known;
  for (const std::string_view name : names) known += fmt::format("{}{}", known.empty() ? "" : ", ", name);
  throw UsageError(fmt::format("{} takes one of {}, not `{}`", label, known, value));
}

int size_from(int least, std::string_view value, std::string_view label) {
  const std::optional<int> size = parse_number<int>(value);
  if (size && *size >= least) return *size;
  throw UsageError(
      fmt::format("{} takes a whole number from {} to {}, not `{}`", label, least, INT_MAX, value));
}

void read_entry(codegen::Overrides& overrides, std::string_view name, const toml::node& value) {
  const Key* key = std::ranges::find(keys, name, &Key::name);
  if (key == std::end(keys)) {
    std::string known;
    for (const Key& each : keys) known += fmt::format("{}{}", known.empty() ? "" : ", ", each.name);
    throw UsageError(fmt::format("`{}` is not a key of a schedule; those are {}", name, known));
  }
  if (value.type() != key->type) {
    throw UsageError(fmt::format("`{}` takes {}", name,
                                 key->type == node_type::string    ? "a string"
                                 : key->type == node_type::integer ? "a whole number"
                                                                   : "true or false"));
  }
  const std::string text =
      value.is_integer() ? std::to_string(value.as_integer()->get()) : value.value_or(std::string());
  set_override(overrides, name, text, fmt::format("`{}`", name));
}

}  // namespace

void set_override(codegen::Overrides& overrides, std::string_view key, std::string_view value,
                  std::string_view label) {
  if (key == "float") {
    overrides.floats = static_cast<codegen::Floats>(position_among(codegen::floats_names, value, label));
  } else if (key == "division") {
    overrides.division =
        static_cast<codegen::DivisionMethod>(position_among(codegen::division_names, value, label));
  } else if (key == "cuda_compiler") {
    overrides.cuda_compiler =
        static_cast<codegen::CudaCompiler>(position_among(codegen::cuda_compiler_names, value, label));
  } else if (key == "work_group") {
    overrides.work_group = size_from(1, value, label);
  } else if (key == "tile") {
    overrides.tile = size_from(0, value, label);
  } else if (key == "loop_turns") {
    overrides.loop_turns = size_from(1, value, label);
  } else if (key == "int" && value != "i64") {
    throw UsageError(
        fmt::format("{} can only be i64, not `{}`: a narrower Int would change results and overflow errors. "
                    "Kernels already use 32 bits where a value's range allows",
                    label, value));
  }
}

codegen::Overrides read_schedule_file(const std::string& path) {
  const std::string text = runtime::read_file(path);
  codegen::Overrides overrides;
  toml::source_index line = 0;
  try {
    const toml::table table = toml::parse(text);
    for (const auto& [key, value] : table) {
      line = key.source().begin.line;
      read_entry(overrides, key.str(), value);
    }
  } catch (const toml::parse_error& error) {
    fail("bad-schedule", fmt::format("{}:{}: {}", path, error.source().begin.line, error.description()));
  } catch (const UsageError& error) {
    fail("bad-schedule", fmt::format("{}:{}: {}", path, line, error.diagnostic.message));
  }
  return overrides;
}

}  // namespace xetal::cli
