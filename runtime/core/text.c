#include "text.h"

#include "port/port.h"

static void flush(struct onset_text *text)
{
    onset_port_write_error(text->bytes, text->length);
    text->length = 0;
}

static void add_byte(struct onset_text *text, char byte)
{
    if (text->length == sizeof text->bytes)
        flush(text);
    text->bytes[text->length++] = byte;
}

void onset_text_add(struct onset_text *text, const char *string)
{
    for (; *string; string++) {
        if ((unsigned char)*string < ' ' || *string == '\x7f')
            add_byte(text, '?');
        else
            add_byte(text, *string);
    }
}

void onset_text_add_number(struct onset_text *text, uintptr_t number, unsigned base)
{
    uintptr_t place = 1;
    while (number / place >= base)
        place *= base;
    for (; place > 0; place /= base)
        add_byte(text, "0123456789abcdef"[number / place % base]);
}

void onset_text_end_line(struct onset_text *text)
{
    add_byte(text, '\n');
    flush(text);
}
