void log_line(const char *text);

struct Module {
    Module() { log_line("up"); }

    ~Module() { log_line("down"); }
} core;

int main()
{
    log_line("running");
}
