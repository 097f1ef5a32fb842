# Run with cmake -P. Writes OUTPUT: a C++ initialiser {"NAME", TEXT} for each library in FOLDER.
file(GLOB libraries RELATIVE ${FOLDER} ${FOLDER}/*.xtl ${FOLDER}/*.xtlm)
set(rows "")
foreach(library IN LISTS libraries)
  file(READ ${FOLDER}/${library} text)
  string(APPEND rows "{\"${library}\", R\"library(${text})library\"sv},\n")
endforeach()
file(WRITE ${OUTPUT} "${rows}")
