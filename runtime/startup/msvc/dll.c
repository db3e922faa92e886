/* The entry point of a DLL. */
#include "startup.h"

int WINAPI DllMain(void *module, uint32_t reason, void *reserved);
int WINAPI onset_default_dll_main(void *module, uint32_t reason, void *reserved);
int WINAPI _DllMainCRTStartup(void *module, uint32_t reason, void *reserved);

int WINAPI onset_default_dll_main(void *module, uint32_t reason, void *reserved)
{
    (void)module, (void)reason, (void)reserved;
    return true;
}
#ifdef __i386__
FALL_BACK("DllMain@12", "onset_default_dll_main@12")
#else
FALL_BACK("DllMain", "onset_default_dll_main")
#endif

/* The loader's lock covers it. */
static bool is_attached;

static void detach(void *module, void *reserved)
{
    if (is_attached) {
        is_attached = false;
        DllMain(module, DLL_PROCESS_DETACH, reserved);
    }
    onset_module_stop();
}

int WINAPI _DllMainCRTStartup(void *module, uint32_t reason, void *reserved)
{
    if (reason == DLL_PROCESS_DETACH) {
        detach(module, reserved);
        return true;
    }
    if (reason != DLL_PROCESS_ATTACH)
        return DllMain(module, reason, reserved);

    is_attached = onset_module_start();
    if (is_attached && DllMain(module, reason, reserved))
        return true;
    detach(module, reserved);
    return false;
}
