/* What the compiler and the rest of the agent need, and C cannot say. */

#include "assembly.h"

/* The number stays in rbx, so that a call which a signal of ours interrupts can be made again. */
FUNCTION(raw_system_call)
        push %rbx
        .cfi_adjust_cfa_offset 8
        .cfi_rel_offset %rbx, 0
        mov %rdi, %rbx
        mov %rdi, %rax
        mov %rsi, %rdi
        mov %rdx, %rsi
        mov %rcx, %rdx
        mov %r8, %r10
        mov %r9, %r8
        mov 16(%rsp), %r9
        syscall
LABEL(raw_system_call_return)
        pop %rbx
        .cfi_adjust_cfa_offset -8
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
