#!/usr/bin/env bash
# build.sh DEVICE CODE CALLS: makes `program`, in the folder of CODE, which runs the file `launch` there.
set -euo pipefail
sources=$(dirname "$0")
cd "$(dirname "$2")"
compile=(clang-22 -w -O1 -I. "-DLAUNCH_FILE=\"$PWD/launch\"" -o program)

if [[ $1 == arm64 ]]; then
  mv "$2" kernels.o
  exec "${compile[@]}" --target=aarch64-linux-gnu -ffreestanding -nostdlib -static --ld-path=ld.lld-22 \
    "$sources/arm64.c" kernels.o
fi

# What names the GPU goes, and its intrinsics become functions of amdgcn.c. The IR is not optimised again,
# since the host's passes do not know that other work-items run during those calls.
sed -E -e '/^(target|attributes) /d' -e 's/ (#[0-9]+|amdgpu_kernel|addrspace\([0-9]+\)|syncscope\("[a-z]+"\))//g' \
  -e 's/(alloca .*),$/\1/' -e ':name' -e 's/@llvm\.amdgcn\./@amdgcn_/' -e 's/(@amdgcn_[a-z_]*)\./\1_/' -e 't name' \
  "$2" >kernels.ll
exec "${compile[@]}" -Xclang -disable-llvm-passes "$sources/amdgcn.c" kernels.ll -lm
