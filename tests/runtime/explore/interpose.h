/* Included ahead of the real state machine's source: each atomic becomes a scheduling point. */
#ifndef EXPLORE_INTERPOSE_H
#define EXPLORE_INTERPOSE_H

void before_load(const void *address, int order);
void before_store(const void *address, int order);
void before_update(const void *address, int order);
void before_compare(const void *address, const void *expected, int success, int failure);

#define __atomic_load_n(address, order) \
    (before_load(address, order), __atomic_load_n(address, order))
#define __atomic_store_n(address, value, order) \
    (before_store(address, order), __atomic_store_n(address, value, order))
#define __atomic_exchange_n(address, value, order) \
    (before_update(address, order), __atomic_exchange_n(address, value, order))
#define __atomic_fetch_add(address, value, order) \
    (before_update(address, order), __atomic_fetch_add(address, value, order))
#define __atomic_compare_exchange_n(address, expected, desired, weak, success, failure) \
    (before_compare(address, expected, success, failure),                               \
     __atomic_compare_exchange_n(address, expected, desired, weak, success, failure))

#endif
