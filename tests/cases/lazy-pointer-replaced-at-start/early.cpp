#include "catalog.h"

int first_entry = catalog()->entries++;
