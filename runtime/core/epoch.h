/*
 * Microsoft's thread-safe statics, on the state machine of guard.h. Compiled code does this, with
 * plain loads, where `epoch` is a thread-local int of its module that starts at INT_MIN:
 *
 *     if (guard > epoch) {
 *         enter(&guard);
 *         if (guard == -1) { initialize; publish(&guard), or roll back after a throw; }
 *     }
 *
 * A finished guard holds a stamp, which counts up from INT_MIN. Nothing orders the first load, so
 * this must hold: a thread's epoch reaches a value only when every initializer with that stamp or a
 * lower one happens before the thread. So an initializer ends before its stamp is drawn, each draw
 * releases the counter, and an epoch is only ever a value acquired from the counter.
 *
 * Modules can share a guard, and then compare its stamp with their own epochs. That is why there is
 * one counter for the whole process.
 */
#ifndef ONSET_EPOCH_H
#define ONSET_EPOCH_H

#include "guard.h"
#include "report.h"

#define ONSET_FIRST_EPOCH INT32_MIN

static inline int32_t onset_epoch_of(uint32_t stamps)
{
    return (int32_t)((uint32_t)ONSET_FIRST_EPOCH + stamps);
}

/* Returns with the guard SEALED for the caller, or with a stamp in it that `epoch` covers. */
static inline void onset_epoch_enter(onset_once_t *guard, int32_t *epoch,
                                     const struct onset_language *language)
{
    if (onset_guard_claim(guard, NULL, language))
        return;
    /* Acquire: pairs with every draw so far, since they form one release sequence. */
    *epoch = onset_epoch_of(__atomic_load_n(&onset_port_process()->stamps, __ATOMIC_ACQUIRE));
}

static inline void onset_epoch_publish(onset_once_t *guard, int32_t *epoch)
{
    /* Release: pairs with the acquire of whoever takes an epoch later. Acquire: this takes one. */
    uint32_t earlier = __atomic_fetch_add(&onset_port_process()->stamps, 1, __ATOMIC_ACQ_REL);
    int32_t stamp = onset_epoch_of(earlier + 1);
    if (ONSET_UNLIKELY_(stamp >= -1))
        onset_report_fatal("the process has initialized more than two billion statics");
    *epoch = stamp;
    onset_guard_publish_as(guard, (uint32_t)stamp);
}

#endif
