/* Finds the process's registry. Windows has no symbols that modules share, so its address is kept
   in a file mapping that is named after the process. */
#include "port/port.h"
#include "report.h"

struct onset_registry *onset_joined_registry;

static uintptr_t signature_of(const struct onset_registry *registry)
{
    return ~(uintptr_t)registry;
}

static struct onset_registry *new_registry(void)
{
    struct onset_registry *registry = onset_port_reserve(sizeof *registry);
    if (!registry)
        onset_report_fatal("no memory to record threads");
    registry->signature = signature_of(registry);
    return registry;
}

/* Another process could have made the mapping, and filled it with anything. */
static bool is_registry(const struct onset_registry *registry)
{
    struct memory_region region;
    return registry && VirtualQuery(registry, &region, sizeof region) &&
           region.allocation_base == registry && region.state == MEM_COMMIT &&
           region.protection == PAGE_READWRITE && region.size >= sizeof *registry &&
           registry->signature == signature_of(registry);
}

static void *open_mapping(void)
{
    wchar_t name[] = L"onset_registry_v1_00000000";
    wchar_t *digit = name + sizeof name / sizeof *name - 1;
    for (uint32_t id = GetCurrentProcessId(); id != 0; id /= 16)
        *--digit = L"0123456789abcdef"[id % 16];
    return CreateFileMappingW(INVALID_HANDLE_VALUE, NULL, PAGE_READWRITE, 0, sizeof(void *), name);
}

/* Stores `candidate` unless there is one already, and returns the one that is there. */
static struct onset_registry *elect(struct onset_registry **place, struct onset_registry *candidate)
{
    struct onset_registry *winner = NULL;
    /* Release and acquire: pair with each other, and with onset_registry_if_joined. */
    return __atomic_compare_exchange_n(place, &winner, candidate, false, __ATOMIC_ACQ_REL,
                                       __ATOMIC_ACQUIRE)
               ? candidate
               : winner;
}

struct onset_registry *onset_registry_join(void)
{
    uint32_t saved_error = GetLastError();
    struct onset_registry *own = new_registry();
    void *mapping = open_mapping();
    struct onset_registry **view = mapping ? MapViewOfFile(mapping, FILE_MAP_WRITE, 0, 0, 0) : NULL;
    struct onset_registry *shared = view ? elect(view, own) : NULL;
    if (view)
        UnmapViewOfFile(view);
    /* The winner's handle keeps the name alive for as long as the process. */
    if (mapping && shared != own)
        CloseHandle(mapping);

    struct onset_registry *joined =
        elect(&onset_joined_registry, is_registry(shared) ? shared : own);
    if (own != joined && own != shared)
        onset_port_release(own, sizeof *own);
    SetLastError(saved_error);
    return joined;
}
