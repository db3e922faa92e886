#include "faults/evidence/sources.h"

#include "base/text.h"
#include "binary/dwarf/definitions.h"
#include "binary/dwarf/statements.h"
#include "faults/evidence/bodies.h"
#include "faults/evidence/modules.h"

#include <string.h>

const char *routine_source(struct mapping *mapping, const struct routine *routine)
{
    const char *file =
        routine ? binary_routine_location(mapping->model->binary, routine).file : NULL;
    return base_name(file && !strstr(file, "<artificial>") ? file : mapping->model->path);
}

/* Its main source file, or NULL. */
static const char *path_of(struct unit *unit)
{
    return unit && !unit_is_merged(unit) ? dwarf_diename(&unit->contents) : NULL;
}

static const char *unit_of_statement(struct binary *binary, uint64_t address)
{
    return binary->debug ? path_of(statement_at(binary->debug, &binary->code, address).unit) : NULL;
}

static const char *unit_of_variable(struct binary *binary, const struct variable *variable)
{
    struct definition *definition =
        binary->debug ? definitions_find(binary->debug, variable->range.start, 0, false) : NULL;
    return definition ? path_of(debug_info_unit_of(binary->debug, &definition->entry)) : NULL;
}

const char *owner_source(const struct object *object)
{
    const char *file = object->is_merged ? unit_of_variable(object->subject.mapping->model->binary,
                                                            object->subject.variable)
                                         : NULL;
    return file ? base_name(file)
                : routine_source(object->subject.mapping, object->subject.variable->initializer);
}

/* Link-time optimization merges all files' initializers, so there the statement must tell. GCC
 * often leaves them without lines, and then only a call that constructs a variable does. */
static const char *user_file(struct scene *scene, const struct object *object, struct span *user,
                             const struct record *access)
{
    struct model *model = object->subject.mapping->model;
    struct body_frame body = body_frame_at(scene, user, access);
    if (!body.address || !model->binary->debug)
        return NULL;
    const char *file = unit_of_statement(model->binary, body.address);
    bool is_certain;
    const struct variable *owner = variable_at_statement(model, body.address, &is_certain);
    return file || !owner || body.innermost || owner->site != body.address
               ? file
               : unit_of_variable(model->binary, owner);
}

const char *user_source(struct scene *scene, const struct object *object, struct span *user)
{
    const struct record *access = object->early.record ? object->early.record : object->lucky;
    const char *file = object->is_merged && user == object->builder && access
                           ? user_file(scene, object, user, access)
                           : NULL;
    struct mapping *mapping = span_mapping(scene, user);
    return file      ? base_name(file)
           : mapping ? routine_source(mapping, span_routine(scene, user))
                     : "no module";
}

bool is_same_file(struct scene *scene, const struct object *object, struct span *user,
                  const struct record *access)
{
    struct binary *binary = object->subject.mapping->model->binary;
    const struct routine *own = object->subject.variable->initializer;
    const struct routine *other = span_routine(scene, user);
    const char *left = NULL;
    const char *right = NULL;
    if (other == own && object->is_merged && binary->debug) {
        left = unit_of_variable(binary, object->subject.variable);
        right = user_file(scene, object, user, access);
    } else if (other && other != own) {
        left = unit_of_statement(binary, own->address);
        right = unit_of_statement(binary, other->address);
        if (!left || !right)
            return !(own->generated && other->generated) &&
                   (!own->file || !other->file || strcmp(own->file, other->file) == 0);
    }
    return !left || !right || strcmp(left, right) == 0;
}
