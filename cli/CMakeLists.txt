file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(xetal ${sources})
target_link_libraries(xetal PRIVATE xetal_runtime)
