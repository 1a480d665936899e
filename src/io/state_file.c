#include "io/state_file.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "base/save.h"
#include "base/sizes.h"
#include "base/text.h"
#include "io/input_file.h"
#include "io/json_file.h"

#define MOST_BYTES (256 * MIB)

static bool find_path(const struct state_file *file, struct path *path, struct error *error)
{
    char name[64];
    text_format(name, sizeof name, "%s-%08" PRIx32 ".json", file->kind->name,
                text_hash(file->machine, strlen(file->machine)));
    return save_path(HOME_STATE, name, path, error);
}

struct state_file state_file_for(const struct state_kind *kind, const struct topology *topology,
                                 struct listener listener)
{
    struct state_file file = {.kind = kind, .listener = listener, .clock = &system_clock};
    text_format(file.machine, sizeof file.machine, "%s, %s, caches of %zu, %zu and %zu bytes",
                topology->processor, loraprof_isa_name(loraprof_isa_best()),
                topology->level_bytes[0], topology->level_bytes[1], topology->level_bytes[2]);
    find_path(&file, &file.path, &(struct error){""});
    return file;
}

static bool check_root(const struct state_kind *kind, const json_t *root, struct error *cause)
{
    const json_t *const records = json_object_get(root, "records");
    if (json_number_value(json_object_get(root, "version")) < 1 || !json_is_array(records))
        return FAIL(cause, "it has no version or no records");
    for (size_t i = 0; i < json_array_size(records); i++) {
        struct state_record record = {.json = json_array_get(records, i)};
        kind->read(&record, NULL, cause);
        if (record.bad_key && !record.is_unknown)
            return FAIL(cause, "the %s of record %zu is missing or impossible", record.bad_key,
                        i + 1);
    }
    return true;
}

static json_t *empty_root(const struct state_file *file, struct error *error)
{
    json_t *const root = json_pack("{s:i, s:s, s:[]}", "version", file->kind->version, "machine",
                                   file->machine, "records");
    if (!root)
        error_out_of_memory(error);
    return root;
}

static json_t *load(const struct state_file *file, struct error *error)
{
    const char *const path = file->path.text;
    if (save_is_absent(path))
        return empty_root(file, error);
    errno = 0;
    json_error_t fault;
    char *const text = input_file_read_text(path, MOST_BYTES, error);
    json_t *root = text ? json_loads(text, 0, &fault) : NULL;
    const int failure = errno;
    struct error cause = {"it is empty, or not UTF-8 text"};
    if (text && !root)
        error_format(&cause, "line %d: %.100s", fault.line, fault.text);
    const bool is_unreadable = !root && (text ? failure == ENOMEM : failure != 0);
    const bool is_later = json_number_value(json_object_get(root, "version")) > file->kind->version;
    free(text);
    if (root && !is_later && check_root(file->kind, root, &cause))
        return root;
    json_decref(root);

    if (is_later)
        error_format(error,
                     "%.300s is from a later loraprof, so it is left alone: upgrade, or remove it",
                     path);
    else if (is_unreadable)
        error_format(error, "cannot read %.300s (%s), so it is left alone: %s", path,
                     strerror(failure),
                     failure == EACCES ? "make it readable" : "check the disk, and `ulimit -a`");
    else if (save_set_aside(path, cause.message, file->listener, error))
        return empty_root(file, error);
    return NULL;
}

void state_file_read(const struct state_file *file, void *list)
{
    struct error error;
    json_t *const root = load(file, &error);
    const json_t *const records = json_object_get(root, "records");
    bool is_read = root != NULL;
    for (size_t i = 0; is_read && i < json_array_size(records); i++)
        is_read = file->kind->read(&(struct state_record){.json = json_array_get(records, i)}, list,
                                   &error);
    if (!is_read)
        listener_warn(file->listener, &error);
    json_decref(root);
}

static bool rewrite(const struct state_file *file,
                    bool (*change)(json_t *records, const void *item), const void *item,
                    struct error *error)
{
    json_t *const root = load(file, error);
    if (!root)
        return false;
    /* Any decimal of up to 15 digits is written as it was read. */
    char *const text = change(json_object_get(root, "records"), item)
                           ? json_dumps(root, JSON_INDENT(1) | JSON_REAL_PRECISION(15))
                           : NULL;
    const bool is_saved = text ? save_atomically(file->path.text, text, strlen(text), error)
                               : FAIL(error, "no memory is left to save %.300s", file->path.text);
    free(text);
    json_decref(root);
    return is_saved;
}

bool state_file_update(struct state_file *file, bool (*change)(json_t *records, const void *item),
                       const void *item)
{
    struct path path;
    struct error error;
    const int lock =
        find_path(file, &path, &error) ? save_lock(path.text, file->clock, &error) : -1;
    const bool is_saved = lock >= 0 && rewrite(file, change, item, &error);
    if (lock >= 0)
        save_unlock(lock);
    if (!is_saved && !file->has_failed_to_save)
        listener_warn(file->listener, &error);
    file->has_failed_to_save |= !is_saved;
    return is_saved;
}

bool state_file_remove(const struct state_file *file, struct error *error)
{
    json_t *const root = load(file, error);
    if (!root)
        return false;
    json_decref(root);
    return save_is_absent(file->path.text) || unlink(file->path.text) == 0 ||
           FAIL(error, "cannot remove %.300s (%s): make its folder writable", file->path.text,
                strerror(errno));
}

size_t state_choice(struct state_record *record, const char *key, const char *const *names,
                    size_t count)
{
    const char *const name = json_string_value(json_object_get(record->json, key));
    for (size_t i = 0; name && i < count; i++)
        if (strcasecmp(name, names[i]) == 0)
            return i;
    if (name)
        record->is_unknown = true;
    else
        record->bad_key = key;
    return 0;
}

enum loraprof_isa state_isa(struct state_record *record, const char *key)
{
    if (!json_file_get(record->json, key))
        return loraprof_isa_best();
    const char *names[LORAPROF_ISA_COUNT];
    for (enum loraprof_isa isa = 0; isa < LORAPROF_ISA_COUNT; isa++)
        names[isa] = loraprof_isa_name(isa);
    const enum loraprof_isa isa =
        (enum loraprof_isa)state_choice(record, key, names, LORAPROF_ISA_COUNT);
    record->is_unknown |= !loraprof_isa_supported(isa);
    return isa;
}

size_t state_size(struct state_record *record, const char *key, size_t min, size_t max,
                  size_t absent)
{
    const double number =
        json_file_get(record->json, key) ? state_real(record, key) : (double)absent;
    if (number < (double)min || number != floor(number))
        record->bad_key = key;
    else if (number > (double)max)
        record->is_unknown = true;
    else
        return (size_t)number;
    return min;
}

void state_text(const struct state_record *record, const char *key, char *text, size_t size)
{
    const char *const value = json_string_value(json_object_get(record->json, key));
    text_copy(text, size, value ? value : "");
    text_sanitize(text);
}

double state_real(const struct state_record *record, const char *key)
{
    const json_t *const value = json_object_get(record->json, key);
    return json_is_number(value) ? json_number_value(value) : (double)NAN;
}

json_t *state_json_real(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}
