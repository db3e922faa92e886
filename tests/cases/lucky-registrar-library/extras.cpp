void add_command(const char *name);

__attribute__((constructor)) static void add_extras()
{
    add_command("history");
}
