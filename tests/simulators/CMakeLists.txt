# Stand-ins for drivers, which tests select with LD_LIBRARY_PATH. They are never installed.

file(GLOB sources CONFIGURE_DEPENDS cuda/*.cpp)
add_library(cuda_simulator SHARED ${sources})
target_link_libraries(cuda_simulator PRIVATE xetal_options)
set_target_properties(cuda_simulator PROPERTIES
  OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/simulators)

# The program itself, with a registry of devices for processors that this machine lacks.
add_executable(xetal-retargeted retargeted/registry.cpp $<TARGET_OBJECTS:xetal>)
target_link_libraries(xetal-retargeted PRIVATE $<TARGET_PROPERTY:xetal,LINK_LIBRARIES>)
target_compile_definitions(xetal-retargeted PRIVATE XETAL_RETARGETED_SOURCES="${CMAKE_CURRENT_SOURCE_DIR}/retargeted")
set_target_properties(xetal-retargeted PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/simulators)
