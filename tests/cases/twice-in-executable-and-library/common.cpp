#include <cstdlib>
#include <string>

std::string product_title = std::getenv("DEMO_PREVIEW") ? "inventory manager, preview edition"
                                                        : "inventory manager, stable edition";

const char *title()
{
    return product_title.c_str();
}
