#include "catalog.h"

static Catalog *shared = new Catalog;

Catalog *catalog()
{
    if (!shared)
        shared = new Catalog;
    return shared;
}
