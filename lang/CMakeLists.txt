find_package(fmt REQUIRED)
find_package(ICU REQUIRED COMPONENTS uc)
find_package(PkgConfig REQUIRED)
pkg_check_modules(tomlplusplus REQUIRED IMPORTED_TARGET tomlplusplus)

xetal_layer(lang fmt::fmt)
target_link_libraries(xetal_lang PRIVATE ICU::uc PkgConfig::tomlplusplus)
