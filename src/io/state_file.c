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

/* FNV-1a. It is part of the file name, so it must never change. */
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

enum reading { READ_OK, READ_DAMAGED, READ_LATER_VERSION, READ_FAILED /* errno says why */ };

static enum reading check_root(const struct state_kind *kind, const json_t *root,
                               struct error *cause)
{
    const double version = json_number_value(json_object_get(root, "version"));
    const json_t *const records = json_object_get(root, "records");
    if (version > kind->version)
        return READ_LATER_VERSION;
    if (version < 1 || !json_is_array(records)) {
        error_format(cause, "it has no version or no records");
        return READ_DAMAGED;
    }
    for (size_t i = 0; i < json_array_size(records); i++) {
        struct state_record record = {.json = json_array_get(records, i)};
        kind->check(&record);
        if (record.bad_key && !record.is_unknown) {
            error_format(cause, "the %s of record %zu is missing or impossible", record.bad_key,
                         i + 1);
            return READ_DAMAGED;
        }
    }
    return READ_OK;
}

static enum reading parse_file(const struct state_file *file, json_t **root, struct error *cause)
{
    errno = 0;
    char *const text = input_file_read_text(file->path.text, MOST_BYTES, cause);
    if (!text && errno != 0)
        return READ_FAILED;
    if (!text) {
        error_format(cause, "it is empty, or not UTF-8 text");
        return READ_DAMAGED;
    }
    json_error_t fault;
    *root = json_loads(text, 0, &fault);
    const bool lacks_memory = errno == ENOMEM;
    free(text);
    if (*root)
        return check_root(file->kind, *root, cause);
    error_format(cause, "line %d: %.100s", fault.line, fault.text);
    return lacks_memory ? READ_FAILED : READ_DAMAGED;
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
    json_t *root = NULL;
    struct error cause;
    const enum reading reading = parse_file(file, &root, &cause);
    const int failure = errno;
    if (reading == READ_OK)
        return root;
    json_decref(root);
    if (reading == READ_DAMAGED)
        return save_set_aside(path, cause.message, file->listener, error) ? empty_root(file, error)
                                                                          : NULL;
    if (reading == READ_LATER_VERSION)
        error_format(error,
                     "%.300s is from a later loraprof, so it is left alone: upgrade, or remove it",
                     path);
    else
        error_format(error, "cannot read %.300s (%s), so it is left alone: %s", path,
                     strerror(failure),
                     failure == EACCES ? "make it readable" : "check the disk, and `ulimit -a`");
    return NULL;
}

json_t *state_file_read(const struct state_file *file)
{
    struct error error;
    json_t *const root = load(file, &error);
    if (!root)
        listener_warn(file->listener, &error);
    json_t *const records = json_incref(json_object_get(root, "records"));
    json_decref(root);
    return records;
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
