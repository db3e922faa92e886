#pragma once

struct Host {
    Host();
    ~Host();
    int themes;
};

extern Host host;
