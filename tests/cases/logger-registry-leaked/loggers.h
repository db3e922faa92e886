#include <cstdio>
#include <memory>
#include <string>
#include <vector>

struct Sink {
    virtual ~Sink() = default;
    virtual void put(const std::string &line) { std::puts(line.c_str()); }
};

struct Logger {
    std::vector<std::shared_ptr<Sink>> sinks{std::make_shared<Sink>()};
    void info(const std::string &line)
    {
        for (auto &sink : sinks)
            sink->put(line);
    }
};

class Loggers
{
    std::shared_ptr<Logger> standard = std::make_shared<Logger>();

public:
    static Loggers &instance()
    {
        static Loggers &all = *new Loggers;
        return all;
    }
    Logger *get() { return standard.get(); }
};

inline void info(const std::string &line)
{
    Loggers::instance().get()->info(line);
}
