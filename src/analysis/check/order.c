/*
 * A use depends on the order if it comes from another file's initializer, nothing makes that one
 * run later, and it reaches the variable by name. A pointer that the variable's own constructor has
 * handed out, as in a self-registering list, would not exist in the other order.
 */
#include "analysis/check/modules.h"
#include "analysis/check/reach.h"
#include "analysis/check/rules.h"
#include "analysis/check/words.h"
#include "binary/dwarf/definitions.h"
#include "binary/names.h"

#include <string.h>

static int priority_of(const struct routine *routine)
{
    enum { DEFAULT_PRIORITY = 65535 };
    return routine && routine->priority != NO_PRIORITY ? routine->priority : DEFAULT_PRIORITY;
}

/* The main source file of the unit that defines it, or NULL. */
static const char *unit_of_variable(struct binary *binary, const struct variable *variable)
{
    struct definition *definition =
        binary->debug ? definitions_find(binary->debug, variable->range.start, 0, false) : NULL;
    struct unit *unit = definition ? debug_info_unit_of(binary->debug, &definition->entry) : NULL;
    return unit && !unit_is_merged(unit) ? dwarf_diename(&unit->contents) : NULL;
}

static const char *owner_source(const struct object *object)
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
    const char *file = unit_path_of_statement(model->binary, body.address);
    bool is_certain;
    const struct variable *owner =
        variable_at_statement(scene->checker, model, body.address, &is_certain);
    return file || !owner || body.innermost || owner->site != body.address
               ? file
               : unit_of_variable(model->binary, owner);
}

static const char *user_source(struct scene *scene, const struct object *object, struct span *user)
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

static bool is_same_file(struct scene *scene, const struct object *object, struct span *user,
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
        left = binary->debug ? unit_path_of_statement(binary, own->address) : NULL;
        right = binary->debug ? unit_path_of_statement(binary, other->address) : NULL;
        if (!left || !right)
            return !(own->generated && other->generated) &&
                   (!own->file || !other->file || strcmp(own->file, other->file) == 0);
    }
    return !left || !right || strcmp(left, right) == 0;
}

void order_note_dependency(struct scene *scene, const struct object *object, struct span *user,
                           bool faulty)
{
    struct findings *findings = scene->checker->findings;
    if (!user)
        return;
    struct dependency dependency = {user_source(scene, object, user), owner_source(object),
                                    subject_name(scene, &object->subject), faulty};
    if (findings_is_new(findings, "use %s %s %s %d", dependency.user, dependency.owner,
                        dependency.variable, faulty))
        g_array_append_val(findings->dependencies, dependency);
}

const char *order_explain(struct scene *scene, const struct object *object, struct span *user,
                          bool too_soon)
{
    const struct mapping *home = object->subject.mapping;
    const char *owner = owner_source(object);
    if (!user)
        return TEXT(
            scene,
            "The thread was started by an earlier initializer, and did not wait for those of %s.",
            owner);
    const struct mapping *mapping = span_mapping(scene, user);
    const char *module = mapping ? base_name(mapping->model->path) : "no module";
    if (mapping != home && home->flags & MODULE_EXECUTABLE)
        return TEXT(
            scene,
            "A library's initializers always run before the executable's, so %s comes before %s.",
            module, base_name(home->model->path));
    if (mapping != home)
        return TEXT(scene,
                    "%s does not list %s as a dependency, so the loader may initialize either "
                    "first. Today it chose %s.",
                    module, base_name(home->model->path),
                    too_soon ? module : base_name(home->model->path));

    int own_priority = priority_of(object->subject.variable->initializer);
    int user_priority = priority_of(span_routine(scene, user));
    const char *source = user_source(scene, object, user);
    if (user_priority != own_priority)
        return TEXT(scene, "Priority %d runs before %d, whatever the link order.", user_priority,
                    own_priority);
    if (object->subject.variable->guard)
        return "A template's static member or an inline variable is initialized by whichever file "
               "that defines it comes first, and none had.";
    if (strcmp(source, owner) == 0)
        return TEXT(scene,
                    "The variables of %s are initialized in the order of their definitions, and "
                    "this one comes later.",
                    owner);
    return too_soon ? TEXT(scene,
                           "Nothing orders the initializers of different files, and %s is linked "
                           "ahead of %s.",
                           source, owner)
                    : TEXT(scene,
                           "Nothing orders the initializers of different files. It works because "
                           "%s is linked ahead of %s.",
                           owner, source);
}

