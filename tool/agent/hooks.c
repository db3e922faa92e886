#include "hooks.h"

#include "environment.h"
#include "file.h"
#include "log.h"
#include "watch/watch.h"

enum group { GROUP_GUARDS, GROUP_EXIT, GROUP_EXEC, GROUP_KERNEL, GROUP_WATCH, GROUPS };

static const struct hook *const groups[GROUPS] = {guard_hooks, exit_hooks, exec_hooks, kernel_hooks,
                                                  watch_hooks};

struct installation {
    struct module *module;
    enum group wanted; /* the groups before this one */
    /* Of the first in each group, without which the others say little. */
    bool hooked[GROUPS], missed[GROUPS];
    bool has_named_libc; /* so a function that is not found is not there */
};

static void install(struct installation *installation, enum group group, const struct hook *hook,
                    uintptr_t entry)
{
    /* There is room for one original, and a second C library needs its own. */
    bool hooked = entry && !(hook->original && *hook->original) &&
                  code_detour(entry, hook->function, hook->original);
    if (entry && hook == groups[group])
        (hooked ? installation->hooked : installation->missed)[group] = true;
}

static void install_exported(struct installation *installation)
{
    for (enum group group = 0; group < installation->wanted; group++) {
        for (const struct hook *hook = groups[group]; hook->name; hook++) {
            uintptr_t entry = module_export(installation->module, hook->name);
            if (!entry && hook == groups[group])
                break;
            install(installation, group, hook, entry);
        }
    }
}

static void install_if_named(const char *name, uintptr_t address, void *context)
{
    struct installation *installation = context;
    installation->has_named_libc |= is_equal(name, "__libc_start_main");
    if (installation->wanted == GROUPS)
        watch_function_found(name, installation->module->bias + address);
    for (enum group group = 0; group < installation->wanted; group++)
        for (const struct hook *hook = groups[group]; hook->name; hook++)
            if (is_equal(name, hook->name))
                install(installation, group, hook, installation->module->bias + address);
}

enum private_guards { GUARDS_NONE, GUARDS_POSSIBLE, GUARDS_LIKELY };

/* Opening every module's file would be slow. One that holds a C++ runtime needs an unwinder, or
   has its own, which needs the loader. One that holds only the guards still throws. */
static enum private_guards guess_private_guards(const struct module *module)
{
    static const char *const signs[] = {"__cxa_guard_acquire", "_Unwind_RaiseException",
                                        "_dl_find_object",     "dl_iterate_phdr",
                                        "__cxa_throw",         NULL};
    size_t sign = module_first_import(module, signs);
    return sign == 0 || !signs[sign] ? GUARDS_NONE
           : signs[sign + 1]         ? GUARDS_LIKELY
                                     : GUARDS_POSSIBLE;
}

static void install_from_file(struct installation *installation, const char *path,
                              enum private_guards guess)
{
    struct file file = guess == GUARDS_NONE ? (struct file){0} : file_open(path);
    if (!file_each_function(&file, install_if_named, installation) && guess == GUARDS_LIKELY &&
        file_section(&file, ".gcc_except_table"))
        installation->missed[GROUP_GUARDS] = true;
    file_close(&file);
}

/* Go's runtime does, even where it has a C library beside it. */
static bool makes_own_system_calls(const struct module *module)
{
    enum { GO_BUILD_ID = 4 };
    return module_note(module, "Go", GO_BUILD_ID);
}

void hooks_install(struct module *module, const char *path)
{
    bool is_static = module->flags & MODULE_STATIC;
    bool has_libc = is_static || module_export(module, "__libc_start_main");
    struct installation installation = {.module = module, .wanted = GROUP_EXIT};
    if (has_libc)
        installation.wanted = recording->checks ? GROUPS : GROUP_WATCH;

    if (!is_static)
        install_exported(&installation);
    if (is_static || (!has_libc && !installation.hooked[GROUP_GUARDS]))
        install_from_file(&installation, path,
                          is_static ? GUARDS_LIKELY : guess_private_guards(module));
    guards_observe_onset(module);
    if (recording->checks)
        watch_functions_find(module, has_libc);

    bool complete = has_libc && (!is_static || installation.has_named_libc);
    if (installation.missed[GROUP_GUARDS])
        module->flags |= MODULE_HIDDEN_GUARDS;
    if (has_libc && (!complete || installation.missed[GROUP_EXIT]))
        module->flags |= MODULE_HIDDEN_HANDLERS;
    if (makes_own_system_calls(module) ||
        (has_libc && (!complete || installation.missed[GROUP_EXEC])))
        module->flags |= MODULE_HIDDEN_EXECS;

    /* Where execs cannot be hooked, the variables are the only way into its children. */
    static bool needs_variables;
    needs_variables |= module->flags & MODULE_HIDDEN_EXECS;
    if (has_libc && !needs_variables)
        environment_hide();
}
