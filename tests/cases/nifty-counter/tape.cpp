#include "tape.h"
#include <cstdio>
#include <cstdlib>
#include <new>

static int tape_users;
alignas(Tape) static unsigned char tape_storage[sizeof(Tape)];

Tape::Tape() : marks(std::getenv("DEMO_BLANK") ? 0 : 100) {}
Tape::~Tape()
{
    std::printf("%d marks\n", marks);
}

Tape &tape()
{
    return *std::launder(reinterpret_cast<Tape *>(tape_storage));
}

TapeKeeper::TapeKeeper()
{
    if (tape_users++ == 0)
        new (tape_storage) Tape;
}

TapeKeeper::~TapeKeeper()
{
    if (--tape_users == 0)
        tape().~Tape();
}
