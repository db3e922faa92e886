#ifndef BENCH_H
#define BENCH_H

#ifdef __cplusplus
extern "C" {
#endif

#include "calls.h"

IMPORT(int)
InitOnceExecuteOnce(void **once, int(WINAPI *run)(void **, void *, void **), void *argument,
                    void **result);
IMPORT(int) QueryPerformanceCounter(int64_t *count);
IMPORT(int) QueryPerformanceFrequency(int64_t *frequency);
IMPORT(uintptr_t) SetThreadAffinityMask(void *thread, uintptr_t mask);
IMPORT(void *) GetCurrentThread(void);
IMPORT(int)
SleepConditionVariableSRW(void **condition, void **lock, uint32_t timeout, uint32_t flags);
IMPORT(void) WakeAllConditionVariable(void **condition);
int printf(const char *format, ...);

extern __thread int32_t baseline_epoch;
void baseline_header(int32_t *guard);
void baseline_footer(int32_t *guard);

#ifdef __cplusplus
}
#endif

#endif
