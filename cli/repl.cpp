#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "cli/commands.h"
#include "cli/session.h"
#include "cli/text.h"
#include "lang/diagnostics/source_map.h"
#include "lang/display/views.h"
#include "lang/syntax/entries.h"

namespace xetal::cli {
namespace {

bool is_function(const TypedItem& item) { return item.name.find('_') != std::string::npos; }

class Repl {
 public:
  /// Entries come from `keyboard`, which is the program's own World unless that reads an events file.
  Repl(const Options& options, World& world, World& keyboard)
      : world_(world),
        keyboard_(keyboard),
        session_(options, world),
        frontend_(session_.workspace().frontend()) {}

  void run() {
    while (std::optional<std::string> line = read_line("xetal> ")) {
      const std::string_view text = trim(*line);
      if (text.starts_with(')')) {
        session_.workspace().report(attempt([&] { obey(text); }));
      } else if (text.starts_with("##")) {
        pending_comment_ += *line + '\n';
      } else {
        enter(finish_entry(std::move(*line)));
      }
    }
    if (keyboard_.input_is_terminal()) world_.write("\n");
    session_.write_statistics();
  }

 private:
  std::optional<std::string> read_line(std::string_view prompt) {
    if (keyboard_.input_is_terminal()) world_.write(prompt);
    world_.flush();
    return keyboard_.read_line();
  }

  std::string finish_entry(std::string entry) {
    for (bool is_open = syntax::is_unfinished(entry); is_open;) {
      const std::optional<std::string> line = read_line("    ...  ");
      if (!line) break;
      entry += '\n' + *line;
      // Lexing the whole entry again for each line of a long literal would take quadratic time.
      if (line->find_first_of(")]}\"") != std::string::npos) is_open = syntax::is_unfinished(entry);
    }
    return entry;
  }

  void enter(std::string entry) {
    if (!pending_comment_.empty()) comments_[session_.next_file()] = std::exchange(pending_comment_, {});
    session_.workspace().report(session_.enter({"repl", std::move(entry)}));
  }

  void obey(std::string_view command) {
    const std::vector<std::string_view> words = split_words(command);
    if (command == ")fns" || command == ")vars") {
      for (const TypedItem& item : frontend_.definitions()) {
        if (is_function(item) == (command == ")fns")) world_.write(typed_line(item));
      }
    } else if (words.size() == 2 && words[0] == ")def") {
      show_definition(words[1]);
    } else {
      fail("unknown-command",
           fmt::format("`{}` is not a workspace command: )fns, )vars, )def NAME", command));
    }
  }

  void show_definition(std::string_view name) {
    const std::vector<TypedItem> items = frontend_.definitions();
    const auto item =
        std::find_if(items.begin(), items.end(), [&](const TypedItem& i) { return i.name == name; });
    if (item == items.end()) fail("unknown-name", fmt::format("`{}` is not defined in this session", name));
    if (item->statement.placed()) {
      const auto comment = comments_.find(item->statement.file);
      std::string text = comment == comments_.end() ? "" : comment->second;
      text += frontend_.sources().text(item->statement);
      SourceMap shown;
      world_.write(display::decorated(shown, shown.add("repl", std::move(text))) + '\n');
    }
    world_.write(typed_line(*item));
  }

  World& world_;
  World& keyboard_;
  Session session_;
  Frontend& frontend_;
  std::string pending_comment_;
  std::map<uint32_t, std::string> comments_;  ///< The `##` lines directly above each entry that has any.
};

}  // namespace

Status run_repl(const Options& options, World& world) {
  World keyboard;
  Repl(options, world, options.events_file.empty() ? world : keyboard).run();
  return Status::success;
}

}  // namespace xetal::cli
