#include "model/read/checkpoint.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/sizes.h"
#include "base/text.h"
#include "io/json_file.h"
#include "model/read/hub_folder.h"

#define DIGITS "[0-9][0-9][0-9][0-9][0-9]"
enum { NUMBER_DIGITS = 5 };

const char *checkpoint_shard_number(const char *path)
{
    const char *const name = basename(path), *const dot = strrchr(name, '.');
    const size_t length = strlen("00001-of-00002");
    return dot && (size_t)(dot - name) > length &&
                   fnmatch("-" DIGITS "-of-" DIGITS ".*", dot - length - 1, 0) == 0
               ? dot - length
               : NULL;
}

bool checkpoint_is_index(const char *path)
{
    return fnmatch("*safetensors.index*.json", basename(path), 0) == 0;
}

static bool exists(const char *path)
{
    return hub_has_entry(path_folder(path).text, basename(path));
}

static bool make_room(struct checkpoint *checkpoint, size_t tensors, struct error *error)
{
    if (checkpoint->shard_count == MAX_SHARDS ||
        checkpoint->count + tensors > MAX_CHECKPOINT_TENSORS)
        return FAIL(error, "the model has over %d shards or %d tensors: that is the limit",
                    MAX_SHARDS, MAX_CHECKPOINT_TENSORS);
    struct path *const shards =
        array_make_room(checkpoint->shards, checkpoint->shard_count, sizeof *shards);
    checkpoint->shards = shards ? shards : checkpoint->shards;
    struct tensor *const all =
        reallocarray(checkpoint->tensors, checkpoint->count + tensors + 1, sizeof *all);
    checkpoint->tensors = all ? all : checkpoint->tensors;
    if (!shards || !all)
        error_out_of_memory(error);
    return shards && all;
}

static bool add_file(struct checkpoint *checkpoint, const char *path, struct error *error)
{
    struct tensor_file file;
    const bool is_read =
        tensor_file_open(path, &file, error) && make_room(checkpoint, file.count, error);
    for (size_t i = 0; is_read && i < file.count; i++) {
        file.tensors[i].shard = checkpoint->shard_count;
        checkpoint->tensors[checkpoint->count++] = file.tensors[i];
    }
    if (is_read && checkpoint->shard_count == 0)
        checkpoint->metadata = json_incref(file.metadata);
    if (is_read)
        text_copy(checkpoint->shards[checkpoint->shard_count++].text, PATH_MAX, path);
    tensor_file_close(&file);
    return is_read || input_file_add_path(path, error);
}

static bool add_shard(struct checkpoint *checkpoint, const char *path, struct error *error)
{
    if (exists(path))
        return add_file(checkpoint, path, error);
    error_format(error, "this shard is missing: download it into the folder of the others");
    return input_file_add_path(path, error);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const struct tensor *)a)->name, ((const struct tensor *)b)->name);
}

static void sort_tensors(struct checkpoint *checkpoint)
{
    struct tensor *const tensors = checkpoint->tensors;
    const size_t count = checkpoint->count;
    qsort(tensors, count, sizeof *tensors, compare_names);
    checkpoint->count = 0;
    for (size_t i = 0; i < count; i++)
        if (i + 1 == count || compare_names(&tensors[i], &tensors[i + 1]) != 0)
            tensors[checkpoint->count++] = tensors[i];
}

/* An object that maps each tensor's name to its shard's. The caller releases it. */
static json_t *read_weight_map(const char *path, struct error *error)
{
    char *const text = input_file_read_text(path, MAX_HEADER_BYTES, error);
    json_t *const index = text ? json_file_parse(text, error) : NULL;
    json_t *const map = json_object_get(index, "weight_map");
    bool is_sound = json_object_size(map) > 0;
    for (void *at = json_object_iter(map); at; at = json_object_iter_next(map, at))
        is_sound &= json_is_string(json_object_iter_value(at));
    if (index && !is_sound)
        error_format(error, "its weight_map does not give each tensor's file: download it again");
    json_t *const kept = is_sound ? json_incref(map) : NULL;
    json_decref(index);
    free(text);
    return kept;
}

/* The distinct shards, as the keys of an object that the caller releases. */
static json_t *shards_in(json_t *map)
{
    json_t *const shards = json_object();
    for (void *at = json_object_iter(map); at; at = json_object_iter_next(map, at))
        json_object_set_new(shards, json_string_value(json_object_iter_value(at)), json_null());
    return shards;
}

bool checkpoint_has_shards(const char *index)
{
    const struct path folder = path_folder(index);
    json_t *const map = read_weight_map(index, &(struct error){""}), *const shards = shards_in(map);
    bool has_any = !map;
    for (void *at = json_object_iter(shards); at; at = json_object_iter_next(shards, at))
        has_any |= hub_has_entry(folder.text, json_object_iter_key(at));
    json_decref(shards);
    json_decref(map);
    return has_any;
}

