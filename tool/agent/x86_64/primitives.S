/* What the compiler and the rest of the agent need, and C cannot say. */

#include "assembly.h"

FUNCTION(raw_system_call)
        mov %rdi, %rax
        mov %rsi, %rdi
        mov %rdx, %rsi
        mov %rcx, %rdx
        mov %r8, %r10
        mov %r9, %r8
        mov 8(%rsp), %r9
        syscall
        ret
END(raw_system_call)

FUNCTION(memcpy)
        mov %rdi, %rax
        mov %rdx, %rcx
        rep movsb
        ret
END(memcpy)

FUNCTION(memset)
        mov %rdi, %r8
        mov %esi, %eax
        mov %rdx, %rcx
        rep stosb
        mov %r8, %rax
        ret
END(memset)

/* The command points a static executable here, on its first instruction. */
FUNCTION(static_entry)
        .cfi_undefined %rip
        mov %rsp, %rdi
        call static_program_start
        xor %edx, %edx /* no handler for the program to register with atexit */
        jmp *%rax
END(static_entry)
