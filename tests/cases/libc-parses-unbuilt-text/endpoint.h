#pragma once

namespace net
{
struct Endpoint {
    explicit Endpoint(int number);
    int family;
    char port[12];
    static Endpoint fallback;
};
} // namespace net
