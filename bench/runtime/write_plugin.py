"""write_plugin.py COUNT FILE: writes a C file with COUNT lazy variables that have teardown."""
import sys
from pathlib import Path


def plugin(count: int) -> str:
    variables = "".join(f"ONSET_LAZY(int, v{n}, init, fini);\n" for n in range(count))
    accessors = ", ".join(f"v{n}" for n in range(count))
    return f"""#include <onset/onset.h>
static int init(int *value) {{ *value = 1; return 0; }}
static void fini(int *value) {{ *value = 0; }}
{variables}
static int *(*const accessors[])(void) = {{{accessors}}};
__attribute__((visibility("default"))) int use_all(void)
{{
    int used = 0;
    for (int n = 0; n < {count}; n++)
        used += *accessors[n]();
    return used;
}}
"""


if __name__ == "__main__":
    Path(sys.argv[2]).write_text(plugin(int(sys.argv[1])))
