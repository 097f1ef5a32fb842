// The machine's side of the ArrayDomain protocol, against a domain that puts off all it can.

#include "lang/machine/machine.h"

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "lang/frontend/frontend.h"
#include "lang/machine/function.h"
#include "lang/machine/reference.h"
#include "lang/primitives/world.h"
#include "lang/values/cells.h"
#include "lang/values/deferred.h"

namespace xetal {
namespace {

struct Promise final : Deferred {
  using Deferred::Deferred;
  std::optional<Value> value;
};

/// Puts off `+`, `-`, `d_iv` and prints, and replays them when it must.
class Procrastinator final : public ArrayDomain {
 public:
  explicit Procrastinator(World& world) : world_(world) {}

  std::optional<Value> apply(const Call& call) override {
    std::string& line = offers.emplace_back(info(call.builtin).name);
    for (const uint8_t axis : call.axes.list()) line += "_" + std::to_string(axis);
    for (const Value& argument : call.arguments) {
      line += argument.is(Kind::function) ? " f"
              : !argument.is_object()     ? (argument.is_literal() ? " literal" : " scalar")
              : argument.is_unique()      ? " unique"
                                          : " shared";
    }
    if (call.builtin != Builtin::add && call.builtin != Builtin::subtract && call.builtin != Builtin::div)
      return {};
    const Shape shape = std::max(shape_in(call.arguments[0]), shape_in(call.arguments[1]));
    Value promise = Value::make<Promise>(ItemType::integer, shape);
    pending_.push_back({call, {call.arguments.begin(), call.arguments.end()}, promise});
    return promise;
  }

  std::optional<Value> call(const Value& closure, std::span<const Value> arguments,
                            const CallSite& site) override {
    offers.push_back("call " + std::to_string(arguments[0].as_integer()));
    if (!takes_calls) return {};
    return apply_reference(world_, closure, arguments, site, known);
  }

  Value force(const Value& deferred) override {
    ++forces;
    drain();
    return known(deferred);
  }

  bool defer_print(const Value& value) override {
    pending_.push_back({{Builtin::print}, {value}, Value::make<Promise>(ItemType::integer, Shape())});
    return true;
  }

  void drain() override {
    for (Work& work : std::exchange(pending_, {})) {
      work.call.arguments = work.arguments;
      work.promise.as<Promise>().value = run_reference(world_, work.call, known);
    }
  }

  std::vector<std::string> offers;
  int forces = 0;
  bool takes_calls = false;

 private:
  struct Work {
    Call call;
    std::vector<Value> arguments;
    Value promise;
  };

  static Value known(const Value& deferred) { return deferred.as<Promise>().value.value(); }
  static Shape shape_in(const Value& value) {
    return value.is(Kind::deferred) ? value.as<Deferred>().shape : join_shapes(shape_of(value), {});
  }

  World& world_;
  std::vector<Work> pending_;
};

struct Session {
  explicit Session(bool has_domain, MachineOptions options = {})
      : machine(world, frontend.bindings(), has_domain ? &domain : nullptr, options) {
    world.random_state = 1;
    world.redirect_output([this](std::string_view text) { output += text; });
  }

  /// What the text prints, and then its error's code and place.
  std::string run(const std::string& text) {
    try {
      machine.run(std::make_shared<core::Program>(frontend.check("test", text).program));
    } catch (const Failure& failure) {
      frontend.rollback();
      world.write(failure.diagnostic.code + " at " + std::to_string(failure.diagnostic.span.begin));
    }
    world.flush();
    return std::exchange(output, {});
  }

