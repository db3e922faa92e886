#include <cstdlib>
#include <string>

std::string data_dir = std::getenv("DATA_DIR") ? std::getenv("DATA_DIR") : "/var/lib/app";
