#pragma once

struct Paper {
    int width, height;
    static const Paper standard;
};
