#include "system.h"

#include <sys/mman.h>
#include <sys/uio.h>

void *map_memory(size_t size)
{
    long memory = SYSTEM_CALL(mmap, 0, size, PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1);
    return is_error(memory) ? NULL : (void *)memory;
}

size_t read_memory(void *to, uintptr_t from, size_t size)
{
    struct iovec local = {to, size};
    struct iovec remote = {(void *)from, size};
    long copied = SYSTEM_CALL(process_vm_readv, SYSTEM_CALL(gettid), &local, 1, &remote, 1);
    return copied < 0 ? 0 : (size_t)copied;
}

bool write_memory(uintptr_t to, const void *from, size_t size)
{
    struct iovec local = {(void *)from, size};
    struct iovec remote = {(void *)to, size};
    return SYSTEM_CALL(process_vm_writev, SYSTEM_CALL(gettid), &local, 1, &remote, 1) == (long)size;
}

size_t strlen(const char *s)
{
    size_t length = 0;
    while (s[length])
        length++;
    return length;
}

bool starts_with(const char *text, const char *prefix)
{
    while (*prefix && *text == *prefix)
        text++, prefix++;
    return !*prefix;
}

bool is_equal(const char *left, const char *right)
{
    while (*left && *left == *right)
        left++, right++;
    return *left == *right;
}

char *append(char *to, const char *limit, const char *text)
{
    while (*text && to + 1 < limit)
        *to++ = *text++;
    *to = '\0';
    return to;
}

char *append_number(char *to, const char *limit, unsigned long number)
{
    if (number >= 10)
        to = append_number(to, limit, number / 10);
    return append(to, limit, (const char[]){(char)('0' + number % 10), '\0'});
}
