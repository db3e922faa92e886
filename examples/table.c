/* table TEXT: the CRC-32 of the text, from a table that is computed once and then cannot change. */
#include <onset/onset.h>

#include <stdio.h>

struct crc_table {
    uint32_t of_byte[256];
};

static int fill(struct crc_table *table)
{
    for (uint32_t byte = 0; byte < 256; byte++) {
        uint32_t crc = byte;
        for (int bit = 0; bit < 8; bit++)
            crc = crc >> 1 ^ (crc & 1 ? 0xedb88320 : 0);
        table->of_byte[byte] = crc;
    }
    return 0;
}

ONSET_CONST(struct crc_table, crc_table, fill);

int main(int argc, char **argv)
{
    const char *text = argc > 1 ? argv[1] : "";
    uint32_t crc = UINT32_MAX;
    for (const char *next = text; *next; next++)
        crc = crc >> 8 ^ crc_table()->of_byte[(uint8_t)(crc ^ (uint8_t)*next)];
    printf("CRC-32 of \"%s\" is %08x\n", text, ~crc);
    return 0;
}
