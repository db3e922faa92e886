#include "device.h"

#include <cstdio>
#include <fcntl.h>

static int discard = open(null_device.text, O_WRONLY);

int main()
{
    std::printf("%s is %s\n", null_device.text, discard < 0 ? "missing" : "open");
}
