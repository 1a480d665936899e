#include "io/state_file.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/save.h"
#include "base/sizes.h"
#include "base/text.h"
#include "io/input_file.h"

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

struct state_file state_file_for(const struct state_kind *kind, const char *machine,
                                 struct listener listener)
{
    struct state_file file = {.kind = kind, .listener = listener, .clock = &system_clock};
    text_copy(file.machine, sizeof file.machine, machine);
    find_path(&file, &file.path, &(struct error){""});
    return file;
}

enum reading { READ_WHOLE, READ_DAMAGED, READ_LATER, READ_NOT_NOW };

/* Jansson and the records' readers fail alike on bad text and for lack of memory. */
static enum reading failed_reading(void)
{
    return errno == ENOMEM ? READ_NOT_NOW : READ_DAMAGED;
}

static enum reading read_root(const struct state_file *file, json_t *root, void *state,
                              struct error *cause)
{
    const double version = json_number_value(json_object_get(root, "version"));
    json_t *const records = json_object_get(root, "records");
    if (version > file->kind->version)
        return READ_LATER;
    if (version < 1 || !json_is_array(records)) {
        error_format(cause, "it has no version or no records");
        return READ_DAMAGED;
    }
    for (size_t i = 0; i < json_array_size(records); i++)
        if (!file->kind->read_record(json_array_get(records, i), state, cause))
            return failed_reading();
    return READ_WHOLE;
}

static enum reading read_text(const struct state_file *file, const char *text, void *state,
                              struct error *cause)
{
    json_error_t fault;
    json_t *const root = json_loads(text, 0, &fault);
    if (!root) {
        const enum reading reading = failed_reading();
        error_format(cause, "line %d: %.100s", fault.line, fault.text);
        return reading;
    }
    const enum reading reading = read_root(file, root, state, cause);
    json_decref(root);
    return reading;
}

/* With READ_NOT_NOW, errno says why. */
static enum reading read_file(const struct state_file *file, void *state, struct error *cause)
{
    errno = 0;
    char *const text = input_file_read_text(file->path.text, MOST_BYTES, cause);
    if (!text) {
        if (errno != 0)
            return READ_NOT_NOW;
        error_format(cause, "it is empty, or no UTF-8 text");
        return READ_DAMAGED;
    }
    const enum reading reading = read_text(file, text, state, cause);
    free(text);
    return reading;
}

bool state_file_read(const struct state_file *file, void *state, struct error *error)
{
    const char *const path = file->path.text;
    struct error cause;
    const enum reading reading = save_is_absent(path) ? READ_WHOLE : read_file(file, state, &cause);
    const int failure = errno;
    if (reading == READ_WHOLE)
        return true;
    file->kind->clear(state);
    if (reading == READ_DAMAGED)
        return save_set_aside(path, cause.message, file->listener, error);
    if (reading == READ_LATER)
        return FAIL(error,
                    "%.300s is from a later loraprof, so it is left alone: upgrade, or remove it",
                    path);
    return FAIL(error, "cannot read %.300s (%s), so it is left alone: %s", path, strerror(failure),
                failure == EACCES ? "make it readable" : "check the disk, and `ulimit -a`");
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
    const int lock = find_path(file, &path, error) ? save_lock(path.text, file->clock, error) : -1;
    if (lock < 0)
        return false;
    const bool is_saved = state_file_read(file, state, error) && change(state, item, error) &&
                          write_file(file, state, error);
    save_unlock(lock);
    file->kind->clear(state);
    return is_saved;
}

bool state_file_remove(const struct state_file *file, void *state, struct error *error)
{
    if (!state_file_read(file, state, error))
        return false;
    file->kind->clear(state);
    return save_is_absent(file->path.text) || unlink(file->path.text) == 0 ||
           FAIL(error, "cannot remove %.300s (%s): make its folder writable", file->path.text,
                strerror(errno));
}
