#pragma once

#include <map>
#include <string>

#include "codegen/kernels/planner.h"
#include "ir/kir/hash.h"

namespace xetal {
class SourceMap;
}

namespace xetal::runtime {

/// What the compiler made of a program, for `explain` and `emit`.
class Record {
 public:
  explicit Record(codegen::Schedule schedule) : schedule_(std::move(schedule)) {}

  void add_graph(const xir::Graph& graph);
  void add_refusal(Span call, std::string reason);

  [[nodiscard]] std::string explain(const SourceMap& sources) const;
  [[nodiscard]] std::string emit(std::string_view target) const;

 private:
  struct Flush {
    xir::Graph graph;
    codegen::PlannedGraph planned;
    int64_t times = 1;
  };

  codegen::Schedule schedule_;
  std::vector<Flush> flushes_;
  /// Graphs that come to the same kernels are one flush, met again.
  std::map<std::vector<kir::Hash>, size_t> flush_by_kernels_;
  std::map<kir::Hash, size_t> flush_by_graph_;
  std::vector<const kir::Kernel*> kernels_;
  std::map<kir::Hash, size_t> kernel_numbers_;
  std::vector<std::pair<Span, std::string>> refusals_;
};

}  // namespace xetal::runtime