const char *order_fix(struct scene *scene, const struct object *object, struct span *user)
{
    const char *name = subject_name(scene, &object->subject);
    const char *last = strrchr(name, ':') ? strrchr(name, ':') + 1 : name;
    const struct mapping *home = object->subject.mapping;
    const struct mapping *mapping = user ? span_mapping(scene, user) : NULL;
    const char *first_use =
        TEXT(scene, "it at first use: `auto &%s() { static T value = ...; return value; }`", last);
    if (!user)
        return TEXT(scene, "Start the thread from main, or initialize %s.", first_use);
    if (mapping && mapping != home && !(home->flags & MODULE_EXECUTABLE))
        return TEXT(scene,
                    "Link %s against %s (with -Wl,--no-as-needed if it names none of its symbols), "
                    "or initialize %s.",
                    base_name(mapping->model->path), base_name(home->model->path), first_use);
    if (mapping == home && priority_of(span_routine(scene, user)) !=
                               priority_of(object->subject.variable->initializer))
        return TEXT(scene, "Give `%s` an init_priority below %d, or initialize %s.", name,
                    priority_of(span_routine(scene, user)), first_use);
    if (mapping == home && !object->subject.variable->guard &&
        strcmp(user_source(scene, object, user), owner_source(object)) == 0)
        return TEXT(scene, "Move the definition of `%s` above its user, or initialize %s.", name,
                    first_use);
    return TEXT(scene,
                "Make `%s` constinit if its value can be a constant. Otherwise initialize %s.",
                name, first_use);
}

static uint64_t batch_of(const struct scene *scene, const struct mapping *mapping)
{
    return GPOINTER_TO_SIZE(g_hash_table_lookup(scene->checker->batches, mapping));
}

/* An initializer may call dlopen, and it is then the caller that chose the moment. */
static struct span *user_of(const struct scene *scene, const struct object *object,
                            struct span *during)
{
    struct span *user = span_initializer(during);
    while (user &&
           batch_of(scene, span_mapping(scene, user)) != batch_of(scene, object->subject.mapping))
        user = span_initializer(user->outer);
    return user;
}

static bool is_ordered(struct scene *scene, const struct object *object, struct span *user,
                       const struct record *access)
{
    struct mapping *mapping = span_mapping(scene, user);
    /* Every file that sees the definition of a guarded variable initializes it. */
    if (object->subject.variable->guard || object->twin.mapping || mapping_is_system(mapping))
        return true;
    if (mapping != object->subject.mapping)
        return mapping_depends_on(scene, mapping, object->subject.mapping);
    return priority_of(span_routine(scene, user)) !=
               priority_of(object->subject.variable->initializer) ||
           is_same_file(scene, object, user, access);
}

void order_judge(struct scene *scene, struct object *object, struct sighting access)
{
    struct span *user = user_of(scene, object, access.during);
    if (!user || !object->written)
        return;
    bool is_lucky = !object->lucky && !is_ordered(scene, object, user, access.record) &&
                    is_reached_by_name(scene, object, user, access.record) &&
                    object_is_surely_initialized(object);
    if (is_lucky)
        object->lucky = access.record;
    if (is_lucky || user != object->builder)
        order_note_dependency(scene, object, user, is_lucky);
    struct finding *finding = is_lucky
                                  ? finding_new(scene, FINDING_ORDER_DEPENDENT, &object->subject,
                                                "is initialized before this use only by luck")
                                  : NULL;
    if (!finding)
        return;
    finding_add_access(scene, finding, access);
    finding->cause = order_explain(scene, object, user, false);
    finding->fix = order_fix(scene, object, user);
}
