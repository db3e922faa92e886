#include "paths.h"

namespace
{
struct AddThemes {
    AddThemes() { search_dirs.push_back("themes"); }
} add_themes;
} // namespace
