// PTX text: its directives, declarations and operands. What an opcode means is in instructions.cpp.

#include <bit>
#include <cctype>
#include <charconv>
#include <cstring>
#include <optional>
#include <unordered_map>

#include "tests/simulators/cuda/machine.h"

namespace simulator {
namespace {

constexpr uint32_t max_shared_bytes = 48 << 10;
constexpr uint32_t max_local_bytes = 512 << 10;
constexpr size_t max_parameter_bytes = 4096;

[[noreturn]] void refuse(std::string reason) { throw Refusal{invalid_ptx, std::move(reason)}; }

/// Words, which may hold dots, and single marks.
class Tokens {
 public:
  explicit Tokens(std::string_view text) : rest_(text) { next(); }

  int line = 1;
  [[nodiscard]] std::string_view peek() const { return token_; }

  std::string_view take() {
    if (token_.empty()) refuse("the text ends too soon");
    const std::string_view taken = token_;
    next();
    return taken;
  }

  bool accept(std::string_view token) { return token_ == token && (next(), true); }

  void expect(std::string_view token) {
    if (!accept(token)) refuse("expected `" + std::string(token) + "`, not `" + std::string(token_) + "`");
  }

 private:
  static bool is_in_word(char c) {
    return std::isalnum(static_cast<unsigned char>(c)) || c == '_' || c == '$' || c == '%' || c == '.';
  }

  void next() {
    while (!rest_.empty() &&
           (std::isspace(static_cast<unsigned char>(rest_[0])) || rest_.starts_with("//"))) {
      line += rest_[0] == '\n';
      rest_.remove_prefix(rest_[0] == '/' ? std::min(rest_.find('\n'), rest_.size()) : 1);
    }
    size_t length = 0;
    while (length < rest_.size() && is_in_word(rest_[length])) ++length;
    token_ = rest_.substr(0, std::max<size_t>(length, 1));
    rest_.remove_prefix(token_.size());
  }

  std::string_view rest_;
  std::string_view token_;
};

std::optional<uint64_t> read_digits(std::string_view word, int base) {
  uint64_t number = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), number, base);
  return error == std::errc() && end == word.data() + word.size() ? std::optional(number) : std::nullopt;
}

/// Of a type such as `.u64`; 0 for any other word.
uint32_t size_of(std::string_view word) {
  if (word.size() < 3 || !std::strchr("bsuf", word[1])) return 0;
  return read_digits(word.substr(2), 10).value_or(0) / 8;
}

class Parser {
 public:
  Parser(std::string_view text, GlobalMemory& memory) : tokens_(text), memory_(memory) {}

  Module parse(const std::function<void(const Module&)>& check_header) {
    try {
      header();
      check_header(module_);
      while (!tokens_.peek().empty()) definition();
    } catch (Refusal& refusal) {
      for (const uint64_t address : module_.allocations) memory_.free(address);
      refusal.reason = "line " + std::to_string(tokens_.line) + ": " + refusal.reason;
      throw;
    }
    return std::move(module_);
  }

 private:
  struct Declaration {
    std::string_view name;
    uint32_t item_size = 0;
    uint64_t size = 0;
  };
  /// What is declared between one pair of braces.
  struct Scope {
    std::unordered_map<std::string_view, RegisterId> names;
    std::map<std::string_view, uint64_t> series;  ///< `%r<9>`, whose members get a register when first used.
  };

  /// An integer, or the bits of a Float in hexadecimal.
  uint64_t number() {
    const bool is_negative = tokens_.accept("-");
    std::string_view word = tokens_.take();
    if (word.ends_with('U')) word.remove_suffix(1);
    const bool is_hexadecimal = word.size() > 2 && word[0] == '0' && std::strchr("xXdDfF", word[1]);
    const std::optional<uint64_t> bits =
        is_hexadecimal ? read_digits(word.substr(2), 16) : read_digits(word, 10);
    if (!bits) refuse("`" + std::string(word) + "` is not a number");
    return is_negative ? -*bits : *bits;
  }

