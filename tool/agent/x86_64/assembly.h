/* clang-format off */
#define LABEL(name) .globl name; .hidden name; name:
#define FUNCTION(name) .text; .type name, @function; LABEL(name) .cfi_startproc
#define END(name) .cfi_endproc; .size name, . - name
