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

/* Linkers write the table of sections last, and the loader would fault on a missing part. */
bool plugin_file_check(int descriptor, struct error *error)
{
    struct stat status;
    Elf64_Ehdr header = {.e_type = ET_NONE};
    if (fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode))
        return FAIL(error, "it is not a file: name the .so");
    const ssize_t count = pread(descriptor, &header, sizeof header, 0);
    const bool is_whole = count == sizeof header;
    const bool is_blank = header.e_ident[0] == 0;
    if (!is_blank &&
        (memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || (is_whole && header.e_type != ET_DYN)))
        return FAIL(error, "it is not a shared library: build it with cc -shared -fPIC");
    const uint64_t size = (uint64_t)status.st_size,
                   table = (uint64_t)header.e_shnum * header.e_shentsize;
    if (!is_whole || is_blank || header.e_shoff > size || table > size - header.e_shoff)
        return FAIL(error, "it is half written: let its build finish, or build it again");
    return true;
}

static void *open_library(const struct plugin_source *source, struct error *error)
{
    struct path path;
    if (source->copy > 0)
        text_format(path.text, sizeof path.text, "/proc/self/fd/%d", source->copy);
    else
        text_format(path.text, sizeof path.text, "%s%s", strchr(source->path, '/') ? "" : "./",
                    source->path);
    const int descriptor = open(path.text, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0) {
        error_format(error, "cannot read %.300s (%s): build it first", source->path,
                     strerror(errno));
        return NULL;
    }
    const bool is_whole = plugin_file_check(descriptor, error);
    close(descriptor);
    void *const library = is_whole ? dlopen(path.text, RTLD_NOW | RTLD_LOCAL) : NULL;
    if (is_whole && !library) {
        const char *const cause = dlerror();
        error_format(error, "it does not load (%.300s): check its libraries and its CPU",
                     cause + (text_starts_with(cause, path.text) ? strlen(path.text) + 2 : 0));
    }
    return library;
}

const struct loraprof_plugin *plugin_file_load(const struct plugin_source *source,
                                               struct error *error)
{
    void *const library = open_library(source, error);
    const struct loraprof_plugin *const plugin = library ? dlsym(library, "loraprof_plugin") : NULL;
    if (library && !plugin)
        error_format(error, "it defines no loraprof_plugin: see what `loraprof new-plugin` writes");
    else if (plugin && plugin->version != LORAPROF_PLUGIN_VERSION)
        error_format(error,
                     "it is for version %u of the plugin interface, and this is version %d: "
                     "build it against this loraprof's header",
                     plugin->version, LORAPROF_PLUGIN_VERSION);
    else
        return plugin;
    return NULL;
}
