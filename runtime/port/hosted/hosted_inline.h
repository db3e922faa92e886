/* The inline functions that are the same under every operating system. */
#ifndef ONSET_HOSTED_INLINE_H
#define ONSET_HOSTED_INLINE_H

/* Between 1 and 5 microseconds, by CPU. */
enum { ONSET_PORT_SPINS = 128 };

static inline void onset_port_relax(void)
{
#if defined(__x86_64__) || defined(__i386__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("isb"); /* most cores do nothing for a yield */
#elif defined(__arm__) && __ARM_ARCH >= 7
    __asm__ volatile("yield");
#endif
}

static inline void onset_port_check_may_wait(const onset_once_t *guard)
{
    (void)guard;
}

static inline void onset_port_clear(void *memory, size_t size)
{
    __builtin_memset(memory, 0, size);
}

#endif
