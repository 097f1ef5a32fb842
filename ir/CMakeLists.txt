find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

xetal_layer(ir xetal_lang)
target_include_directories(xetal_ir SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
