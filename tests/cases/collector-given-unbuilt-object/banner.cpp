#include <string>

std::string banner(40, '=');
