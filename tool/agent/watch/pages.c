#include "pages.h"

#include "code.h"
#include "lock.h"
#include "log.h"

#include <sys/mman.h>

enum {
    OPEN = PROT_READ | PROT_WRITE,
    MAX_GAP = 16 << 20, /* between the variables of one zone */
    MAX_SPAN = 256 << 20,
    STUB_ROOM = 4 << 20,
};

bool pages_are_locked;
struct zone *zones;
static uint64_t newest_serial, changes;
static bool any_allowance;

/* ---- Opening and closing ---- */

static bool move_page(uintptr_t from, uintptr_t to)
{
    /* Both places fault while it moves. The hole stays mapped, so that nothing else lands in it. */
    bool moved = SYSTEM_CALL(mprotect, from, PAGE, PROT_NONE) == 0 &&
                 !is_error(SYSTEM_CALL(mremap, from, PAGE, PAGE,
                                       MREMAP_MAYMOVE | MREMAP_FIXED | MREMAP_DONTUNMAP, to));
    SYSTEM_CALL(mprotect, moved ? to : from, PAGE, OPEN);
    return moved;
}

/* Makes the region's protection what its counts call for. */
static void settle(const struct zone *zone, struct region *region)
{
    int wanted = region->forgotten || region->pins || !region->watchers ? OPEN : region->allowed;
    if (wanted == region->protection)
        return;
    uintptr_t alias = region->start + (uintptr_t)zone->to_alias;
    bool done = region->interior
                    ? SYSTEM_CALL(mprotect, region->start, region->end - region->start, wanted) == 0
                : wanted == OPEN ? move_page(alias, region->start)
                                 : move_page(region->start, alias);
    if (done) {
        region->protection = wanted;
        changes++;
    } else {
        region->forgotten = true;
        log_add(RECORD_BLIND, BLIND_KERNEL_REFUSED, region->start, 0);
    }
}

/* ---- Finding ---- */

