/* What the tests call of Windows, beyond what the runtime does. */
#ifndef CALLS_H
#define CALLS_H

#ifdef __cplusplus
extern "C" {
#endif

#include "win32.h"

IMPORT(void *)
CreateThread(void *security, size_t stack, uint32_t(WINAPI *run)(void *), void *argument,
             uint32_t flags, uint32_t *id);
__attribute__((noreturn)) IMPORT(void) ExitThread(uint32_t status);
IMPORT(int) GetThreadContext(void *thread, void *context);
IMPORT(void *) LoadLibraryA(const char *path);
IMPORT(void *) GetModuleHandleA(const char *path);
IMPORT(uint32_t) ResumeThread(void *thread);
IMPORT(void *) SetUnhandledExceptionFilter(int32_t(WINAPI *filter)(void *));
IMPORT(uint32_t) SuspendThread(void *thread);
IMPORT(int) SwitchToThread(void);
IMPORT(void) WakeByAddressSingle(void *address);
IMPORT(uint32_t) WaitForSingleObject(void *handle, uint32_t timeout);

#ifdef __cplusplus
}
#endif

#endif
