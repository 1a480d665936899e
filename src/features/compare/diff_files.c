#include "features/compare/diff_files.h"

#include <string.h>

#include "base/thread.h"
#include "report/import/importer.h"

struct reading {
    const char *path;
    struct timing_list *list;
    bool is_read;
    struct error error;
};

static void *read_history(void *context)
{
    struct reading *const reading = context;
    reading->is_read =
        importer_read_file(reading->path, timing_list_add, reading->list, &reading->error);
    if (reading->is_read)
        timing_list_finish(reading->list);
    return NULL;
}

bool diff_files_read(const char *const paths[AGE_COUNT], struct diff *diff, struct error *error)
{
    if (strcmp(paths[OLD], "-") == 0 && strcmp(paths[NEW], "-") == 0)
        return FAIL(error, "standard input can be only one of the two files");
    struct reading old = {.path = paths[OLD], .list = &diff->lists[OLD]};
    struct reading new = {.path = paths[NEW], .list = &diff->lists[NEW]};
    pthread_t thread;
    if (!thread_start(&thread, "reader", read_history, &old, error))
        return false;
    read_history(&new);
    pthread_join(thread, NULL);
    *error = old.is_read ? new.error : old.error;
    return old.is_read && new.is_read;
}
