#include <cstdlib>

namespace crc
{
struct Table {
    unsigned entries[256];

    explicit Table(unsigned polynomial)
    {
        for (unsigned byte = 0; byte < 256; ++byte) {
            unsigned value = byte;
            for (int bit = 0; bit < 8; ++bit)
                value = (value >> 1) ^ (value & 1 ? polynomial : 0);
            entries[byte] = value;
        }
    }
};

static const Table table(std::getenv("DEMO_CASTAGNOLI") ? 0x82f63b78 : 0xedb88320);

unsigned of(const char *text)
{
    unsigned sum = ~0U;
    for (; *text; ++text)
        sum = table.entries[(sum ^ *text) & 0xff] ^ (sum >> 8);
    return ~sum;
}
} // namespace crc
