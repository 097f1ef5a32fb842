#include "codegen/spirv/pure_ops.h"

#include <fmt/core.h>
#include <spirv/unified1/GLSL.std.450.h>
#include <spirv/unified1/OpenCL.std.h>

#include <cmath>

#include "ir/kir/ops.h"
#include "lang/diagnostics/diagnostic.h"

namespace xetal::codegen::spirv {
namespace {

using kir::Op;
using kir::Scalar;

class PureOps {
 public:
  PureOps(Module& module, Flavour flavour) : module_(module), is_vulkan_(flavour == Flavour::vulkan) {}

  Id write(Op op, Scalar from, Scalar to, const Words& x) {
    const bool real = kir::is_real(from);
    const bool truth = from == Scalar::i1;
    const auto plain = [&](spv::Op code) { return compute(code, to, x); };
    const auto number = [&](spv::Op of_reals, spv::Op of_integers) {
      return real ? exact(plain(of_reals)) : plain(of_integers);
    };
    const auto call = [&](GLSLstd450 glsl, OpenCLLIB::Entrypoints opencl) {
      const Id result = library(is_vulkan_ ? uint32_t{glsl} : uint32_t{opencl}, to, x);
      return real ? exact(result) : result;
    };
    switch (op) {
      case Op::add: return number(spv::OpFAdd, spv::OpIAdd);
      case Op::sub: return number(spv::OpFSub, spv::OpISub);
      case Op::mul: return number(spv::OpFMul, spv::OpIMul);
      case Op::div: return number(spv::OpFDiv, spv::OpSDiv);
      case Op::neg: return real ? exact(plain(spv::OpFNegate)) : negated(from, x[0]);
      case Op::abs: return real ? call(GLSLstd450FAbs, OpenCLLIB::Fabs) : magnitude(from, x[0]);
      case Op::rem: return remainder(from, x[0], x[1]);
      case Op::mul_high:
        return is_vulkan_ ? upper_half(from, true, x[0], x[1]) : library(OpenCLLIB::SMul_hi, to, x);
      case Op::mul_high_unsigned:
        return is_vulkan_ ? upper_half(from, false, x[0], x[1]) : library(OpenCLLIB::UMul_hi, to, x);
      case Op::min: return call(GLSLstd450SMin, OpenCLLIB::SMin);
      case Op::max: return call(GLSLstd450SMax, OpenCLLIB::SMax);
      case Op::shift_left: return plain(spv::OpShiftLeftLogical);
      case Op::shift_right: return plain(spv::OpShiftRightArithmetic);
      case Op::shift_right_unsigned: return plain(spv::OpShiftRightLogical);
      case Op::leading_zeros: return is_vulkan_ ? leading_zeros(from, x[0]) : library(OpenCLLIB::Clz, to, x);
      case Op::bit_and: return plain(truth ? spv::OpLogicalAnd : spv::OpBitwiseAnd);
      case Op::bit_or: return plain(truth ? spv::OpLogicalOr : spv::OpBitwiseOr);
      case Op::bit_xor: return plain(truth ? spv::OpLogicalNotEqual : spv::OpBitwiseXor);
      case Op::bit_not: return plain(truth ? spv::OpLogicalNot : spv::OpNot);
      case Op::fma: return call(GLSLstd450Fma, OpenCLLIB::Fma);
      case Op::sqrt: return call(GLSLstd450Sqrt, OpenCLLIB::Sqrt);
      case Op::floor: return call(GLSLstd450Floor, OpenCLLIB::Floor);
      case Op::ceil: return call(GLSLstd450Ceil, OpenCLLIB::Ceil);
      case Op::round: return is_vulkan_ ? rounded(to, x[0]) : library(OpenCLLIB::Rint, to, x);
      case Op::eq: return truth ? plain(spv::OpLogicalEqual) : number(spv::OpFOrdEqual, spv::OpIEqual);
      case Op::ne:
        return truth ? plain(spv::OpLogicalNotEqual) : number(spv::OpFUnordNotEqual, spv::OpINotEqual);
      case Op::lt: return number(spv::OpFOrdLessThan, spv::OpSLessThan);
      case Op::le: return number(spv::OpFOrdLessThanEqual, spv::OpSLessThanEqual);
      case Op::lt_unsigned: return plain(spv::OpULessThan);
      case Op::select: return plain(spv::OpSelect);
      case Op::convert: return converted(from, to, x[0]);
      case Op::zero_extend: return truth ? converted(from, to, x[0]) : plain(spv::OpUConvert);
      case Op::bitcast: return plain(spv::OpBitcast);
      default: internal_error(fmt::format("`{}` has no spelling in SPIR-V", kir::info(op).name));
    }
  }

