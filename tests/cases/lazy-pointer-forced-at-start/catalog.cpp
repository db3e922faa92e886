#include "catalog.h"

static Catalog *shared = catalog();

Catalog *catalog()
{
    if (!shared)
        shared = new Catalog;
    return shared;
}
