#include <cstdlib>

static int retry_limit = std::getenv("DEMO_NO_RETRY") ? 0 : 3;

void set_retry_limit(int limit)
{
    retry_limit = limit;
}

int retries_allowed()
{
    return retry_limit;
}
