#include "ledger.h"

int ledger_users;
alignas(Ledger) unsigned char ledger_storage[sizeof(Ledger)];
long second_entry = ++ledger().entries;
