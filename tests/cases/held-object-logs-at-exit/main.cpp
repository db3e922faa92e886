#include "loggers.h"

struct Device {
    Device() { info("device opens"); }
    ~Device() { info("device closes"); }
};

static std::shared_ptr<Device> device;

int main()
{
    device = std::make_shared<Device>();
}
