# Windows. Every library is an archive, since a module needs its own epoch and exit handlers.

set(ONSET_PORT_FOLDERS ${port}/windows ${port}/hosted)
set(ONSET_PORT_LIBRARIES synchronization kernel32)
set(guards ${runtime}/abi/itanium.c)
set(ONSET_PORT_OPTIONS -DONSET_PORT_HAS_EPOCHS=1)
if(MSVC)
  message(FATAL_ERROR "Build Onset for the MSVC target with the clang driver, not cl or clang-cl. "
                      "Programs that those compile can link the result.")
elseif(NOT MINGW)
  set(guards ${runtime}/abi/msvc.c)
  set(ONSET_CXX_OBJECT onset-cxx.obj)
  # The objects name no C runtime and need no header of one, so they link with any or with none.
  set(CMAKE_MSVC_RUNTIME_LIBRARY "")
  # The first flag alone would drop the unwind tables, which Windows needs of every frame.
  list(APPEND ONSET_PORT_OPTIONS
       -ffreestanding -fasynchronous-unwind-tables -fno-stack-protector -ffunction-sections)
endif()

onset_add_objects(onset-core-objects ${ONSET_HOSTED_SOURCES} ${port}/windows/fatal.c
  ${port}/windows/memory.c ${port}/windows/registry.c ${port}/windows/symbols.c
  ${port}/windows/threads.c)
onset_add_library(onset onset STATIC $<TARGET_OBJECTS:onset-core-objects> ${ONSET_C_SOURCES}
  ${port}/windows/errors.c ${port}/windows/teardown.c)
set_source_files_properties(${runtime}/core/once.c PROPERTIES COMPILE_OPTIONS -fexceptions)
onset_add_guards(${guards})
set(ONSET_PC_LIBS -lsynchronization)
set(ONSET_PC_CXX_LIBS -lsynchronization)

if(MINGW)
  # Reports want the demangler, and a weak reference would not fetch it.
  set(underscore "")
  if(CMAKE_SIZEOF_VOID_P EQUAL 4)
    set(underscore _)
  endif()
  target_link_options(onset-cxx INTERFACE -Wl,-u,${underscore}__cxa_demangle)
  string(APPEND ONSET_PC_CXX_LIBS " -Wl,-u,${underscore}__cxa_demangle")
else()
  set(startup command_line console dll fallbacks handlers module thread_locals tls_directory window)
  list(TRANSFORM startup REPLACE .+ ${runtime}/startup/msvc/\\0.c)
  onset_add_library(onset-startup startup STATIC ${startup})
endif()
