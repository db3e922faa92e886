#include <cstdio>
#include <cstdlib>

static bool logger_alive;

struct Logger {
    int lines;

    Logger() : lines(std::getenv("DEMO_FROM_ONE") ? 1 : 0) { logger_alive = true; }

    ~Logger()
    {
        logger_alive = false;
        std::printf("%d line(s)\n", lines);
    }
};

static Logger logger;

void log_line(const char *text)
{
    if (logger_alive)
        std::printf("%d: %s\n", ++logger.lines, text);
    else
        std::printf("unlogged: %s\n", text);
}
