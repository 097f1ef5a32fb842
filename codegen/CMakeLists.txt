include(${PROJECT_SOURCE_DIR}/cmake/LazyLlvm.cmake)
find_package(SPIRV-Tools REQUIRED CONFIG)
find_package(SPIRV-Headers REQUIRED CONFIG)

xetal_layer(codegen xetal_ir xetal_llvm)
target_link_libraries(xetal_codegen PRIVATE SPIRV-Tools-static SPIRV-Headers::SPIRV-Headers)
