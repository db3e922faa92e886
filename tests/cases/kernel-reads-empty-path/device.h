#pragma once

struct DevicePath {
    explicit DevicePath(const char *name);
    char text[64];
};

extern DevicePath null_device;
