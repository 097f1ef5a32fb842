#include "codegen/kernels/grade.h"

#include "codegen/kernels/cell_order.h"

namespace xetal::codegen {

void plan_grade(Plan& plan, const Schedule& schedule, const Grade& grade, std::vector<Span> sources) {
  if (grade.cells == 0) return;
  if (schedule.device.is_cpu) {
    plan.steps.push_back({grade,
                          grade.gives_items            ? "sorts by radix"
                          : grade.prefix < grade.cells ? "selects the least"
                                                       : "grades by radix",
                          std::move(sources)});
  } else if (grade.cell_size == 0) {
    launch_for_each(plan, schedule, grade.cells, "grade empty cells", sources,
                    [&](KernelWriter& w, kir::Value cell) {
                      w.store(w.memory(grade.result), cell, w.add(cell, w.integer(1)));
                    });
  } else {
    plan_merge_sort(plan, schedule, grade, sources);
  }
}

}  // namespace xetal::codegen
