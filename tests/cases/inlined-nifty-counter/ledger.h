#pragma once

#include <cstdlib>
#include <new>

struct Ledger {
    long opening = std::getenv("DEMO_RICH") ? 100 : 1;
    long entries = 0;
};

extern int ledger_users;
extern unsigned char ledger_storage[sizeof(Ledger)];

inline Ledger &ledger()
{
    return *std::launder(reinterpret_cast<Ledger *>(ledger_storage));
}

static struct LedgerKeeper {
    LedgerKeeper()
    {
        if (ledger_users++ == 0)
            new (ledger_storage) Ledger;
    }
} ledger_keeper;
