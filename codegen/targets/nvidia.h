#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "codegen/llvm/native_compiler.h"
#include "codegen/targets/description.h"
#include "ir/kir/kir.h"

/// NVIDIA's architectures, and the roads to them. A compute capability is a number such as 90 for 9.0, and a
/// release of CUDA is as its driver gives it: 12080 for 12.8.
namespace xetal::codegen::nvidia {

using Kernels = std::span<const kir::Kernel* const>;

struct Arch {
  std::string_view name;
  int ptx_version;  ///< The least that knows it, and the one that is written: 78 for 7.8.

  [[nodiscard]] int capability() const;
  /// Has neither an `a` nor an `f`, and so runs on every later card.
  [[nodiscard]] bool is_portable() const { return name.back() <= '9'; }
  [[nodiscard]] bool runs_on(int card) const;
  /// The first release of CUDA that reads its version of PTX.
  [[nodiscard]] int first_release() const;
};

/// In order of capability, the portable form first.
std::span<const Arch> archs();

/// Raises `unknown-arch`, also for one that is retired.
const Arch& find_arch(std::string_view name);
/// The same for each of a list such as `sm_80,sm_90`. They come in the table's order, once each.
std::vector<const Arch*> find_archs(std::string_view names);

/// The newest portable architecture that this card runs and that this release knows. Null if there is none.
const Arch* arch_for_card(int capability, int release);

/// Its version of PTX, its driver and the cards that it runs on, for people.
std::string summarise(const Arch& arch);
std::string release_name(int release);

/// What every card from sm_75 on can do.
DeviceDescription describe(std::string arch);

std::string write_ptx(Kernels kernels, const Arch& arch, NativeForm form = NativeForm::assembly);
/// These two run the CUDA toolkit's programs, and raise `no-tool` without it.
std::string write_cubin(Kernels kernels, const Arch& arch);
/// Machine code for each architecture, and last the portable PTX of the newest.
std::string write_fatbin(Kernels kernels, std::span<const Arch* const> archs);

}  // namespace xetal::codegen::nvidia
