# The runtime's libraries. The port's own file, in cmake/ports, says what they are made of.

if(WIN32)
  set(default_port windows)
elseif(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  set(default_port linux)
elseif(UNIX)
  set(default_port posix)
else()
  set(default_port freestanding)
endif()
set(ONSET_PORT ${default_port} CACHE STRING "linux, posix, windows or freestanding")
if(NOT ONSET_PORT MATCHES "^(linux|posix|windows|freestanding)$")
  message(FATAL_ERROR "ONSET_PORT is ${ONSET_PORT}, and not linux, posix, windows or freestanding")
endif()

set(runtime ${PROJECT_SOURCE_DIR}/runtime)
set(port ${runtime}/port)

set(ONSET_STATE_MACHINE_SOURCES
  ${runtime}/core/claims.c ${runtime}/core/guard.c ${runtime}/core/ring.c ${runtime}/core/report.c ${runtime}/core/text.c)
set(ONSET_HOSTED_SOURCES
  ${ONSET_STATE_MACHINE_SOURCES} ${port}/hosted/names.c ${port}/hosted/slots.c)
set(ONSET_C_SOURCES ${runtime}/core/once.c ${runtime}/core/variable.c)

# onset_runtime_settings(TARGET): how every file of the runtime is compiled.
function(onset_runtime_settings target)
  onset_strict_warnings(${target})
  target_compile_options(${target} PRIVATE ${ONSET_PORT_OPTIONS})
  target_include_directories(${target} PRIVATE
    ${runtime}/include ${runtime} ${runtime}/core ${ONSET_PORT_FOLDERS})
endfunction()

# onset_add_objects(TARGET SOURCE...)
function(onset_add_objects target)
  add_library(${target} OBJECT ${ARGN})
  onset_runtime_settings(${target})
endfunction()

# onset_add_library(FILE_NAME EXPORT_NAME STATIC|SHARED SOURCE...): Onset::EXPORT_NAME.
function(onset_add_library target name)
  add_library(${target} ${ARGN})
  add_library(Onset::${name} ALIAS ${target})
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
  onset_runtime_settings(${target})
  target_link_libraries(${target} PUBLIC ${ONSET_PORT_LIBRARIES})
  target_include_directories(${target} INTERFACE
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/runtime/include>
    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  install(TARGETS ${target} EXPORT OnsetTargets)
endfunction()

# onset_add_guards(SOURCE): Onset::cxx, on the core's objects.
# Linkers skip a library that the program itself does not call, or that follows the C++ library.
# None skips an object file, so the archive's entry points are installed as one too.
set(ONSET_CXX_OBJECT onset-cxx.o)
function(onset_add_guards source)
  onset_add_objects(onset-cxx-object ${source})
  onset_add_library(onset-cxx cxx STATIC
    $<TARGET_OBJECTS:onset-core-objects> $<TARGET_OBJECTS:onset-cxx-object>)
  install(FILES $<TARGET_OBJECTS:onset-cxx-object> DESTINATION ${CMAKE_INSTALL_LIBDIR}
          RENAME ${ONSET_CXX_OBJECT})
  target_link_options(onset-cxx INTERFACE
    $<BUILD_INTERFACE:$<TARGET_OBJECTS:onset-cxx-object>>
    $<INSTALL_INTERFACE:$<INSTALL_PREFIX>/${CMAKE_INSTALL_LIBDIR}/${ONSET_CXX_OBJECT}>)
endfunction()

string(REPLACE linux posix port_file ${ONSET_PORT})
include(${CMAKE_CURRENT_LIST_DIR}/ports/${port_file}.cmake)
