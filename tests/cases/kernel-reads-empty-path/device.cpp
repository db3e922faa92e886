#include "device.h"

#include <cstdio>

DevicePath::DevicePath(const char *name)
{
    std::snprintf(text, sizeof text, "/dev/%s", name);
}

DevicePath null_device("null");
