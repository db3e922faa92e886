/* Sorting by address, in time that is nearly linear. */
#ifndef ONSET_BASE_SORT_H
#define ONSET_BASE_SORT_H

#include <glib.h>

/* Sorts elements that begin with their address, as a uint64_t. `break_tie`, which may be NULL,
 * orders those with the same address. Equal elements keep their order. */
void sort_by_address(GArray *array, GCompareFunc break_tie);

#endif
