# What every target of the project shares.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

add_library(xetal_options INTERFACE)
target_include_directories(xetal_options INTERFACE ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR})
# The evaluator defines the right answer, so the host compiler may not fuse a * b + c.
target_compile_options(xetal_options INTERFACE
  -ffp-contract=off -Wall -Wextra -Wno-missing-field-initializers $<$<BOOL:${XETAL_WERROR}>:-Werror>)

# Makes the library xetal_NAME from every source file below the current folder, but for another system's.
function(xetal_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  if(APPLE)
    list(FILTER sources EXCLUDE REGEX "_linux\\.cpp$")
  else()
    list(FILTER sources EXCLUDE REGEX "_macos\\.cpp$")
  endif()
  add_library(xetal_${name} STATIC ${sources})
  target_link_libraries(xetal_${name} PUBLIC xetal_options ${ARGN})
endfunction()
