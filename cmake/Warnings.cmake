# onset_strict_warnings(TARGET): the warnings that all product code is held to.
function(onset_strict_warnings target)
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wconversion -Wshadow -Wundef -Wvla -Wformat=2 -Wwrite-strings
    -Wimplicit-fallthrough -Wmissing-prototypes -Wstrict-prototypes
    $<$<BOOL:${ONSET_WERROR}>:-Werror>)
endfunction()
