find_package(LLVM 22.1 REQUIRED CONFIG HINTS /usr/lib/llvm-22)
llvm_map_components_to_libnames(llvm_libraries orcjit passes ${LLVM_NATIVE_ARCH}CodeGen)

xetal_layer(codegen xetal_ir)
target_include_directories(xetal_codegen SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
target_link_libraries(xetal_codegen PRIVATE ${llvm_libraries})
# Drivers bring their own LLVM, which crashes if it meets a symbol of ours. The rest keeps start-up short:
# LLVM names shared libraries, such as Z3, that nothing here calls.
target_link_options(xetal_codegen INTERFACE
  LINKER:--exclude-libs,ALL LINKER:--gc-sections LINKER:--as-needed)
