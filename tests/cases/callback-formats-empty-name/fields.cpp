#include "fields.h"
#include <cstdio>
#include <cstdlib>

struct Label {
    char text[32];
    Label()
    {
        const char *chosen = std::getenv("DEMO_LABEL");
        std::snprintf(text, sizeof text, "%s", chosen ? chosen : "node-1");
    }
};

Label host_label;

static void format_version(char *out, std::size_t size)
{
    std::snprintf(out, size, "v2");
}
static void format_host(char *out, std::size_t size)
{
    std::snprintf(out, size, "[%s]", host_label.text);
}

const Formatter formatters[2] = {format_version, format_host};
