#include "codecs.h"

namespace
{
struct Registrar {
    Registrar() { add_codec(1, "wave"); }
} wave_registrar;
} // namespace
