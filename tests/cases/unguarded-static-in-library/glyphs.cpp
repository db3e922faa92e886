#include "glyphs.h"

#include <cstdio>

int (*font_loader)();

Glyphs::~Glyphs()
{
    std::puts("atlas freed");
}

Glyphs &Glyphs::get()
{
    static Glyphs atlas(font_loader);
    return atlas;
}
