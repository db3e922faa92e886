#include "endpoint.h"

#include <cstdio>
#include <cstdlib>

static long admin_port = std::strtol(net::Endpoint::fallback.port, nullptr, 10) + 1;

int main()
{
    std::printf("admin port %ld\n", admin_port);
}