 private:
  Id compute(spv::Op op, Scalar type, const Words& x) { return module_.compute(op, module_.type(type), x); }
  Id real(Scalar type, double number) { return module_.constant(type, kir::bits_of_real(number, type)); }

  Id library(uint32_t function, Scalar type, const Words& x) {
    const Id set = module_.import(is_vulkan_ ? "GLSL.std.450" : "OpenCL.std");
    return compute(spv::OpExtInst, type, Words{set, function} + x);
  }

  /// Vulkan may fuse and rearrange any Float op that is not marked. OpenCL has one switch for the kernel.
  Id exact(Id result) {
    if (is_vulkan_) module_.decorate(result, spv::DecorationNoContraction);
    return result;
  }

  /// Some readers of OpSNegate and `s_abs` assume that they cannot overflow.
  Id negated(Scalar type, Id x) { return compute(spv::OpISub, type, {module_.constant(type, 0), x}); }
  Id magnitude(Scalar type, Id x) { return write(Op::max, type, type, {x, negated(type, x)}); }

  /// lavapipe's RoundEven takes 1.5 to 1.0, and -0.0 to 0.0. A sum that has no room for a fraction rounds
  /// rightly.
  Id rounded(Scalar type, Id x) {
    const Scalar whole = type == Scalar::f64 ? Scalar::i64 : Scalar::i32;
    const Id large = real(type, type == Scalar::f64 ? 0x1p52 : 0x1p23);
    const Id size = write(Op::abs, type, type, {x});
    const Id nearest = write(Op::sub, type, type, {write(Op::add, type, type, {size, large}), large});
    const Id sign_bit = module_.constant(whole, kir::bits_of_real(-0.0, type));
    const Id sign = compute(spv::OpBitwiseAnd, whole, {compute(spv::OpBitcast, whole, {x}), sign_bit});
    const Id bits = compute(spv::OpBitwiseOr, whole, {compute(spv::OpBitcast, whole, {nearest}), sign});
    const Id has_fraction = write(Op::lt, type, Scalar::i1, {size, large});
    return compute(spv::OpSelect, type, {has_fraction, compute(spv::OpBitcast, type, {bits}), x});
  }

  /// Vulkan leaves OpSRem undefined for a negative operand.
  Id remainder(Scalar type, Id a, Id b) {
    if (!is_vulkan_) return compute(spv::OpSRem, type, {a, b});
    return compute(spv::OpISub, type,
                   {a, compute(spv::OpIMul, type, {compute(spv::OpSDiv, type, {a, b}), b})});
  }

  /// Drivers have extended products only of 32 bits, so those of 64 go by halves (Hacker's Delight, 8-2).
  Id upper_half(Scalar type, bool is_signed, Id a, Id b) {
    const auto wide = [&](spv::Op op, const Words& x) { return compute(op, Scalar::i64, x); };
    const Id half = module_.constant(Scalar::i64, std::min(kir::bit_width(type), 32));
    if (type != Scalar::i64) {
      const spv::Op extend = is_signed ? spv::OpSConvert : spv::OpUConvert;
      const Id product = wide(spv::OpIMul, {wide(extend, {a}), wide(extend, {b})});
      return compute(spv::OpUConvert, type, {wide(spv::OpShiftRightLogical, {product, half})});
    }
    const auto low = [&](Id x) { return wide(spv::OpBitwiseAnd, {x, module_.constant(type, 0xffffffff)}); };
    const auto high = [&](Id x) {
      return wide(is_signed ? spv::OpShiftRightArithmetic : spv::OpShiftRightLogical, {x, half});
    };
    const auto plus_product = [&](Id sum, Id x, Id y) {
      return wide(spv::OpIAdd, {sum, wide(spv::OpIMul, {x, y})});
    };
    const Words lows = {low(a), low(b)};
    const Words highs = {high(a), high(b)};
    const Id carry = wide(spv::OpShiftRightLogical, {wide(spv::OpIMul, lows), half});
    const Id first = plus_product(carry, highs[0], lows[1]);
    const Id second = plus_product(low(first), lows[0], highs[1]);
    return plus_product(wide(spv::OpIAdd, {high(first), high(second)}), highs[0], highs[1]);
  }

