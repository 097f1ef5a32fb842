#pragma once

#include "lang/diagnostics/span.h"
#include "lang/values/value.h"

namespace xetal {
class World;
}

/// Random numbers, the clock and files.
namespace xetal::primitives {

Value roll(const Value& limits, World& world);
Value timestamp();
Value delay(const Value& seconds, World& world);

Value put_file(const Value& text, const Value& path, World& world);
Value get_file(const Value& path, const World& world);
Value read_line(World& world);
void show_picture(const Value& document, World& world);

/// Paths start at the folder of the source file that holds `site`.
Value toml_list(const Value& path, const Value& key, const World& world, Span site);
Value toml_table(const Value& path_and_name, const Value& keys, const World& world, Span site);

}  // namespace xetal::primitives
