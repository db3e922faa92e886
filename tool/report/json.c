#include "report/json.h"

#include "base/text.h"
#include "binary/model/binary.h"

json_t *json_text(const char *bytes)
{
    if (!bytes)
        return json_null();
    g_autofree char *escaped = text_escape(bytes, "");
    return json_string_nocheck(escaped);
}

json_t *json_texts(const GPtrArray *list)
{
    json_t *array = json_array();
    for (unsigned i = 0; i < list->len; i++)
        json_array_append_new(array, json_text(list->pdata[i]));
    return array;
}

json_t *json_names(const GPtrArray *variables)
{
    json_t *array = json_array();
    for (unsigned i = 0; i < variables->len; i++)
        json_array_append_new(array, json_text(variable_name(variables->pdata[i])));
    return array;
}

json_t *json_count(uint64_t count)
{
    return json_integer((json_int_t)(count & INT64_MAX));
}

json_t *json_count_or_null(uint64_t count, bool known)
{
    return known ? json_count(count) : json_null();
}

void json_put(json_t *object, const char *key, json_t *value)
{
    json_object_set_new_nocheck(object, key, value);
}

json_t *json_with_location(json_t *object, struct location location)
{
    json_put(object, "file", json_text(location.file));
    json_put(object, "line", json_count_or_null(location.line, location.line > 0));
    return object;
}

static int append_text(const char *piece, size_t size, void *out)
{
    g_string_append_len(out, piece, (gssize)size);
    return 0;
}

void json_emit(GString *out, const char *before, json_t *value, size_t flags)
{
    g_string_append(out, before);
    json_dump_callback(value, append_text, out, flags | JSON_ENCODE_ANY);
    json_decref(value);
}