static struct region *first_region_after(const struct zone *zone, uintptr_t address)
{
    size_t low = 0;
    for (size_t high = zone->region_count; low < high;) {
        size_t middle = (low + high) / 2;
        if (zone->regions[middle].end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return &zone->regions[low];
}

/* Declares `zone` and `region`. */
#define FOR_EACH_REGION_IN(from, to)                                 \
    for (struct zone *zone = zones; zone; zone = zone->older)        \
        for (struct region *region = first_region_after(zone, from); \
             region < zone->regions + zone->region_count && region->start < (to); region++)

struct region *pages_region_at(uintptr_t address, struct zone **its_zone)
{
    FOR_EACH_REGION_IN(address, address + 1) {
        if (its_zone)
            *its_zone = zone;
        return region;
    }
    return NULL;
}

bool pages_overlap(uintptr_t start, uintptr_t end)
{
    FOR_EACH_REGION_IN(start, end)
        return true;
    return false;
}

uint64_t pages_changes(void)
{
    return changes;
}

struct watched *pages_variable_in(uintptr_t address, uintptr_t end)
{
    struct watched *first = NULL;
    for (const struct zone *zone = zones; zone; zone = zone->older) {
        size_t low = 0;
        for (size_t high = zone->variable_count; low < high;) {
            size_t middle = (low + high) / 2;
            if (zone->variables[middle].plan.start + zone->variables[middle].plan.size <= address)
                low = middle + 1;
            else
                high = middle;
        }
        if (low < zone->variable_count && zone->variables[low].plan.start < end) {
            first = &zone->variables[low];
            end = first->plan.start;
        }
    }
    return first;
}

uintptr_t pages_view(uintptr_t address)
{
    struct zone *zone;
    const struct region *region = pages_region_at(address, &zone);
    bool moved = region && !region->interior && region->protection != OPEN;
    return moved ? address + (uintptr_t)zone->to_alias : address;
}

/* ---- Changing the counts ---- */

void pages_set_active(struct watched *variable, bool active)
{
    if (variable->active == active)
        return;
    variable->active = active;
    FOR_EACH_REGION_IN(variable->plan.start, variable->plan.start + variable->plan.size) {
        region->watchers += active ? 1 : -1U;
        settle(zone, region);
    }
}

void pages_allow(struct zone *zone, struct region *region, int protection)
{
    region->allowed = protection;
    /* Relaxed: pages_have_allowances is only a hint to take the lock. */
    __atomic_store_n(&any_allowance, true, __ATOMIC_RELAXED);
    settle(zone, region);
}

bool pages_have_allowances(void)
{
    return __atomic_load_n(&any_allowance, __ATOMIC_RELAXED);
}

void pages_end_epoch(void)
{
    __atomic_store_n(&any_allowance, false, __ATOMIC_RELAXED);
    FOR_EACH_REGION_IN(0, UINTPTR_MAX) {
        region->allowed = PROT_NONE;
        settle(zone, region);
    }
}

struct pin pages_pin(uintptr_t start, uintptr_t end)
{
    FOR_EACH_REGION_IN(start, end) {
        region->pins++;
        settle(zone, region);
    }
    return (struct pin){start, end, newest_serial};
}

void pages_unpin(struct pin pin)
{
    FOR_EACH_REGION_IN(pin.start, pin.end) {
        if (zone->serial <= pin.newest_zone && region->pins > 0)
            region->pins--;
        settle(zone, region);
    }
}

void pages_drop_pins(void)
{
    FOR_EACH_REGION_IN(0, UINTPTR_MAX) {
        region->pins = 0;
        settle(zone, region);
    }
}

bool pages_forget(uintptr_t start, uintptr_t end)
{
    bool any = false;
    FOR_EACH_REGION_IN(start, end) {
        any |= !region->forgotten;
        region->forgotten = true;
        settle(zone, region);
    }
    return any;
}

void pages_leave_alone(uintptr_t start, uintptr_t end)
{
    if (pages_forget(start, end))
        log_add(RECORD_BLIND, BLIND_SHARED_MEMORY, start, 0);
}

/* ---- Zones ---- */

static void add_region(struct zone *zone, uintptr_t start, uintptr_t end, bool interior)
{
    bool is_new = zone->region_count == 0 || zone->regions[zone->region_count - 1].end <= start;
    if (start < end && is_new && !pages_region_at(start, NULL))
        zone->regions[zone->region_count++] =
            (struct region){.start = start, .end = end, .interior = interior, .protection = OPEN};
}

static void add_regions(struct zone *zone, const struct planned *variable)
{
    uintptr_t end = variable->start + variable->size;
    add_region(zone, page_floor(variable->start), page_ceiling(variable->start), false);
    add_region(zone, page_ceiling(variable->start), page_floor(end), true);
    add_region(zone, page_floor(end), page_ceiling(end), false);
}

/* The stubs, and then the aliases between two pages that always fault. */
static size_t reservation_size(const struct zone *zone)
{
    return STUB_ROOM + PAGE + (zone->end - zone->start) + PAGE;
}

static void add_zone(const struct planned *plan, size_t count)
{
    size_t size =
        sizeof(struct zone) + count * (sizeof(struct watched) + 3 * sizeof(struct region));
    struct zone *zone = map_memory(size);
    if (zone) {
        zone->size = size;
        zone->start = page_floor(plan[0].start);
        zone->end = page_ceiling(plan[count - 1].start + plan[count - 1].size);
        zone->stubs = code_map_near(zone->start, reservation_size(zone), PROT_NONE);
    }
    if (!zone || !zone->stubs ||
        SYSTEM_CALL(mprotect, zone->stubs, STUB_ROOM, OPEN | PROT_EXEC) != 0) {
        log_add(RECORD_BLIND, BLIND_KERNEL_REFUSED, plan[0].start, 0);
        return;
    }
    zone->next_stub = zone->stubs;
    zone->stubs_end = zone->stubs + STUB_ROOM;
    zone->to_alias = (intptr_t)((uintptr_t)zone->stubs_end + PAGE - zone->start);
    zone->variables = (struct watched *)(zone + 1);
    zone->variable_count = count;
    zone->regions = (struct region *)(zone->variables + count);
    for (size_t index = 0; index < count; index++) {
        zone->variables[index].plan = plan[index];
        add_regions(zone, &plan[index]);
    }
    zone->serial = ++newest_serial;
    zone->older = zones;
    zones = zone;
}

void pages_add(const struct planned *plan, size_t count)
{
    for (size_t first = 0, next = 1; first < count; next++) {
        if (next == count ||
            plan[next].start - plan[next - 1].start - plan[next - 1].size > MAX_GAP ||
            plan[next].start - plan[first].start > MAX_SPAN) {
            add_zone(plan + first, next - first);
            first = next;
        }
    }
}

void pages_clear(void)
{
    pages_forget(0, UINTPTR_MAX);
    for (struct zone *zone = zones; zone; zone = zone->older)
        zone->variable_count = zone->region_count = 0;
}

void pages_release(void)
{
    for (struct zone *zone; (zone = zones);) {
        zones = zone->older;
        SYSTEM_CALL(munmap, zone->stubs, reservation_size(zone));
        SYSTEM_CALL(munmap, zone, zone->size);
    }
}
