/* The little of Windows that Onset calls. Declared here, so that it builds without an SDK. */
#ifndef ONSET_WIN32_H
#define ONSET_WIN32_H

#include <onset/target.h>

#ifdef __i386__
#define WINAPI __attribute__((stdcall))
#else
#define WINAPI
#endif
#define IMPORT(result) __attribute__((dllimport)) result WINAPI

#define INFINITE UINT32_MAX
#define INVALID_HANDLE_VALUE ((void *)(intptr_t)-1)
#define STD_ERROR_HANDLE ((uint32_t)-12)
#define GENERIC_READ UINT32_C(0x80000000)

enum { DLL_PROCESS_DETACH, DLL_PROCESS_ATTACH, DLL_THREAD_ATTACH, DLL_THREAD_DETACH };
enum { MEM_COMMIT = 0x1000, MEM_RESERVE = 0x2000, MEM_RELEASE = 0x8000, MEM_IMAGE = 0x1000000 };
enum { PAGE_READONLY = 2, PAGE_READWRITE = 4 };
enum { FILE_MAP_WRITE = 2, FILE_MAP_READ = 4, FILE_SHARE_ALL = 7, OPEN_EXISTING = 3 };
enum { GET_MODULE_HANDLE_FROM_ADDRESS = 4, CP_UTF8 = 65001 };

struct memory_region {
    void *base, *allocation_base;
    uint32_t allocation_protection;
    size_t size;
    uint32_t state, protection, type;
};

typedef void(WINAPI tls_callback_fn)(void *module, uint32_t reason, void *reserved);
typedef void(WINAPI *any_fn)(void);

IMPORT(int) CloseHandle(void *handle);
IMPORT(void *)
CreateFileMappingW(void *file, void *security, uint32_t protection, uint32_t size_high,
                   uint32_t size_low, const wchar_t *name);
IMPORT(void *)
CreateFileW(const wchar_t *path, uint32_t access, uint32_t sharing, void *security,
            uint32_t disposition, uint32_t flags, void *model);
__attribute__((noreturn)) IMPORT(void) ExitProcess(uint32_t status);
IMPORT(int) FreeLibrary(void *module);
IMPORT(char *) GetCommandLineA(void);
IMPORT(void *) GetCurrentProcess(void);
IMPORT(uint32_t) GetCurrentProcessId(void);
IMPORT(uint32_t) GetCurrentThreadId(void);
IMPORT(int) GetFileSizeEx(void *file, uint64_t *size);
IMPORT(uint32_t) GetLastError(void);
IMPORT(uint32_t) GetModuleFileNameW(void *module, wchar_t *path, uint32_t size);
IMPORT(int) GetModuleHandleExW(uint32_t flags, const void *name, void **module);
IMPORT(void *) GetModuleHandleW(const wchar_t *name);
IMPORT(any_fn) GetProcAddress(void *module, const char *name);
IMPORT(void *) GetProcessHeap(void);
IMPORT(void *) GetStdHandle(uint32_t which);
IMPORT(void *) HeapAlloc(void *heap, uint32_t flags, size_t size);
IMPORT(int) HeapFree(void *heap, uint32_t flags, void *memory);
IMPORT(int) IsDBCSLeadByte(unsigned char byte);
IMPORT(void *)
MapViewOfFile(void *mapping, uint32_t access, uint32_t offset_high, uint32_t offset_low,
              size_t size);
IMPORT(int) QueueUserWorkItem(any_fn function, void *argument, uint32_t flags);
IMPORT(void) SetLastError(uint32_t error);
IMPORT(void) Sleep(uint32_t milliseconds);
IMPORT(int) TerminateProcess(void *process, uint32_t status);
IMPORT(int) UnmapViewOfFile(const void *view);
IMPORT(void *) VirtualAlloc(void *address, size_t size, uint32_t type, uint32_t protection);
IMPORT(int) VirtualFree(void *address, size_t size, uint32_t type);
IMPORT(int) VirtualProtect(void *address, size_t size, uint32_t protection, uint32_t *old);
IMPORT(size_t) VirtualQuery(const void *address, struct memory_region *region, size_t size);
IMPORT(int)
WideCharToMultiByte(uint32_t page, uint32_t flags, const wchar_t *wide, int length, char *bytes,
                    int size, const char *fallback, int *fell_back);
IMPORT(int)
WriteFile(void *file, const void *bytes, uint32_t size, uint32_t *written, void *overlapped);
IMPORT(void) AcquireSRWLockExclusive(void **lock);
IMPORT(void) ReleaseSRWLockExclusive(void **lock);

/* From api-ms-win-core-synch-l1-2-0.dll, through the import library "synchronization". */
IMPORT(int) WaitOnAddress(volatile void *address, void *expected, size_t size, uint32_t timeout);
IMPORT(void) WakeByAddressAll(void *address);

/* From whichever C runtime the program has. MinGW's <stddef.h> declares it. */
#ifndef __MINGW32__
int *_errno(void);
#endif

/* The linker's name for the start of this module. */
extern char __ImageBase[];

extern const char onset_tls_directory[] __asm__(ONSET_SYMBOL_("_tls_used"));

/* The loader calls these in the order of their letters, as each thread and module starts and ends.
   It learns of them through _tls_used, so that must be linked. */
#define TLS_CALLBACK(letter, function)                                                     \
    __attribute__((used)) const void *const onset_tls_used_##letter = onset_tls_directory; \
    __attribute__((used, section(".CRT$XL" #letter)))                                      \
    tls_callback_fn *const onset_tls_callback_##letter = function

#ifdef _MSC_VER
/* Gives `name` a default, for a program in which nothing else defines it. */
#define FALL_BACK(name, fallback) \
    __pragma(comment(linker, "/alternatename:" ONSET_SYMBOL_(name) "=" ONSET_SYMBOL_(fallback)))
#endif

#endif
