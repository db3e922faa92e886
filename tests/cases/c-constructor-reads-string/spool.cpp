#include <cstdlib>
#include <string>

std::string spool_dir = std::getenv("DEMO_SHORT") ? "q" : "queue/outgoing/today";

extern "C" unsigned long spool_dir_length()
{
    return spool_dir.size();
}
