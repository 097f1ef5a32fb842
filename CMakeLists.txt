cmake_minimum_required(VERSION 3.25)
project(xetal VERSION 0.1.0 LANGUAGES C CXX) # LLVM's package file needs C

option(XETAL_TESTS "Build the unit tests" ON)
option(XETAL_WERROR "Treat warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

include(cmake/Generators.cmake)
include(cmake/Layers.cmake)

# Each layer links only to the one before it.
add_subdirectory(lang)
add_subdirectory(ir)
add_subdirectory(codegen)
add_subdirectory(runtime)
add_subdirectory(cli)

if(XETAL_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
