#include <cstdlib>

void (*warning_hook)(const char *);

static int detect()
{
    if (std::getenv("DEMO_LANGUAGE"))
        return 2;
    warning_hook("no language is set");
    return 1;
}

int language()
{
    static const int code = detect();
    return code;
}
