#include "ledger.h"

#include <cstdio>

long first_entry = ++ledger().entries;

int main()
{
    std::printf("%ld entries from %ld\n", ledger().entries, ledger().opening);
}
