#pragma once

#include <string>
#include <string_view>

namespace xetal::macros {

/// If an expansion has a line over 80 columns, breaks it: a statement to a line inside braces, and at spaces
/// inside parentheses. Only separators and white space change. `before` is the text that it will follow.
std::string lay_out(const std::string& expansion, std::string_view before);

}  // namespace xetal::macros
