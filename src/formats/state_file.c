#include "formats/state_file.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/save.h"
#include "base/sizes.h"
#include "base/text.h"
#include "formats/input_file.h"

#define MOST_BYTES (256 * MIB)

/* FNV-1a. Names must not change between releases. */
static uint32_t hash_of(const char *text)
{
    uint32_t hash = 2166136261u;
    for (; *text; text++)
        hash = (hash ^ (unsigned char)*text) * 16777619u;
    return hash;
}

static bool find_path(const struct state_file *file, struct path *path, struct error *error)
{
    char name[64];
    text_format(name, sizeof name, "%s-%08" PRIx32 ".json", file->kind->name,
                hash_of(file->machine));
    return save_path(HOME_STATE, name, path, error);
}

struct state_file state_file_for(const struct state_kind *kind, const char *machine)
{
    struct state_file file = {.kind = kind};
    text_copy(file.machine, sizeof file.machine, machine);
    find_path(&file, &file.path, &(struct error){""});
    return file;
}

enum reading { READ_WHOLE, READ_DAMAGED, READ_UNTOUCHABLE };

static enum reading read_root(const struct state_file *file, json_t *root, void *state,
                              struct error *error)
{
    const json_int_t version = json_integer_value(json_object_get(root, "version"));
    json_t *const records = json_object_get(root, "records");
    if (version > file->kind->version) {
        error_format(error,
                     "%.300s is from a later loraprof, so it is left alone: upgrade, or remove it",
                     file->path.text);
        return READ_UNTOUCHABLE;
    }
    if (version < 1 || !json_is_array(records)) {
        error_format(error, "it has no version or no records");
        return READ_DAMAGED;
    }
    for (size_t i = 0; i < json_array_size(records); i++)
        if (!file->kind->read_record(json_array_get(records, i), state, error))
            return READ_DAMAGED;
    return READ_WHOLE;
}

/* Returns whether the file may be replaced. */
static bool read_file(const struct state_file *file, void *state, struct error *warning)
{
    const char *const path = file->path.text;
    warning->message[0] = '\0';
    if (access(path, R_OK) != 0)
        return errno == ENOENT || errno == ENOTDIR ||
               FAIL(warning, "cannot read %.300s (%s): make it readable", path, strerror(errno));
    struct error cause;
    json_error_t fault;
    char *const text = input_file_read_text(path, MOST_BYTES, &cause);
    json_t *const root = text ? json_loads(text, 0, &fault) : NULL;
    if (text && !root)
        error_format(&cause, "line %d: %.100s", fault.line, fault.text);
    const enum reading reading = root ? read_root(file, root, state, &cause) : READ_DAMAGED;
    json_decref(root);
    free(text);
    if (reading == READ_WHOLE)
        return true;
    file->kind->clear(state);
    *warning = cause;
    return reading == READ_DAMAGED && save_set_aside(path, cause.message, warning);
}

bool state_file_read(const struct state_file *file, void *state, struct error *warning)
{
    read_file(file, state, warning);
    return warning->message[0] == '\0';
}

static bool write_file(const struct state_file *file, const void *state, struct error *error)
{
    json_t *const root = json_pack("{s:i, s:s, s:o}", "version", file->kind->version, "machine",
                                   file->machine, "records", file->kind->write_records(state));
    char *const text = root ? json_dumps(root, JSON_INDENT(1) | JSON_REAL_PRECISION(12)) : NULL;
    const bool is_saved = text ? save_atomically(file->path.text, text, strlen(text), error)
                               : FAIL(error, "no memory is left to save %.300s", file->path.text);
    free(text);
    json_decref(root);
    return is_saved;
}

bool state_file_update(const struct state_file *file, void *state,
                       bool (*change)(void *state, const void *item, struct error *error),
                       const void *item, struct error *error)
{
    struct path path;
    const int lock = find_path(file, &path, error) ? save_lock(path.text, error) : -1;
    if (lock < 0)
        return false;
    const bool is_saved = read_file(file, state, error) && change(state, item, error) &&
                          write_file(file, state, error);
    save_unlock(lock);
    file->kind->clear(state);
    return is_saved;
}

bool state_file_remove(const struct state_file *file, struct error *error)
{
    return unlink(file->path.text) == 0 || errno == ENOENT ||
           FAIL(error, "cannot remove %.300s (%s): make its folder writable", file->path.text,
                strerror(errno));
}
