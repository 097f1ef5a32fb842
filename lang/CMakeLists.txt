find_package(fmt REQUIRED)
find_package(ICU REQUIRED COMPONENTS uc)
find_package(PkgConfig REQUIRED)
pkg_check_modules(tomlplusplus REQUIRED IMPORTED_TARGET tomlplusplus)

xetal_layer(lang fmt::fmt)
target_link_libraries(xetal_lang PRIVATE ICU::uc PkgConfig::tomlplusplus)
xetal_scanner(xetal_lang syntax/scanner)
xetal_grammar(xetal_lang syntax/grammar)

# The standard libraries are part of the program.
file(GLOB libraries CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/stdlib/*.xtl ${PROJECT_SOURCE_DIR}/stdlib/*.xtlm)
set(embed_script ${PROJECT_SOURCE_DIR}/cmake/EmbedLibraries.cmake)
set(embedded ${CMAKE_CURRENT_BINARY_DIR}/frontend/stdlib.inc)
add_custom_command(OUTPUT ${embedded} DEPENDS ${libraries} ${embed_script} VERBATIM
  COMMAND ${CMAKE_COMMAND} -DFOLDER=${PROJECT_SOURCE_DIR}/stdlib -DOUTPUT=${embedded} -P ${embed_script})
target_sources(xetal_lang PRIVATE ${embedded})