  void header() {
    tokens_.expect(".version");
    const std::string_view version = tokens_.take();
    const size_t dot = version.find('.');
    const auto major = read_digits(version.substr(0, dot), 10),
               minor = read_digits(version.substr(dot + 1), 10);
    if (!major || !minor) refuse("the version is not a number");
    module_.version = static_cast<int>(10 * *major + *minor);
    tokens_.expect(".target");
    module_.target = tokens_.take();
    tokens_.expect(".address_size");
    tokens_.expect("64");
  }

  /// What follows the state space.
  Declaration declaration() {
    Declaration declared;
    while (tokens_.peek().starts_with('.')) {
      const std::string_view word = tokens_.take();
      if (word == ".align") {
        number();
      } else if (word != ".ptr" && word != ".global" && (declared.item_size = size_of(word)) == 0) {
        refuse("`" + std::string(word) + "` is not known in a declaration");
      }
    }
    declared.name = tokens_.take();
    declared.size = declared.item_size;
    if (tokens_.accept("[")) {
      declared.size *= number();
      tokens_.expect("]");
    }
    if (declared.size == 0) refuse("a variable has no size");
    return declared;
  }

  void definition() {
    tokens_.accept(".visible");
    if (tokens_.accept(".entry")) return entry();
    if (!tokens_.accept(".global")) refuse("`" + std::string(tokens_.peek()) + "` is not known in a module");
    const Declaration declared = declaration();
    const uint64_t address = module_.allocations.emplace_back(memory_.allocate(declared.size));
    globals_[declared.name] = address;
    std::memset(memory_.find(address, declared.size), 0, declared.size);
    if (tokens_.accept("=")) {
      const bool is_list = tokens_.accept("{");
      for (uint64_t next = address; next == address || tokens_.accept(","); next += declared.item_size) {
        const uint64_t bits = number();
        std::byte* item = memory_.find(next, declared.item_size);
        if (!item) refuse("there are too many initial values");
        std::memcpy(item, &bits, declared.item_size);
      }
      if (is_list) tokens_.expect("}");
    }
    tokens_.expect(";");
  }

  void entry() {
    kernel_ = {.name = std::string(tokens_.take())};
    scopes_.assign(1, {});
    labels_.clear();
    branches_.clear();
    tokens_.expect("(");
    size_t parameter_bytes = 0;
    while (tokens_.accept(".param")) {
      const Declaration declared = declaration();
      if (declared.size > sizeof(uint64_t)) refuse("only scalars are known as parameters");
      kernel_.parameters.push_back({kernel_.registers++, declared.size});
      scopes_[0].names[declared.name] = kernel_.constant(kernel_.parameters.size() << variable_bits);
      parameter_bytes = (parameter_bytes + 2 * declared.size - 1) / declared.size * declared.size;
      if (!tokens_.accept(",")) break;
    }
    if (parameter_bytes > max_parameter_bytes) refuse("the kernel has too many bytes of parameters");
    tokens_.expect(")");
    tokens_.expect("{");
    while (!scopes_.empty()) statement();
    kernel_.code.push_back({.flow = Flow::exit});
    for (const auto& [place, label] : branches_) {
      if (!labels_.contains(label)) refuse("there is no label `" + std::string(label) + "`");
      kernel_.code[place].immediate = labels_[label];
    }
    const std::string name = kernel_.name;
    module_.kernels[name] = std::make_shared<Kernel>(std::move(kernel_));
  }

  void declare_variable(Frame& frame, uint32_t limit) {
    const Declaration declared = declaration();
    if (frame.size + declared.size > limit) refuse("the kernel uses too much shared or local memory");
    frame.variables.push_back({frame.size, static_cast<uint32_t>(declared.size)});
    frame.size += declared.size;
    scopes_.back().names[declared.name] = kernel_.constant(frame.variables.size() << variable_bits);
  }

  void declare_registers() {
    tokens_.take();
    do {
      const std::string_view name = tokens_.take();
      if (tokens_.accept("<")) {
        scopes_.back().series[name] = number();
        tokens_.expect(">");
      } else {
        scopes_.back().names[name] = kernel_.registers++;
      }
    } while (tokens_.accept(","));
  }

