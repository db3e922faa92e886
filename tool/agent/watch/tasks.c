#include "tasks.h"

#include <fcntl.h>

static const char *parse_number(const char *text, uintptr_t *number)
{
    unsigned base = starts_with(text, "0x") ? 16 : 10;
    *number = 0;
    for (text += base == 16 ? 2 : 0;
         (*text >= '0' && *text <= '9') || (*text >= 'a' && *text <= 'f'); text++)
        *number = *number * base + (uintptr_t)(*text <= '9' ? *text - '0' : *text - 'a' + 10);
    return text;
}

enum { STATUS_SIZE = 256 };

/* Empty if the thread is gone. */
static void read_status(int id, const char *name, char text[STATUS_SIZE])
{
    const char *limit = text + STATUS_SIZE;
    append(append_number(append(text, limit, "/proc/self/task/"), limit, (unsigned long)id), limit,
           name);
    long file = SYSTEM_CALL(open, text, O_RDONLY | O_CLOEXEC);
    long size = file < 0 ? 0 : SYSTEM_CALL(read, file, text, STATUS_SIZE - 1);
    if (file >= 0)
        SYSTEM_CALL(close, file);
    text[size > 0 ? size : 0] = '\0';
}

bool task_has_ended(int id)
{
    char text[STATUS_SIZE];
    read_status(id, "/stat", text);
    const char *state = NULL;
    for (const char *next = text; *next; next++)
        state = *next == ')' && next[1] ? next + 2 : state;
    return !state || *state == 'Z' || *state == 'X';
}

struct task_call task_call_of(int id)
{
    /* The number, six arguments, the stack pointer and the program counter; or "running". */
    char text[STATUS_SIZE];
    read_status(id, "/syscall", text);
    uintptr_t number;
    const char *next = parse_number(text, &number);
    struct task_call call = {(long)number, 0};
    while (next > text && *next == ' ')
        next = parse_number(next + 1, &call.returns_to);
    return call;
}

long tasks_count(bool (*counts)(int id))
{
    struct entry {
        uint64_t inode, offset;
        uint16_t length;
        uint8_t type;
        char name[];
    };
    long folder = SYSTEM_CALL(open, "/proc/self/task", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return -1;
    long count = 0;
    _Alignas(struct entry) char entries[1024];
    for (long size; (size = SYSTEM_CALL(getdents64, folder, entries, sizeof entries)) > 0;) {
        for (const char *next = entries; next < entries + size;
             next += ((const struct entry *)next)->length) {
            uintptr_t id;
            parse_number(((const struct entry *)next)->name, &id);
            count += id && counts((int)id);
        }
    }
    SYSTEM_CALL(close, folder);
    return count;
}
