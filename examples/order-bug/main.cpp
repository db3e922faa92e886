// The log's path silently loses its folder, because this file is linked ahead of paths.cpp.
#include <cstdio>
#include <string>

extern std::string data_dir;

std::string log_path = std::string(data_dir).append("/app.log");

int main()
{
    std::printf("logging to %s\n", log_path.c_str());
}
