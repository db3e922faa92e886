#include "journal.h"

struct Service {
    ~Service() { journal().note("service stopped"); }
} service;

int main()
{
    journal().note("service running");
}
