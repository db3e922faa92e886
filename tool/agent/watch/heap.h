/*
 * Memory that a variable's destructor frees counts as that variable, until it is allocated again.
 *
 * The translator shows each entry to glibc's allocator, and each return from it. An allocation that
 * went unseen would make a false alarm, so this works only while every thread is translated.
 */
#ifndef ONSET_AGENT_HEAP_H
#define ONSET_AGENT_HEAP_H

#include "variables.h"

/* The allocator's functions, by name. They are to be forgotten if they are not glibc's. */
void heap_function_found(const char *name, uintptr_t address);
const char *heap_function_name(size_t index);
void heap_forget_functions(void);

/* Between these, every thread is translated. */
void heap_begin(void);
void heap_end(void);

/* For the observer's functions of the same names. */
bool heap_intercepts(uintptr_t pc);
void heap_function_entered(struct thread *self);
void heap_branched(struct thread *self);

/* The kernel has mapped new memory there. */
void heap_mapped(struct thread *self, uintptr_t start, size_t size);

/* False if the access is the allocator's own, or the destructor's. */
bool heap_access_counts(struct thread *self, struct watched *owner);

#endif
