#include "codegen/c_like/dialect.h"

namespace xetal::codegen::c_like {

constinit const Dialect opencl_c = {
    .prelude = "#pragma OPENCL FP_CONTRACT OFF\n",
    .f64_prelude = "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n",
    .types = {"void", "bool", "char", "short", "int", "long", "float", "double"},
    .unsigned_types = {"", "bool", "uchar", "ushort", "uint", "ulong"},
    .i64_suffix = "L",
    .kernel = "__kernel void {0}",
    .buffer = "__global {0}*",
    .unaliased = "restrict",
    .shared_array = "__local {0}",
    .table = "__constant {0}",
    .group_id = {"get_group_id(0)", "get_group_id(1)", "get_group_id(2)"},
    .local_id = {"get_local_id(0)", "get_local_id(1)", "get_local_id(2)"},
    .group_size = {"get_local_size(0)", "get_local_size(1)", "get_local_size(2)"},
    .bitcast = "as_{0}({1})",
    .real_to_integer = "convert_{0}_sat({1})",
    .mul_high = "mul_hi({0}, {1})",
    .leading_zeros = "clz({0})",
    .atomic_max = "atomic_max({0}, {1})",
    .atomic_or = "atomic_or({0}, {1})",
    .barrier = "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)",
};

}  // namespace xetal::codegen::c_like
