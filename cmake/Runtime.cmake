# libonset and libonset-cxx, each as an archive and as a shared library.
include(CheckCSourceCompiles)
include(CMakePushCheckState)

if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux")
  message(FATAL_ERROR "Onset has no port for ${CMAKE_SYSTEM_NAME}")
endif()

set(runtime ${PROJECT_SOURCE_DIR}/src/runtime)
set(port ${runtime}/port/linux)

set(ONSET_STATE_MACHINE_SOURCES
  ${runtime}/claims.c ${runtime}/guard.c ${runtime}/report.c ${runtime}/ring.c ${runtime}/text.c)
set(ONSET_CORE_SOURCES ${ONSET_STATE_MACHINE_SOURCES}
  ${port}/fatal.c ${port}/fork.c ${port}/memory.c ${port}/names.c ${port}/registry.c
  ${port}/slots.c ${port}/symbols.c ${port}/threads.c)
set(ONSET_C_SOURCES ${runtime}/once.c ${runtime}/variable.c ${port}/teardown.c)
set(ONSET_CXX_SOURCES ${PROJECT_SOURCE_DIR}/src/abi/itanium.c)

# A toolchain without an unwinder, such as musl-gcc, has no exceptions to clean up after.
cmake_push_check_state(RESET)
set(CMAKE_REQUIRED_FLAGS -fexceptions)
check_c_source_compiles([[
  void (*volatile call)(void);
  static void leave(int *unused) { (void)unused; call(); }
  int main(void) { __attribute__((cleanup(leave))) int held = 0; call(); return held; }
]] ONSET_HAVE_UNWINDER)
cmake_pop_check_state()

# onset_runtime_settings(TARGET): how every file of the runtime is compiled.
function(onset_runtime_settings target)
  onset_strict_warnings(${target})
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_compile_definitions(${target} PRIVATE _GNU_SOURCE)
  target_include_directories(${target} PRIVATE
    ${PROJECT_SOURCE_DIR}/include
    ${PROJECT_SOURCE_DIR}/src/runtime
    ${PROJECT_SOURCE_DIR}/src/runtime/port/linux)
endfunction()

add_library(onset-core-objects OBJECT ${ONSET_CORE_SOURCES})
add_library(onset-c-objects OBJECT ${ONSET_C_SOURCES})
add_library(onset-cxx-object OBJECT ${ONSET_CXX_SOURCES})
onset_runtime_settings(onset-core-objects)
onset_runtime_settings(onset-c-objects)
onset_runtime_settings(onset-cxx-object)
target_compile_definitions(onset-cxx-object PRIVATE ONSET_ARCHIVE)
target_compile_options(onset-c-objects PRIVATE $<$<BOOL:${ONSET_HAVE_UNWINDER}>:-fexceptions>)

# An executable exports its registry, so that plugins and a preloaded drop-in share it.
set(ONSET_EXPORT_REGISTRY "-Wl,--export-dynamic-symbol=onset_registry_v1")

# onset_add_library(FILE_NAME EXPORT_NAME SOURCE...): Onset::NAME and Onset::NAME_shared.
function(onset_add_library file name)
  add_library(${file} STATIC $<TARGET_OBJECTS:onset-core-objects> ${ARGN})
  add_library(${file}-shared SHARED $<TARGET_OBJECTS:onset-core-objects> ${ARGN})
  add_library(Onset::${name} ALIAS ${file})
  add_library(Onset::${name}_shared ALIAS ${file}-shared)
  set_target_properties(${file} PROPERTIES EXPORT_NAME ${name})
  set_target_properties(${file}-shared PROPERTIES
    EXPORT_NAME ${name}_shared OUTPUT_NAME ${file} VERSION ${PROJECT_VERSION} SOVERSION 0)

  target_link_options(${file} INTERFACE ${ONSET_EXPORT_REGISTRY})
  # It is never unloaded, because libc holds its hooks for the end of each thread. It is bound at
  # load, because lazy binding may take the loader's lock or call malloc.
  target_link_options(${file}-shared PRIVATE LINKER:-z,nodelete LINKER:-z,now)

  foreach(target ${file} ${file}-shared)
    onset_runtime_settings(${target})
    target_link_libraries(${target} PUBLIC -pthread)
    target_include_directories(${target} INTERFACE
      $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
      $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  endforeach()
  install(TARGETS ${file} ${file}-shared EXPORT OnsetTargets)
endfunction()

onset_add_library(onset onset $<TARGET_OBJECTS:onset-c-objects>)
onset_add_library(onset-cxx cxx)
target_sources(onset-cxx PRIVATE $<TARGET_OBJECTS:onset-cxx-object>)
target_sources(onset-cxx-shared PRIVATE ${ONSET_CXX_SOURCES})

# Linkers skip a library that the program itself does not call, or that follows libstdc++. None
# skips an object file, so the archive's entry points are installed as one too. They are exported
# for the sake of plugins.
install(FILES $<TARGET_OBJECTS:onset-cxx-object> DESTINATION ${CMAKE_INSTALL_LIBDIR}
        RENAME onset-cxx.o)
set(ONSET_EXPORT_GUARDS -Wl)
foreach(function acquire release abort)
  string(APPEND ONSET_EXPORT_GUARDS ,--export-dynamic-symbol=__cxa_guard_${function})
endforeach()
target_link_options(onset-cxx INTERFACE ${ONSET_EXPORT_GUARDS}
  $<BUILD_INTERFACE:$<TARGET_OBJECTS:onset-cxx-object>>
  $<INSTALL_INTERFACE:$<INSTALL_PREFIX>/${CMAKE_INSTALL_LIBDIR}/onset-cxx.o>)
target_link_options(onset-cxx-shared INTERFACE
  -Wl,--push-state,--no-as-needed,$<TARGET_LINKER_FILE:Onset::cxx_shared>,--pop-state)
