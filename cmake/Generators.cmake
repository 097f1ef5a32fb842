# Sources made by re2c and Lemon. Each lands in the build tree at the path of its input.

find_program(RE2C re2c REQUIRED)
find_program(LEMON lemon REQUIRED)

# Adds the scanner made from NAME.re to a target.
function(xetal_scanner target name)
  set(input ${CMAKE_CURRENT_SOURCE_DIR}/${name}.re)
  set(output ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
  cmake_path(GET output PARENT_PATH folder)
  file(MAKE_DIRECTORY ${folder})
  add_custom_command(OUTPUT ${output} DEPENDS ${input} VERBATIM
    COMMAND ${RE2C} -W -Werror --no-debug-info --no-generation-date -o ${output} ${input})
  target_sources(${target} PRIVATE ${output})
endfunction()

# Adds the parser made from NAME.y to a target; NAME.h numbers its terminals. Lemon fails on a conflict.
# Its -c keeps default reductions out of the tables, so that no action runs for text that is already wrong.
function(xetal_grammar target name)
  set(input ${CMAKE_CURRENT_SOURCE_DIR}/${name}.y)
  set(output ${CMAKE_CURRENT_BINARY_DIR}/${name})
  cmake_path(GET output PARENT_PATH folder)
  file(MAKE_DIRECTORY ${folder})
  add_custom_command(OUTPUT ${output}.c ${output}.h DEPENDS ${input} VERBATIM
    COMMAND ${LEMON} -q -c -l -d${folder} ${input})
  set_source_files_properties(${output}.c PROPERTIES
    LANGUAGE CXX COMPILE_OPTIONS "-Wno-unused-parameter;-Wno-unused-variable;-Wno-type-limits")
  target_sources(${target} PRIVATE ${output}.c ${output}.h)
endfunction()
