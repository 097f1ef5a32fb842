#include <gmock/gmock.h>

#include "ir/passes/fuse.h"
#include "ir/passes/patterns.h"
#include "ir/passes/prune.h"
#include "ir/passes/ranges.h"
#include "ir/xir/hash.h"
#include "ir/xir/text.h"
#include "ir/xir/verify.h"
#include "ir/xir/views.h"
#include "lang/diagnostics/diagnostic.h"

namespace xetal::xir {
namespace {

class Xir : public testing::Test, protected Builder {
 protected:
  const Node& at(NodeId node) const { return graph()[node]; }
  Graph giving(const std::vector<NodeId>& results) const { return prune(graph(), results).graph; }
};

TEST_F(Xir, ViewsComposeAndCancel) {
  const NodeId x = input(Item::real, {4, 6});
  EXPECT_EQ(reverse(*this, reverse(*this, x, 1), 1), x);
  EXPECT_EQ(move_axis(*this, move_axis(*this, x, 0, 1), 0, 1), x);
  EXPECT_EQ(reshape(ravel(*this, x), {4, 6}), x);
  EXPECT_EQ(slice(*this, concat(0, {input(Item::real, {2, 6}), x}), 0, 2, 4), x);
  const Node& corner = at(slice(*this, reverse(*this, x, 0), 1, 2, 3));
  EXPECT_EQ(corner.operands, std::vector{x});
  EXPECT_EQ(corner.axes, (std::vector<AxisMap>{{3, {-1, 0}}, {2, {0, 1}}}));
}

TEST_F(Xir, RangesRuleOutChecks) {
  const NodeId any = input(Item::integer, {5});
  const NodeId digit = map(ScalarOp::mod, {any, integer(10)});
  const NodeId square = map(ScalarOp::mul, {digit, digit});
  EXPECT_EQ(at(square).range, (Interval{0, 81}));
  EXPECT_FALSE(at(square).can_fail);
  EXPECT_TRUE(at(map(ScalarOp::mul, {any, digit})).can_fail);
  EXPECT_TRUE(at(map(ScalarOp::idiv, {square, digit})).can_fail);
}

TEST_F(Xir, WhatCanFailIsCheckedThoughNothingReadsIt) {
  const NodeId x = input(Item::real, {100});
  map(ScalarOp::sin, {x});
  const Graph pruned = giving({cell(*this, map(ScalarOp::log, {x}), 0, 0)});
  EXPECT_EQ(pruned.size(), 3U);
  EXPECT_THAT(fuse(pruned, {}).groups,
              testing::Contains(testing::Field(&Group::checks, std::vector<NodeId>{1})));
}

TEST_F(Xir, ADearProducerUnderABroadcastIsStored) {
  const NodeId dear = map(ScalarOp::exp, {input(Item::real, {1000})});
  const Graph pruned =
      giving({map(ScalarOp::add, {broadcast(dear, {50, 1000}, 1), input(Item::real, {50, 1000})})});
  EXPECT_EQ(fuse(pruned, {}).placement[dear], Placement::stored);
}

TEST_F(Xir, OnlyThePrefixOfAGradeIsRead) {
  const NodeId keys = input(Item::real, {1000});
  const NodeId grade = add({.op = Op::grade, .shape = {1000}, .operands = {keys}});
  const NodeId first = slice(*this, gather(keys, position(grade, 1000)), 0, 0, 7);
  EXPECT_EQ(cells_read(giving({first}), grade), (Interval{0, 6}));
  EXPECT_EQ(cells_read(giving({first, grade}), grade), (Interval{0, 999}));
}

constexpr std::string_view loop_text = R"(%0 = constant i64 [] 0
%1 = repeat [] %0 %0 %0 times=9 count=3 {
  %0 = input i64 []
  %1 = input i64 []
  %2 = input i64 []
  %3 = constant i64 [] 3
  %4 = map add i64 [] %0 %3
  %5 = map mod i64 [] %2 %3
  %6 = map mul i64 [] %1 %1
  %7 = map add i64 [] %2 %2
  output %4
  output %5
  output %7
}
%2 = part i64 [] %1 index=0
output %2
)";

TEST(XirText, ReadsBackAsItWasWritten) {
  const Graph graph = parse(loop_text);
  verify(graph, "the parser");
  EXPECT_EQ(print(graph), loop_text);
  EXPECT_EQ(hash(parse(print(graph))), hash(graph));
}

TEST(XirText, RefusesWhatBreaksARule) {
  for (const std::string_view second :
       {"%1 = map add i64 [3] %0 %1", "%1 = map add f64 [3] %0 %0", "%1 = view i64 [3] %0 (1 : 1)",
        "%1 = gather i64 [3] %0 %0", "%1 = reduce add i64 [] %0 axis=1", "%2 = sort i64 [3] %0", "%1 = fold",
        "%1 ="}) {
    EXPECT_THROW(parse("%0 = input i64 [3]\n" + std::string(second)), Failure) << second;
  }
}

TEST(LoopRanges, CountersAndRemaindersNeedNoChecksButDoublingDoes) {
  const Graph graph = parse(loop_text);
  Node loop = graph[1];
  bound_state(graph, loop);
  const Graph& body = *loop.regions[0];
  EXPECT_FALSE(body[4].can_fail);
  EXPECT_EQ(body[1].range, (Interval{0, 2}));
  EXPECT_FALSE(body[6].can_fail);
  EXPECT_TRUE(body[7].can_fail);
}

}  // namespace
}  // namespace xetal::xir
