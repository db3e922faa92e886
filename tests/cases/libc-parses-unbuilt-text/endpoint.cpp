#include "endpoint.h"

#include <cstdio>

net::Endpoint::Endpoint(int number) : family(2)
{
    std::snprintf(port, sizeof port, "%d", number);
}

net::Endpoint net::Endpoint::fallback(8080);