static bool open_index(struct checkpoint *checkpoint, const char *path, struct error *error)
{
    const struct path folder = path_folder(path);
    json_t *const map = read_weight_map(path, error), *const shards = shards_in(map);
    bool ok = map || input_file_add_path(path, error);
    for (void *at = json_object_iter(shards); ok && at; at = json_object_iter_next(shards, at))
        ok = add_shard(checkpoint, path_join(folder.text, json_object_iter_key(at)).text, error);
    if (ok)
        sort_tensors(checkpoint);
    for (void *at = json_object_iter(map); ok && at; at = json_object_iter_next(map, at)) {
        if (checkpoint_find(checkpoint, json_object_iter_key(at), ""))
            continue;
        error_format(error, "it lacks %.100s, which the index puts here: download both again",
                     json_object_iter_key(at));
        ok = input_file_add_path(
            path_join(folder.text, json_string_value(json_object_iter_value(at))).text, error);
    }
    json_decref(shards);
    json_decref(map);
    return ok;
}

static struct path shard_path(const char *path, const char *number, size_t shard)
{
    struct path other;
    text_format(other.text, sizeof other.text, "%.*s%05zu%s", (int)(number - path), path, shard,
                number + NUMBER_DIGITS);
    return other;
}

bool checkpoint_is_first_shard_here(const char *path)
{
    const char *const number = checkpoint_shard_number(path);
    for (size_t shard = size_min(strtoul(number, NULL, 10), MAX_SHARDS); shard > 0; shard--)
        if (exists(shard_path(path, number, shard - 1).text))
            return false;
    return true;
}

/* A few writers count their shards from 0. */
static bool open_numbered(struct checkpoint *checkpoint, const char *path, const char *number,
                          struct error *error)
{
    const size_t last = strtoul(number + strlen("00001-of-"), NULL, 10);
    const size_t first = last == 0 || exists(shard_path(path, number, 0).text) ? 0 : 1;
    checkpoint->path = shard_path(path, number, first);
    for (size_t shard = first; shard <= last; shard++) {
        const struct path own = shard_path(path, number, shard);
        if ((first == 1 || shard < last || last == 0 || exists(own.text)) &&
            !add_shard(checkpoint, own.text, error))
            return false;
    }
    return true;
}

static bool check_split(const struct checkpoint *checkpoint, struct error *error)
{
    const double parts = json_number_value(json_object_get(checkpoint->metadata, "split.count"));
    const double tensors =
        json_number_value(json_object_get(checkpoint->metadata, "split.tensors.count"));
    if (parts > (double)checkpoint->shard_count)
        return FAIL(error,
                    "this is one shard of %.0f: keep them in one folder, named as "
                    "NAME-00001-of-%05.0f.gguf and so on",
                    parts, parts);
    return parts <= 1 || tensors == (double)checkpoint->count ||
           FAIL(error, "its shards hold %zu tensors, not %.0f: download them all again",
                checkpoint->count, tensors);
}

bool checkpoint_open(const char *path, struct checkpoint *checkpoint, struct error *error)
{
    const char *const number = checkpoint_shard_number(path);
    *checkpoint = (struct checkpoint){.count = 0};
    text_copy(checkpoint->path.text, PATH_MAX, path);
    if (checkpoint_is_index(path))
        return open_index(checkpoint, path, error);
    if (!(number ? open_numbered(checkpoint, path, number, error)
                 : add_file(checkpoint, path, error)))
        return false;
    sort_tensors(checkpoint);
    return check_split(checkpoint, error) || input_file_add_path(checkpoint->path.text, error);
}

void checkpoint_close(struct checkpoint *checkpoint)
{
    free(checkpoint->shards);
    free(checkpoint->tensors);
    json_decref(checkpoint->metadata);
    *checkpoint = (struct checkpoint){.count = 0};
}

const struct tensor *checkpoint_find(const struct checkpoint *checkpoint, const char *module,
                                     const char *ending)
{
    struct tensor key;
    if (strlen(module) + strlen(ending) >= sizeof key.name)
        return NULL;
    text_format(key.name, sizeof key.name, "%s%s", module, ending);
    return bsearch(&key, checkpoint->tensors, checkpoint->count, sizeof key, compare_names);
}

bool checkpoint_read(const struct checkpoint *checkpoint, const struct tensor *tensor, void *bytes,
                     struct error *error)
{
    const char *const path = checkpoint->shards[tensor->shard].text;
    struct input_file file;
    const bool is_read =
        input_file_open(path, &file, error) &&
        input_file_read(&file, tensor->location.offset, bytes, tensor->bytes, error);
    input_file_close(&file);
    return is_read || input_file_add_path(path, error);
}
