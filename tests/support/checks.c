#include "support/checks.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "model/read/checkpoint.h"
#include "support/check.h"

enum { LARGEST_FILE = 1 << 18 };

static unsigned char bytes[LARGEST_FILE];

static void ignore_progress(void *context, double fraction)
{
    (void)context;
    assert_true(fraction >= 0 && fraction <= 1);
}

const struct adapter_check *check_try(struct check_request request, struct error *error)
{
    static struct adapter_check check;
    static const atomic_bool never;
    adapter_check_free(&check);
    const struct progress_hook hook = {ignore_progress, NULL, &never};
    return adapter_check_run(&request, hook, &check, error) ? &check : NULL;
}

const struct adapter_check *check_of(struct check_request request)
{
    struct error error;
    const struct adapter_check *const check = check_try(request, &error);
    if (!check)
        fail_msg("%s", error.message);
    require(check);
    return check;
}

/* Up to `count`. */
static size_t read_bytes(const char *path, size_t offset, size_t count)
{
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    require(file >= 0);
    const ssize_t got = pread(file, bytes, count, (off_t)offset);
    require(got > 0 && got < LARGEST_FILE);
    close(file);
    return (size_t)got;
}

static void write_bytes(const char *path, int flags, size_t offset, size_t count)
{
    const int file = open(path, O_WRONLY | O_CLOEXEC | flags, 0600);
    require(file >= 0);
    assert_int_equal(pwrite(file, bytes, count, (off_t)offset), count);
    close(file);
}

struct path copy_folder(const char *from, const char *root, const char *name)
{
    const struct path to = path_join(root, name);
    DIR *const folder = opendir(from);
    require(folder);
    mkdir(to.text, 0700);
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (entry->d_name[0] != '.')
            write_bytes(path_join(to.text, entry->d_name).text, O_CREAT | O_TRUNC, 0,
                        read_bytes(path_join(from, entry->d_name).text, 0, sizeof bytes));
    closedir(folder);
    return to;
}

void change_json(const char *folder, const char *name, const char *changes)
{
    const struct path path = path_join(folder, name);
    json_t *const whole = json_load_file(path.text, 0, NULL);
    json_t *const changed = json_loads(changes, 0, NULL);
    require(whole && changed);
    for (void *at = json_object_iter(changed); at; at = json_object_iter_next(changed, at)) {
        if (json_is_null(json_object_iter_value(at)))
            json_object_del(whole, json_object_iter_key(at));
        else
            json_object_set(whole, json_object_iter_key(at), json_object_iter_value(at));
    }
    assert_int_equal(json_dump_file(whole, path.text, 0), 0);
    json_decref(changed);
    json_decref(whole);
}

/* From `source`, or else from what `bytes` holds. */
static void write_tensors(const char *path, const char *part, const struct checkpoint *source)
{
    struct checkpoint checkpoint;
    struct error error;
    size_t count = 0;
    require(checkpoint_open(path, &checkpoint, &error));
    for (size_t i = 0; i < checkpoint.count; i++) {
        const struct tensor *const tensor = &checkpoint.tensors[i];
        if (!strstr(tensor->name, part))
            continue;
        const struct tensor *const other =
            source ? checkpoint_find(source, tensor->name, "") : NULL;
        if (other)
            read_bytes(source->shards[other->shard].text, other->location.offset, other->bytes);
        write_bytes(checkpoint.shards[tensor->shard].text, 0, tensor->location.offset,
                    tensor->bytes);
        count++;
    }
    checkpoint_close(&checkpoint);
    assert_true(count > 0);
}

void fill_tensors(const char *path, const char *part, unsigned char byte)
{
    memset(bytes, byte, sizeof bytes);
    write_tensors(path, part, NULL);
}

void restore_tensors(const char *path, const char *part, const char *from)
{
    struct checkpoint source;
    struct error error;
    require(checkpoint_open(from, &source, &error));
    write_tensors(path, part, &source);
    checkpoint_close(&source);
}
