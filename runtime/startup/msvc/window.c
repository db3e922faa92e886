/* The entry point of a program that has WinMain. */
#include "command_line.h"
#include "startup.h"

enum { SW_SHOWDEFAULT = 10 }; /* as the parent process asked */

int WINAPI WinMain(void *module, void *previous, char *arguments, int show);
_Noreturn void WinMainCRTStartup(void);

void WinMainCRTStartup(void)
{
    if (!onset_module_start())
        ExitProcess(FAILED_TO_START);
    exit(WinMain(__ImageBase, NULL, onset_skip_program_name(GetCommandLineA()), SW_SHOWDEFAULT));
}
