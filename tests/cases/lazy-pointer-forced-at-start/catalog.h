#pragma once

struct Catalog {
    int entries = 0;
};

Catalog *catalog();
