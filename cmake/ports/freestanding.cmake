# No operating system and no C library. <onset/board.h> has the capacities, and the hooks.

set(ONSET_PORT_FOLDERS ${port}/freestanding)
set(ONSET_PORT_OPTIONS -ffreestanding -fno-stack-protector -ffunction-sections -fdata-sections)
if(CMAKE_C_COMPILER_ID STREQUAL "Clang")
  list(APPEND ONSET_PORT_OPTIONS -Oz -fomit-frame-pointer)
else()
  list(APPEND ONSET_PORT_OPTIONS -Os)
endif()

foreach(setting MAX_THREADS MAX_NESTING MAX_EXIT_HANDLERS MAX_THREAD_EXIT_HANDLERS CORES ECANCELED)
  set(ONSET_${setting} "" CACHE STRING "Empty for the default: see <onset/board.h>")
  if(NOT ONSET_${setting} MATCHES "^([1-9][0-9]*)?$")
    message(FATAL_ERROR "ONSET_${setting} is ${ONSET_${setting}}, and not a positive number")
  elseif(ONSET_${setting})
    list(APPEND settings -DONSET_${setting}=${ONSET_${setting}})
  endif()
endforeach()
list(APPEND ONSET_PORT_OPTIONS ${settings})

onset_add_objects(onset-core-objects ${port}/freestanding/core.c)
set(core $<TARGET_OBJECTS:onset-core-objects>)
onset_add_library(onset onset STATIC ${core} ${ONSET_C_SOURCES} ${port}/freestanding/variables.c)
onset_add_guards(${runtime}/abi/itanium.c)
onset_add_library(onset-startup startup STATIC ${core}
  ${runtime}/startup/freestanding/arrays.c ${runtime}/startup/freestanding/exit.c)
foreach(target onset onset-cxx onset-startup)
  target_compile_options(${target} INTERFACE ${settings})
endforeach()

include(CheckCSourceCompiles)
check_c_source_compiles([[
  #if __ARM_ARCH_PROFILE != 'M'
  #error
  #endif
  int main(void) { return 0; }
]] ONSET_IS_CORTEX_M)
if(ONSET_IS_CORTEX_M)
  onset_add_library(onset-cortex-m cortex_m STATIC ${runtime}/boards/cortex_m.c)
endif()
