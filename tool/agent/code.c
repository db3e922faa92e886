/* Executable memory. */
#include "code.h"

#include <sys/mman.h>

enum { CHUNK_SIZE = 64 * 1024, STRIDE = 1 << 20, SPARE_SIZE = 64 << 20 };
static const uintptr_t reach = (uintptr_t)1 << 30;

static bool is_near(uintptr_t address, uintptr_t near)
{
    return !near || address - near + reach < 2 * reach;
}

static void *find_room_near(uintptr_t near, size_t size, int protection)
{
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    long memory = SYSTEM_CALL(mmap, 0, size, protection, flags, -1);
    if (is_error(memory))
        return NULL;
    if (is_near((uintptr_t)memory, near))
        return (void *)memory;
    SYSTEM_CALL(munmap, memory, size);

    /* Below first, since the heap grows above an executable. */
    for (uintptr_t distance = size; distance < 2 * reach; distance += STRIDE) {
        uintptr_t hint = distance < reach ? near - distance : near + 2 * reach - distance;
        memory =
            SYSTEM_CALL(mmap, page_floor(hint), size, protection, flags | MAP_FIXED_NOREPLACE, -1);
        if (!is_error(memory))
            return (void *)memory;
    }
    return NULL;
}

static struct spare {
    uintptr_t next, end;
} spares[8];

void code_keep_room_near(uintptr_t near)
{
    for (struct spare *spare = spares; spare < spares + COUNT_OF(spares); spare++) {
        if (!spare->end) {
            spare->next = (uintptr_t)find_room_near(near, SPARE_SIZE, PROT_NONE);
            spare->end = spare->next ? spare->next + SPARE_SIZE : 0;
        }
        if (!spare->end || is_near(spare->next, near))
            return;
    }
}

void *code_map_near(uintptr_t near, size_t size, int protection)
{
    void *memory = find_room_near(near, size, protection);
    for (struct spare *spare = spares; !memory && spare < spares + COUNT_OF(spares); spare++) {
        if (spare->end - spare->next >= size && is_near(spare->next, near) &&
            SYSTEM_CALL(mprotect, spare->next, size, protection) == 0) {
            memory = (void *)spare->next;
            spare->next += size;
        }
    }
    return memory;
}

void *code_allocate(size_t size, uintptr_t near)
{
    /* One for the libraries, and one for the executable, which lies far from them. */
    static struct chunk {
        uint8_t *next, *end;
    } chunks[2];

    size = (size + 15) / 16 * 16;
    struct chunk *chunk = &chunks[chunks[0].next && !is_near((uintptr_t)chunks[0].next, near)];
    if ((size_t)(chunk->end - chunk->next) < size || !is_near((uintptr_t)chunk->next, near)) {
        uint8_t *memory = code_map_near(near, CHUNK_SIZE, PROT_READ | PROT_WRITE | PROT_EXEC);
        if (!memory)
            return NULL;
        *chunk = (struct chunk){memory, memory + CHUNK_SIZE};
    }
    chunk->next += size;
    return chunk->next - size;
}
