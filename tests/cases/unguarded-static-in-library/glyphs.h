#pragma once

struct Glyphs {
    explicit Glyphs(int (*load)()) : count(load()) {}

    ~Glyphs();
    static Glyphs &get();
    int count;
};

extern int (*font_loader)();
