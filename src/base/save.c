#include "base/save.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/output.h"
#include "base/text.h"

#define LOCK_TIMEOUT_NS (5 * NS_PER_S)

enum { MAX_LINKS = 16 };

bool save_path(enum home home, const char *name, struct path *path, struct error *error)
{
    static const struct {
        const char *variable, *fallback;
    } homes[] = {{"XDG_CONFIG_HOME", ".config"}, {"XDG_STATE_HOME", ".local/state"}};
    const char *const chosen = getenv(homes[home].variable), *const user = getenv("HOME");
    if (chosen && chosen[0] == '/')
        text_format(path->text, sizeof path->text, "%s/loraprof/%s", chosen, name);
    else if (user && user[0] == '/')
        text_format(path->text, sizeof path->text, "%s/%s/loraprof/%s", user, homes[home].fallback,
                    name);
    else
        return FAIL(error, "there is no home folder to keep %s in: set HOME or %s", name,
                    homes[home].variable);
    return true;
}

bool save_is_absent(const char *path)
{
    return access(path, F_OK) != 0 && (errno == ENOENT || errno == ENOTDIR);
}

static bool fail_to_save(const char *path, struct error *error)
{
    return FAIL(error, "cannot save %.300s (%s): %s", path, strerror(errno),
                output_fix(errno, "make its folder writable, or move it with its XDG_ variable"));
}

/* Stops at the first folder that cannot be made, so that errno has the cause. */
static bool make_folders(const char *path)
{
    struct path folder = path_join(path_folder(path).text, "");
    for (char *slash = folder.text; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        if (!path_is_folder(folder.text) && mkdir(folder.text, 0700) != 0 && errno != EEXIST)
            return false;
        *slash = '/';
    }
    return true;
}

/* Unlike realpath(), it follows a link to a file that does not exist yet. */
static struct path follow_links(const char *path)
{
    struct path at;
    text_copy(at.text, sizeof at.text, path);
    for (int links = 0; links < MAX_LINKS; links++) {
        struct path target = {""};
        if (readlink(at.text, target.text, sizeof target.text - 1) <= 0)
            break;
        at = target.text[0] == '/' ? target : path_join(path_folder(at.text).text, target.text);
    }
    return at;
}

static bool write_contents(int file, const char *original, const char *text, size_t length)
{
    struct stat status;
    if (stat(original, &status) == 0 &&
        (access(original, W_OK) != 0 || fchmod(file, status.st_mode & 0777) != 0))
        return false;
    return output_write(file, text, length) && fsync(file) == 0;
}

bool save_atomically(const char *path, const char *text, size_t length, struct error *error)
{
    const struct path target = follow_links(path);
    char temporary[PATH_MAX + 8];
    text_format(temporary, sizeof temporary, "%s.XXXXXX", target.text);
    const int file = make_folders(path) ? mkostemp(temporary, O_CLOEXEC) : -1;
    if (file < 0)
        return fail_to_save(path, error);
    const bool is_saved =
        (write_contents(file, target.text, text, length) && rename(temporary, target.text) == 0) ||
        fail_to_save(path, error);
    close(file);
    if (!is_saved)
        unlink(temporary);
    return is_saved;
}

/* On a file system without locks this succeeds at once. Saves are still atomic there. */
static bool wait_for_lock(int folder, const struct clock *clock)
{
    const int64_t deadline = clock_now(clock) + LOCK_TIMEOUT_NS;
    while (flock(folder, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        if (clock_now(clock) > deadline)
            return false;
        clock_wait(clock, NS_PER_MS);
    }
    return true;
}

int save_lock(const char *path, const struct clock *clock, struct error *error)
{
    const int folder =
        make_folders(path) ? open(path_folder(path).text, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    if (folder < 0) {
        fail_to_save(path, error);
        return -1;
    }
    if (wait_for_lock(folder, clock))
        return folder;
    close(folder);
    error_format(error,
                 "cannot save %.300s, since another loraprof keeps its folder locked: resume or "
                 "end that process",
                 path);
    return -1;
}

/* Closing is not enough: a child that another thread has forked meanwhile would keep the lock. */
void save_unlock(int lock)
{
    flock(lock, LOCK_UN);
    close(lock);
}

bool save_set_aside(const char *path, const char *cause, struct listener listener,
                    struct error *error)
{
    const struct path target = follow_links(path);
    char new_path[PATH_MAX + 32];
    unsigned number = 0;
    do
        text_format(new_path, sizeof new_path, "%s.damaged-%u", target.text, ++number);
    while (access(new_path, F_OK) == 0);
    /* ENOENT means that another loraprof has already moved the file, and has warned. */
    if (rename(target.text, new_path) != 0)
        return errno == ENOENT ||
               FAIL(error, "%.200s is damaged (%.160s), and cannot be moved: remove it", path,
                    cause);
    struct error warning;
    error_format(&warning, "a damaged file (%.160s) was set aside as %.280s", cause, new_path);
    listener_warn(listener, &warning);
    return true;
}
