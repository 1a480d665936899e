#include "workloads/providers/plugin/plugin_file.h"

#include <dlfcn.h>
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/path.h"
#include "base/text.h"
#include "workloads/providers/foreign_threads.h"

/* Linkers write the table of sections last, and the loader would fault on a missing part. */
static bool check_is_whole(int descriptor, struct error *error)
{
    struct stat status = {0};
    Elf64_Ehdr header = {.e_type = ET_NONE};
    fstat(descriptor, &status);
    const ssize_t count = pread(descriptor, &header, sizeof header, 0);
    const bool is_whole = count == sizeof header;
    const bool is_blank = header.e_ident[0] == 0;
    if (!is_blank &&
        (memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || (is_whole && header.e_type != ET_DYN)))
        return FAIL(error,
                    "it is not a shared library: build it with cc -shared -fPIC, or name a .py");
    const uint64_t size = (uint64_t)status.st_size,
                   table = (uint64_t)header.e_shnum * header.e_shentsize;
    if (!is_whole || is_blank || header.e_shoff > size || table > size - header.e_shoff)
        return FAIL(error, "it is half written: let its build finish, or build it again");
    return true;
}

static struct path path_of(const struct plugin_source *source)
{
    struct path path;
    if (source->copy > 0)
        text_format(path.text, sizeof path.text, "/proc/self/fd/%d", source->copy);
    else
        text_format(path.text, sizeof path.text, "%s%s", strchr(source->path, '/') ? "" : "./",
                    source->path);
    return path;
}

int plugin_file_open(const struct plugin_source *source, struct error *error)
{
    struct stat status;
    const int descriptor = open(path_of(source).text, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0) {
        error_format(error, "cannot read %.300s (%s): %s it first", source->path, strerror(errno),
                     plugin_is_python(source->path) ? "write" : "build");
        return -1;
    }
    if (fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode))
        return descriptor;
    close(descriptor);
    error_format(error, "it is not a file: name the .so or the .py");
    return -1;
}

static void *open_library(const struct plugin_source *source, struct error *error)
{
    const struct path path = path_of(source);
    const int descriptor = plugin_file_open(source, error);
    if (descriptor < 0)
        return NULL;
    const bool is_whole = check_is_whole(descriptor, error);
    close(descriptor);
    void *const library = is_whole ? dlopen(path.text, RTLD_NOW | RTLD_LOCAL) : NULL;
    if (is_whole && !library) {
        const char *const cause = dlerror();
        error_format(error, "it does not load (%.300s): check its libraries and its CPU",
                     cause + (text_starts_with(cause, path.text) ? strlen(path.text) + 2 : 0));
    }
    return library;
}

bool plugin_file_load(const struct plugin_source *source, struct plugin_library *library,
                      struct error *error)
{
    void *const handle = open_library(source, error);
    if (!handle)
        return false;
    *library = (struct plugin_library){dlsym(handle, "loraprof_plugin"),
                                       .knobs = dlsym(handle, "loraprof_plugin_knobs")};
    foreign_bind(handle, &library->backward, "loraprof_plugin_backward");
    if (!library->plugin)
        return FAIL(error, "it defines no loraprof_plugin: see what `loraprof new-plugin` writes");
    return library->plugin->version == LORAPROF_PLUGIN_VERSION ||
           FAIL(error,
                "it is for version %u of the plugin interface, and this is version %d: "
                "build it against this loraprof's header",
                library->plugin->version, LORAPROF_PLUGIN_VERSION);
}
