#pragma once

struct Inbox {
    Inbox();
    char bytes[32];
    int capacity;
};

extern Inbox inbox;