  std::string output;
  World world;
  Frontend frontend;
  Procrastinator domain{world};
  Machine machine;
};

using Lines = std::vector<std::string>;

Lines offers_for(const std::string& text, MachineOptions options = {}) {
  Session session(true, options);
  session.run(text);
  return session.domain.offers;
}

TEST(Machine, PuttingWorkOffChangesNothing) {
  for (const char* text : {
           "1\n_ := 1 2 d_iv 0\n2",
           "_ := 1 2 d_iv 0\n9 s_elect 1 2",
           "_ := 1 2 d_iv 0\n'{ @ -> 1 } []T_RAP '{ e -> []R_ECOVER 2 }",
           "'{ @ -> _ := 1 2 d_iv 0; 1 } []T_RAP '{ e -> []R_ECOVER 2 }",
           ("'{ @ -> '{ @ -> 1 d_iv 0 } []T_RAP '{ e -> []R_ECOVER 1 2 d_iv 0 } } "
            "[]T_RAP '{ e -> []R_ECOVER 3 }"),
           "n! := 0\n'{ @ -> _ := 1 2 d_iv 0; n! := 1 } []T_RAP '{ e -> []R_ECOVER n! }",
           "_ := '{ @ -> _ := 1 2 d_iv 0; r_oll! 9 } []T_RAP '{ e -> []R_ECOVER 0 }\nr_oll! 1000",
           "'{ @ -> _ := 1 2 d_iv 0; 1 []W_ARN \"w\" \"\" } []T_RAP '{ e -> []R_ECOVER t_ally []E_CODE e }",
           "'{ @ -> 1 2 d_iv 0 } []E_NSURE '{ @ -> p_rint! 7 }",
           "{ ~x -> '{ @ -> x } []T_RAP '{ e -> []R_ECOVER x } } 1 2 d_iv 0",
           "u:s_pin := { n -> u:s_pin n }\n_ := 1 2 d_iv 0\nu:s_pin 1",
           "t := (1 + 1 2, (2 + 3 4, 5))\nt m_atch (2 3, (5 6, 5))\nd_isclose e_nclose t",
           ("'{ _r + 0 1 } m_ap 1 + 1 2\n1 '{ _r + 1 } r_ank 1 + 2 2 r_eshape 1\n'{ _l - _r } s_\\ 3 2 "
            "r_eshape 1"),
           "u:f_ := { _r + 1 }\nu:f__2 1 + 2 3 r_eshape r_ange 6\n{ 0 + _r ? 1; 0 } 1 0",
       }) {
    EXPECT_EQ(Session(true).run(text), Session(false).run(text)) << text;
  }
}

TEST(Machine, PassesDeferredValuesOnWithoutForcingThem) {
  Session session(true);
  EXPECT_EQ(
      session.run("(a, b) := i_d (1 + 1 2, 0)\nb 'l_eft s_wap 2 '{ _r + 1 } p_ower 'i_d 'i_d c_ompose a\n"
                  "p_rint! 0 r_ight a"),
      "4 5\n2 3\n2 3\n");
  EXPECT_EQ(session.domain.forces, 0);
}

TEST(Machine, OffersWholeCalls) {
  EXPECT_EQ(offers_for("_ := (1 + 1) * 1 2\n_ := 2 * 1 2"), (Lines{"* scalar shared", "* literal shared"}));
  EXPECT_EQ(offers_for("_ := 1 2 '* e_ach 3"), Lines{"e_ach f shared literal"});
  EXPECT_EQ(offers_for("_ := '* r_/_1 1 2"), Lines{"r_/_1 f shared"});
}

TEST(Machine, GivesAValueAwayAtItsLastUse) {
  const std::string start = "v := 3 r_eshape 1\n";
  const auto last_offer = [&](const std::string& text) { return offers_for(start + text).back(); };
  EXPECT_EQ(offers_for(start + "_ := n_eg v\n_ := a_bs v"),
            (Lines{"r_eshape literal literal", "n_eg shared", "a_bs unique"}));
  EXPECT_EQ(last_offer("unused := v\n_ := { a b -> n_eg a } v\n_ := a_bs v"), "a_bs unique");
  EXPECT_EQ(last_offer("_ := v { a b -> a_bs a } v"), "a_bs unique");
  EXPECT_EQ(last_offer("_ := { c -> c ? a_bs v; v } 1"), "a_bs unique");
  EXPECT_EQ(last_offer("_ := { (a, b) -> a_bs a } (v, v)"), "a_bs unique");
  EXPECT_EQ(last_offer("h:w := v\n_ := a_bs h:w"), "a_bs unique");
  EXPECT_EQ(last_offer("_ := ({ a b -> a_bs a } v)_ 0"), "a_bs unique");
  EXPECT_EQ(offers_for(start + "_ := a_bs v", {.session = true}).back(), "a_bs shared");
}

TEST(Machine, OffersHotCallsLessAndLessOften) {
  const std::string count = "u:c_ount := { n -> n = 20 ? n; u:c_ount n + 1 }\nu:c_ount 0";
  EXPECT_EQ(offers_for(count, {.calls_before_offer = 2}), (Lines{"call 2", "call 7", "call 16"}));

  Session session(true, {.calls_before_offer = 2});
  session.domain.takes_calls = true;
  EXPECT_EQ(session.run(count), "20\n");
  EXPECT_EQ(session.domain.offers, Lines{"call 2"});
}

TEST(Machine, UndoesAFailedEntry) {
  Session session(false, {.session = true});
  Session untouched(false, {.session = true});
  session.run("v! := 1 2\nu:t_ick := { n! -> { @ -> n! := n! + 1 } } 0");
  EXPECT_EQ(session.run("v! := v! c_at r_oll! 9; u:t_ick @; 1 d_iv 0"), "1\ndivision-by-zero at 35");
  EXPECT_EQ(session.run("v!; u:t_ick @"), "1 2\n1\n");
  EXPECT_EQ(session.run("r_oll! 1000000"), untouched.run("r_oll! 1000000"));
}

TEST(Machine, ReferenceCallsKeepTheirSite) {
  Session session(false);
  const auto program = std::make_shared<core::Program>(
      session.frontend.check("test", "u:d_own := { n -> n = 0 ? 0; 1 + u:d_own n - 1 }\n'u:d_own").program);
  const Value down = session.machine.evaluate(program).value();
  const Value ten = Value::integer(10);
  EXPECT_EQ(apply_reference(session.world, down, {&ten, 1}, {.depth = 1'999'980}).as_integer(), 10);
  EXPECT_THROW(apply_reference(session.world, down, {&ten, 1}, {.depth = 1'999'995}), Failure);

  Value arguments[] = {ten, Value::integer(0)};
  const CallSite site{{2, 3, 4}, {1, 5, 6}};
  try {
    run_reference(session.world, {.builtin = Builtin::div, .arguments = arguments, .site = site});
    ADD_FAILURE();
  } catch (const Failure& failure) {
    EXPECT_EQ(failure.diagnostic.span, site.span);
    EXPECT_EQ(failure.diagnostic.labels.at(0).span, site.caller);
  }
}

}  // namespace
}  // namespace xetal
