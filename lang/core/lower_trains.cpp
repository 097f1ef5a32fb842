// Lowering of trains. Each application is placed at its element, so that an error points there, and leaves
// a note that says what the train does with that element.

#include <fmt/core.h>

#include "lang/core/lowerer.h"
#include "lang/core/make.h"

namespace xetal::core {
namespace {

/// A train in the middle of a fork copies both sides, so nesting can double the size at each level.
constexpr size_t max_train_size = 1 << 16;

/// A note if `function` is a built-in, perhaps with operands, that does not take `given` more arguments.
std::optional<std::string> arity_note(const Expr& function, int given) {
  int operands = 0;
  const Expr* head = &function;
  for (; head->form == Form::apply || head->form == Form::axes; head = head->children[0].get()) {
    operands += head->form == Form::apply ? 1 : 0;
  }
  if (head->form != Form::builtin) return std::nullopt;
  const BuiltinInfo& builtin = info(head->builtin);
  const int wanted = builtin.arity - operands;
  if (wanted == given || wanted < 1) return std::nullopt;
  return fmt::format("`{}` takes {} argument{} here, but the train gives it {}", builtin.name, wanted,
                     wanted == 1 ? "" : "s", given);
}

}  // namespace

ExprPtr Lowerer::monadic_train(const Node& train) {
  const Span span = train.span;
  const BindingId argument = fresh(span, BindingKind::parameter);
  return make(Form::lambda, span, argument,
              expand_train(train, nullptr, [&] { return make(Form::variable, span, argument); }));
}

ExprPtr Lowerer::dyadic_train(const Node& application) {
  const Node& left = application[1];
  const Node& right = application[2];
  const BindingId r = fresh(right.span, BindingKind::local);
  const BindingId l = fresh(left.span, BindingKind::local);
  ExprPtr left_value = expression(left);
  ExprPtr right_value = expression(right);
  ExprPtr body = expand_train(
      application[0], [&] { return make(Form::variable, left.span, l); },
      [&] { return make(Form::variable, right.span, r); });
  return make(Form::let, application.span, r, std::move(right_value),
              make(Form::let, application.span, l, std::move(left_value), std::move(body)));
}

ExprPtr Lowerer::expand_train(const Node& train, const Argument& left, const Argument& right) {
  if (open_trains_++ == 0) train_size_ = 0;
  const auto side = [&](const Node* element) {
    return [&, element] {
      return apply_element(*element, left, right, left ? "both of its arguments" : "its argument");
    };
  };
  const Argument last = side(train.children.back());
  ExprPtr expanded;
  if (train.children.size() == 3) {
    expanded = apply_element(train[1], side(train.children[0]), last, "the results on either side");
  } else if (train[0].kind == syntax::NodeKind::train) {
    ExprPtr function = monadic_train(train[0]);
    expanded = make(Form::apply, train[0].span, std::move(function), last());
  } else {
    expanded = apply_element(train[0], nullptr, last, "the result on its right");
  }
  --open_trains_;
  return expanded;
}

ExprPtr Lowerer::apply_element(const Node& element, const Argument& left, const Argument& right,
                               const char* role) {
  const Span span = element.span;
  descend(span);
  if (train_size_ > max_train_size) {
    fail("too-deep", "the trains nested in the middle of these forks expand too far", span);
  }
  ExprPtr call;
  if (element.kind == syntax::NodeKind::train) {
    call = expand_train(element, left, right);
  } else {
    call = make(left ? Form::apply2 : Form::apply, span, expression(element));
    result_.annotations.push_back({span, fmt::format("the train applies this function to {}", role)});
    if (left) call->children.push_back(left());
    call->children.push_back(right());

    // A wrong number of arguments often shows only in the element that receives the result.
    const auto note_arity = [&](const Expr& application) {
      if (application.form != Form::apply && application.form != Form::apply2) return;
      const auto note =
          arity_note(*application.children[0], static_cast<int>(application.children.size()) - 1);
      if (note) result_.annotations.push_back({span, *note});
    };
    note_arity(*call);
    for (size_t i = 1; i < call->children.size(); ++i) note_arity(*call->children[i]);
  }
  --depth_;
  return call;
}

}  // namespace xetal::core
