/* Included ahead of the real state machine's source: each atomic becomes a scheduling point. */
#ifndef EXPLORE_INTERPOSE_H
#define EXPLORE_INTERPOSE_H

void before_load(const void *address);
void before_store(void);

#define __atomic_load_n(address, order) (before_load(address), __atomic_load_n(address, order))
#define __atomic_store_n(...) (before_store(), __atomic_store_n(__VA_ARGS__))
#define __atomic_exchange_n(...) (before_store(), __atomic_exchange_n(__VA_ARGS__))
#define __atomic_compare_exchange_n(...) (before_store(), __atomic_compare_exchange_n(__VA_ARGS__))
#define __atomic_fetch_add(...) (before_store(), __atomic_fetch_add(__VA_ARGS__))

#endif
