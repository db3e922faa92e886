#include "inbox.h"

#include <cstdlib>

Inbox::Inbox() : bytes{}, capacity(std::getenv("DEMO_SHORT") ? 8 : 31) {}

Inbox inbox;
