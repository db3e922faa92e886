/* What `check` needs and C cannot say. context.h describes each. */

#include "assembly.h"

#include <sys/syscall.h>

/* Unwinders know a signal frame by these very bytes, provided that no unwind entry covers them. */
        .text
        nop
LABEL(signal_return)
        movq $SYS_rt_sigreturn, %rax
        syscall
        nop

FUNCTION(gate_call)
        mov %rdi, %r8
        mov %rsi, %r9
        mov %rdx, %rsi
        mov $2, %edi /* SIG_SETMASK */
        xor %edx, %edx
        mov $8, %r10d
        mov $SYS_rt_sigprocmask, %eax
        syscall
        mov %r8, %rax
        mov (%r9), %rdi
        mov 8(%r9), %rsi
        mov 16(%r9), %rdx
        mov 24(%r9), %r10
        mov 32(%r9), %r8
        mov 40(%r9), %r9
LABEL(gate_instruction)
        syscall
        ret
LABEL(gate_abandon)
        mov $-512, %rax
        ret
END(gate_call)

/* Only those that a caller can rely on, as they are when it resumes. */
FUNCTION(capture_registers)
        mov %rbx, 24(%rdi)
        mov %rbp, 48(%rdi)
        lea 8(%rsp), %rax
        mov %rax, 56(%rdi)
        mov %r12, 96(%rdi)
        mov %r13, 104(%rdi)
        mov %r14, 112(%rdi)
        mov %r15, 120(%rdi)
        mov (%rsp), %rax
        mov %rax, 128(%rdi)
        ret
END(capture_registers)

/* The caller has stepped over the red zone and pushed the probe. The agent's C code uses no vector
   register. */
FUNCTION(probe_entry)
        .cfi_undefined %rip
        pushf
        push $0
        .irp register, r15, r14, r13, r12, r11, r10, r9, r8, rsp, rbp, rdi, rsi, rbx, rcx, rdx, rax
        push %\register
        .endr
        lea 19 * 8 + 8 + 128(%rsp), %rax
        mov %rax, 7 * 8(%rsp)
        mov 19 * 8(%rsp), %rdi
        mov 8(%rdi), %rax
        mov %rax, 16 * 8(%rsp)
        mov %rsp, %rsi
        mov %rsp, %rbx
        and $-16, %rsp
        cld
        call *(%rdi)
        mov %rbx, %rsp
        /* The stack pointer's slot goes into r8, which comes next anyway. */
        .irp register, rax, rdx, rcx, rbx, rsi, rdi, rbp, r8, r8, r9, r10, r11, r12, r13, r14, r15
        pop %\register
        .endr
        lea 8(%rsp), %rsp
        popf
        ret
END(probe_entry)

        .balign 16
LABEL(native_calls)
        .set index, 0
        .rept 32
        syscall
        lea -128(%rsp), %rsp
        lea native_probes + 24 * index(%rip), %rcx
        push %rcx
        call probe_entry
        lea 136(%rsp), %rsp
        jmp *native_probes + 24 * index + 8(%rip)
        .balign 16
        .set index, index + 1
        .endr
