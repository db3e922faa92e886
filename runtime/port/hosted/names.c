/* Turns a guard's address into the name that a programmer knows its variable by. */
#include "port/port.h"
#include "symbols.h"

/* What follows `prefix`, or NULL. A program without a C runtime has no string functions. */
static const char *after(const char *prefix, const char *string)
{
    for (; *prefix; prefix++, string++)
        if (*prefix != *string)
            return NULL;
    return string;
}

static const char *variable_name(char *symbol)
{
    if (!after("_Z", symbol))
        return symbol;
    /* Link-time optimization makes a local symbol unique with a suffix, such as .lto_priv.0. */
    char *end = symbol;
    while (*end && *end != '.' && *end != '@')
        end++;
    *end = '\0';
    const char *name = onset_demangle(symbol);
    if (!name)
        return symbol;
    const char *variable = after("guard variable for ", name);
    return variable ? variable : name;
}

bool onset_place_set_symbol(struct onset_place *place, const char *name, size_t limit)
{
    size_t length = 0;
    for (; length < limit && name[length] && length < sizeof place->symbol; length++)
        place->symbol[length] = name[length];
    bool fits = length < sizeof place->symbol;
    place->symbol[fits ? length : 0] = '\0';
    return fits;
}

void onset_port_name_guard(struct onset_text *text, const void *guard)
{
    struct onset_place place;
    if (!onset_find_place(guard, &place)) {
        onset_text_add(text, "the guard at 0x");
        onset_text_add_number(text, (uintptr_t)guard, 16);
    } else if (place.symbol[0]) {
        onset_text_add(text, variable_name(place.symbol));
    } else {
        onset_text_add(text, "the guard at ");
        onset_text_add(text, place.module);
        onset_text_add(text, "+0x");
        onset_text_add_number(text, place.offset, 16);
    }
}
