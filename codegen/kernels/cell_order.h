#pragma once

#include "codegen/kernels/kernel_writer.h"

// What grading and searching have in common on a GPU.

namespace xetal::codegen {

/// Cells of one item or more, in sorted runs.
struct SortedCells {
  BufferId items;  ///< In their first order.
  int64_t cell_size;
  BufferId positions;   ///< From 1.
  BufferId first_keys;  ///< Of the cells at those positions, so that most comparisons read no cell.
};

/// A cell, in a kernel.
struct Cell {
  BufferId items;
  kir::Value number;  ///< From 0.
  kir::Value first_key;
};

struct Comparison {
  kir::Value less;
  kir::Value equal;
};

/// An i64 that orders and equates as this item of the buffer does in a sort.
kir::Value load_key(KernelWriter& writer, BufferId items, kir::Value index);

/// Compares the cell at this place in the sorted order with another.
Comparison compare_cell(KernelWriter& writer, const SortedCells& sorted, kir::Value place, const Cell& cell);

/// The first place from `begin` to `end` whose cell is above this one, or equal to it unless `after_ties`.
kir::Value search_run(KernelWriter& writer, const SortedCells& sorted, kir::Value begin, kir::Value end,
                      const Cell& cell, kir::Value after_ties);

/// Adds a launch that runs the body for each index below the count.
void launch_for_each(Plan& plan, const Schedule& schedule, int64_t count, std::string purpose,
                     const std::vector<Span>& sources,
                     const std::function<void(KernelWriter& writer, kir::Value index)>& body);

/// Adds the launches that do a Grade, whose cells must not be empty.
SortedCells plan_merge_sort(Plan& plan, const Schedule& schedule, const Grade& grade,
                            const std::vector<Span>& sources);

}  // namespace xetal::codegen
