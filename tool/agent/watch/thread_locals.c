/* A thread-local shares its page with the thread's control block, which cannot be closed. The
   command watches a destroyed one with the processor's debug registers instead. */
#include "views.h"
#include "watch.h"

/* Each costs a round trip, and the threads of a pool all end alike. */
enum { MAX_REQUESTS = 200 };

void thread_locals_destroyed(const struct record *registration)
{
    static unsigned requests;
    /* Relaxed: it is only a count. The thread that exits is always served. */
    unsigned count = __atomic_add_fetch(&requests, 1, __ATOMIC_RELAXED);
    if (count == MAX_REQUESTS + 1)
        log_add(RECORD_BLIND, BLIND_MANY_THREADS, 0, 0);
    if (count > MAX_REQUESTS && SYSTEM_CALL(gettid) != SYSTEM_CALL(getpid))
        return;

    const struct registered_for_thread *details = record_data(registration);
    struct tls_place place = {details->offset, 0};
    __asm__("mov %%fs:0, %0" : "=r"(place.thread_pointer));
    struct record *request = log_begin(0, views_place_of(registration), 0, sizeof place);
    if (!request)
        return;
    memcpy(record_data(request), &place, sizeof place);
    record_commit(request, RECORD_TLS_DEAD);
    log_await_answer(request);
}
