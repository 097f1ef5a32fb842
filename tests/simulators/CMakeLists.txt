# Stand-ins for drivers, which tests select with LD_LIBRARY_PATH. They are never installed.

file(GLOB sources CONFIGURE_DEPENDS cuda/*.cpp)
add_library(cuda_simulator SHARED ${sources})
target_link_libraries(cuda_simulator PRIVATE xetal_options)
set_target_properties(cuda_simulator PROPERTIES
  OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/simulators)
