#include "support/files.h"

#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>

#include "support/check.h"

struct path scratch_create(void)
{
    const char *const parent = getenv("TMPDIR");
    struct path path = path_join(parent ? parent : "/tmp", "loraprof-test-XXXXXX");
    require(mkdtemp(path.text));
    return path;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    return remove(path);
}

void scratch_remove(const struct path *folder)
{
    assert_int_equal(nftw(folder->text, remove_entry, 16, FTW_DEPTH | FTW_PHYS), 0);
}

void file_write(const char *folder, const char *name, const char *content)
{
    struct path path = path_join(folder, name);
    for (char *slash = strchr(path.text + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path.text, 0777);
        *slash = '/';
    }
    FILE *const file = fopen(path.text, "w");
    require(file);
    fputs(content, file);
    assert_int_equal(fclose(file), 0);
}

char *file_read(const char *path)
{
    FILE *const file = fopen(path, "r");
    require(file);
    char *content = NULL;
    size_t capacity = 0;
    const ssize_t length = getdelim(&content, &capacity, '\0', file);
    fclose(file);
    require(content);
    content[length < 0 ? 0 : length] = '\0';
    return content;
}

json_t *fixture_load(const char *name)
{
    json_t *const fixture = json_load_file(path_join(SOURCE_DIR "/tests/data", name).text, 0, NULL);
    require(fixture);
    return fixture;
}
