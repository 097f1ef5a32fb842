#include "codegen/kernels/find.h"

#include "codegen/kernels/cell_order.h"

namespace xetal::codegen {
namespace {

using kir::Value;

/// The sort is stable, so the first of the equal cells is also the first in the table.
void write_search(KernelWriter& w, const Find& find, const SortedCells& table, Value number) {
  const Value count = w.argument(find.table_cells);
  const Cell cell = {find.wanted, number,
                     load_key(w, find.wanted, w.mul(number, w.argument(find.cell_size)))};
  const Value last = w.sub(count, w.integer(1));
  const Value place = search_run(w, table, w.integer(0), last, cell, w.boolean(false));
  const Value found = compare_cell(w, table, place, cell).equal;
  const Value position = w.load(w.memory(table.positions), place);
  w.store(w.memory(find.result), number, w.select(found, position, w.add(count, w.integer(1))));
}

}  // namespace

void plan_find(Plan& plan, const Schedule& schedule, const Find& find, std::vector<Span> sources) {
  if (find.wanted_cells == 0) return;
  if (schedule.device.is_cpu) {
    plan.steps.push_back({find, "look up cells", std::move(sources)});
  } else if (find.table_cells == 0 || find.cell_size == 0) {
    launch_for_each(plan, schedule, find.wanted_cells, "look up cells in an empty array", sources,
                    [&](KernelWriter& w, Value cell) { w.store(w.memory(find.result), cell, w.integer(1)); });
  } else {
    const BufferId positions = plan.add_buffer(kir::Scalar::i64, find.table_cells);
    const SortedCells table =
        plan_merge_sort(plan, schedule, {find.table, positions, find.table_cells, find.cell_size}, sources);
    launch_for_each(plan, schedule, find.wanted_cells, "look up cells by binary search", sources,
                    [&](KernelWriter& w, Value cell) { write_search(w, find, table, cell); });
  }
}

}  // namespace xetal::codegen
