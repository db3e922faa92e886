#include <cstdio>

struct DeviceList {
    int open = 0;

    ~DeviceList() { std::printf("list gone with %d open\n", open); }
};

DeviceList &device_list()
{
    static DeviceList devices;
    return devices;
}

static struct Port {
    bool connected = false;

    ~Port()
    {
        if (connected)
            std::printf("%d still open\n", --device_list().open);
    }
} port;

extern "C" void connect_port()
{
    port.connected = true;
    ++device_list().open;
}
