include(${PROJECT_SOURCE_DIR}/cmake/LazyLlvm.cmake)

xetal_layer(codegen xetal_ir xetal_llvm)