  /// FindUMsb takes only 32 bits, and gives -1 for 0.
  Id leading_zeros(Scalar type, Id x) {
    const auto as_word = [&](Id whole) {
      return type == Scalar::i32 ? whole : compute(spv::OpUConvert, Scalar::i32, {whole});
    };
    const auto zeros = [&](Id word, int width) {
      const Id top_bit = library(GLSLstd450FindUMsb, Scalar::i32, {word});
      return compute(spv::OpISub, Scalar::i32, {module_.word(width - 1), top_bit});
    };
    Id count = zeros(as_word(x), kir::bit_width(type));
    if (type == Scalar::i64) {
      const Id upper = as_word(compute(spv::OpShiftRightLogical, type, {x, module_.constant(type, 32)}));
      const Id is_small = compute(spv::OpIEqual, Scalar::i1, {upper, module_.word(0)});
      count = compute(spv::OpSelect, Scalar::i32, {is_small, count, zeros(upper, 32)});
    }
    return converted(Scalar::i32, type, count);
  }

  Id converted(Scalar from, Scalar to, Id x) {
    if (from == to) return x;
    if (from == Scalar::i1) {
      const Id one = kir::is_real(to) ? real(to, 1) : module_.constant(to, 1);
      return compute(spv::OpSelect, to, {x, one, module_.constant(to, 0)});
    }
    if (kir::is_real(to))
      return exact(compute(kir::is_real(from) ? spv::OpFConvert : spv::OpConvertSToF, to, {x}));
    if (kir::is_real(from)) return whole_part(from, to, x);
    if (is_vulkan_ && from == Scalar::i32 && to == Scalar::i64) return sign_extended(x);
    if (to != Scalar::i1) return compute(spv::OpSConvert, to, {x});
    const Id lowest_bit = compute(spv::OpBitwiseAnd, from, {x, module_.constant(from, 1)});
    return compute(spv::OpINotEqual, to, {lowest_bit, module_.constant(from, 0)});
  }

  /// Mesa 22 miscompiles a comparison of a 64-bit OpSConvert with a constant, even one that it finds itself.
  Id sign_extended(Id word) {
    const Id sign_bit = module_.constant(Scalar::i64, int64_t{1} << 31);
    const Id bits = compute(spv::OpUConvert, Scalar::i64, {word});
    return compute(spv::OpISub, Scalar::i64,
                   {compute(spv::OpBitwiseXor, Scalar::i64, {bits, sign_bit}), sign_bit});
  }

  /// Out of range a conversion is undefined, and not merely unspecified; so such a Float is replaced.
  Id whole_part(Scalar from, Scalar to, Id x) {
    const Scalar wide = std::max(to, Scalar::i32);
    const double limit = std::ldexp(1.0, kir::bit_width(wide) - 1);
    const Id fits = write(Op::lt, from, Scalar::i1, {write(Op::abs, from, from, {x}), real(from, limit)});
    const Id safe = compute(spv::OpSelect, from, {fits, x, real(from, -limit)});
    return converted(wide, to, compute(spv::OpConvertFToS, wide, {safe}));
  }

  Module& module_;
  bool is_vulkan_;
};

}  // namespace

Id write_pure_op(Module& module, Flavour flavour, Op op, Scalar from, Scalar to, const Words& operands) {
  return PureOps(module, flavour).write(op, from, to, operands);
}

}  // namespace xetal::codegen::spirv
