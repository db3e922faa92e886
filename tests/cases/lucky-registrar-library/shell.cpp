#include <cstdio>
#include <vector>

static std::vector<const char *> command_names{"help"};

void add_command(const char *name)
{
    command_names.push_back(name);
}

void list_commands()
{
    for (const char *name : command_names)
        std::puts(name);
}
