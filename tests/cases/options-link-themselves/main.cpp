#include "option.h"

#include <cstdio>

static Option *first;

Option::Option(const char *text) : name(text)
{
    Option **link = &first;
    while (*link)
        link = &(*link)->next;
    *link = this;
}

Option::~Option()
{
    Option **link = &first;
    while (*link != this)
        link = &(*link)->next;
    *link = next;
}

int main()
{
    for (const Option *option = first; option; option = option->next)
        std::puts(option->name);
}
