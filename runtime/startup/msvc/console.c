/* The entry point of a program that has main. */
#include "command_line.h"
#include "startup.h"

int main(int argc, char **argv);
_Noreturn void mainCRTStartup(void);

void mainCRTStartup(void)
{
    if (!onset_module_start())
        ExitProcess(FAILED_TO_START);
    int count;
    char **arguments = onset_split_command_line(GetCommandLineA(), &count);
    exit(main(count, arguments));
}
