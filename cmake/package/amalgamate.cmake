# Writes OUTPUT, the single-file runtime: TEMPLATE, filled in with the public header, SOURCES and
# GUARD_SOURCES. FOLDERS is their include path.
cmake_minimum_required(VERSION 3.21)

# expand(VARIABLE FILE): appends the file's text, with each of Onset's headers in place of its first
# #include. The text is always quoted, since C is full of CMake's list separator.
function(expand variable file)
  get_property(expanded GLOBAL PROPERTY expanded)
  if(file IN_LIST expanded)
    return()
  endif()
  set_property(GLOBAL APPEND PROPERTY expanded ${file})

  file(READ ${file} rest)
  file(RELATIVE_PATH name ${ROOT} ${file})
  cmake_path(GET file PARENT_PATH own_folder)
  set(text "${${variable}}\n/* ======== ${name} ======== */")
  string(PREPEND rest "\n")
  while(rest MATCHES "\n#include (\"|<onset/)([^\">]+)[\">][^\n]*")
    set(directive "${CMAKE_MATCH_0}")
    string(REGEX REPLACE "^[\"<]" "" header "${CMAKE_MATCH_1}${CMAKE_MATCH_2}")
    string(FIND "${rest}" "${directive}" start)
    string(LENGTH "${directive}" length)
    math(EXPR end "${start} + ${length}")
    string(SUBSTRING "${rest}" 0 ${start} before)
    string(SUBSTRING "${rest}" ${end} -1 rest)
    string(APPEND text "${before}")

    unset(path)
    find_file(path ${header} PATHS ${own_folder} ${FOLDERS} NO_DEFAULT_PATH NO_CACHE REQUIRED)
    expand(text ${path})
  endwhile()
  set(${variable} "${text}${rest}" PARENT_SCOPE)
endfunction()

# expand_hidden(VARIABLE FILE...): as under -fvisibility=hidden, which spares the system's headers.
function(expand_hidden variable)
  set(text "")
  foreach(file IN LISTS ARGN)
    expand(text ${file})
  endforeach()
  set(hide "#pragma GCC visibility push(hidden)")
  set(show "#pragma GCC visibility pop")
  string(REGEX REPLACE "(\n#include <[^\n]*)+" "\n${show}\\0\n${hide}" text "${text}")
  set(${variable} "${hide}\n${text}\n${show}" PARENT_SCOPE)
endfunction()

file(READ ${ROOT}/LICENSE LICENSE)
expand(INTERFACE ${ROOT}/runtime/include/onset/onset.h)
expand_hidden(RUNTIME ${SOURCES})
expand_hidden(GUARDS ${GUARD_SOURCES})
configure_file(${TEMPLATE} ${OUTPUT} @ONLY)
# An unchanged file keeps its old time, and would be made again at every build.
file(TOUCH ${OUTPUT})