  void statement() {
    if (tokens_.accept("{")) return scopes_.push_back({});
    if (tokens_.accept("}")) return scopes_.pop_back();
    if (tokens_.accept(".reg")) {
      declare_registers();
    } else if (tokens_.accept(".shared")) {
      declare_variable(kernel_.shared, max_shared_bytes);
    } else if (tokens_.accept(".local")) {
      declare_variable(kernel_.local, max_local_bytes);
    } else if (tokens_.accept(".pragma")) {
      while (tokens_.peek() != ";") tokens_.take();
    } else {
      return label_or_instruction();
    }
    tokens_.expect(";");
  }

  void label_or_instruction() {
    Instruction common{.line = tokens_.line};
    if (tokens_.accept("@")) {
      common.is_guard_negated = tokens_.accept("!");
      common.guard = value();
    }
    const std::string_view word = tokens_.take();
    if (tokens_.accept(":")) {
      labels_[word] = std::ssize(kernel_.code);
      return;
    }
    if (word == "bra" || word == "bra.uni") {
      common.flow = Flow::branch;
      branches_.emplace_back(kernel_.code.size(), tokens_.take());
      kernel_.code.push_back(common);
    } else {
      std::vector<Operand> operands;
      if (tokens_.peek() != ";") {
        do operands.push_back(operand());
        while (tokens_.accept(","));
      }
      decode(kernel_, word, operands, common);
    }
    tokens_.expect(";");
  }

  Operand operand() {
    Operand read;
    read.is_negated = tokens_.accept("!");
    read.is_address = tokens_.accept("[");
    const bool is_vector = tokens_.accept("{");
    do read.registers.push_back(value());
    while (tokens_.accept(is_vector ? "," : "|"));
    if (is_vector) tokens_.expect("}");
    if (read.is_address) {
      if (tokens_.accept("+")) read.offset = static_cast<int64_t>(number());
      tokens_.expect("]");
    }
    return read;
  }

  RegisterId value() {
    if (tokens_.peek() == "-" || std::isdigit(static_cast<unsigned char>(tokens_.peek().data()[0])))
      return kernel_.constant(number());
    const std::string_view name = tokens_.take();
    const std::string_view stem = name.substr(0, name.find_last_not_of("0123456789") + 1);
    for (auto scope = scopes_.rbegin(); scope != scopes_.rend(); ++scope) {
      if (const auto known = scope->names.find(name); known != scope->names.end()) return known->second;
      const auto series = scope->series.find(stem);
      if (series != scope->series.end() &&
          read_digits(name.substr(stem.size()), 10).value_or(UINT64_MAX) < series->second)
        return scope->names[name] = kernel_.registers++;
    }
    if (globals_.contains(name)) return kernel_.constant(globals_[name]);
    return special_register(name);
  }

  static RegisterId special_register(std::string_view name) {
    if (name == "_") return no_register;
    if (name == "%laneid") return lane_register;
    const std::pair<std::string_view, RegisterId> vectors[] = {{"%tid.", thread_registers},
                                                               {"%ntid.", block_size_registers},
                                                               {"%ctaid.", block_registers},
                                                               {"%nctaid.", grid_size_registers}};
    for (const auto& [prefix, first] : vectors) {
      if (name.substr(0, name.size() - 1) == prefix && 'x' <= name.back() && name.back() <= 'z')
        return first + (name.back() - 'x');
    }
    refuse("`" + std::string(name) + "` is not declared");
  }

  Tokens tokens_;
  GlobalMemory& memory_;
  Module module_;
  std::map<std::string_view, uint64_t> globals_;
  Kernel kernel_;
  std::vector<Scope> scopes_;
  std::map<std::string_view, int64_t> labels_;
  std::vector<std::pair<size_t, std::string_view>> branches_;
};

}  // namespace

Module parse_module(std::string_view text, GlobalMemory& memory,
                    const std::function<void(const Module&)>& check_header) {
  return Parser(text, memory).parse(check_header);
}

}  // namespace simulator
