#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/embed.h"
#include "base/output.h"
#include "base/save.h"
#include "base/shell.h"
#include "base/text.h"
#include "cli/commands.h"

EMBED(c_starter_text, "examples/starter.c");
EMBED(python_starter_text, "examples/starter.py");
EMBED(header_text, "include/loraprof/plugin.h");

static bool create(const char *path, const char *text)
{
    const int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (file < 0)
        return false;
    const bool is_written = output_write(file, text, strlen(text));
    if (close(file) == 0 && is_written)
        return true;
    unlink(path);
    return false;
}

/* On failure, any existing file is unchanged. */
static bool write_new(const char *path, const char *text, bool overwrite, struct error *error)
{
    const bool exists = access(path, F_OK) == 0;
    if (exists && !overwrite)
        return FAIL(error, "%.300s exists: choose another name, or replace it with --force", path);
    return (exists ? save_atomically(path, text, strlen(text), error) : create(path, text)) ||
           FAIL(error, "cannot write %.300s (%s): %s", path, strerror(errno),
                output_fix(errno, "choose another path"));
}

static bool print_command(const char *start, const char *const *words, struct error *error)
{
    char *command = NULL;
    size_t length;
    FILE *const stream = open_memstream(&command, &length);
    for (; stream && *words; words++) {
        fputc(' ', stream);
        shell_write_word(stream, *words);
    }
    const bool is_whole = stream && fclose(stream) == 0;
    if (is_whole) {
        printf("  %s", start);
        shell_write_printable(stdout, command, shell_printable_utf8);
        putchar('\n');
    } else {
        error_out_of_memory(error);
    }
    free(command);
    return is_whole;
}

/* A path that starts with "@" gets "./", or the compiler would read it as a file of options. */
static bool print_commands(const char *path, struct error *error)
{
    struct path source, library;
    text_format(source.text, sizeof source.text, "%s%s", *path == '@' ? "./" : "", path);
    text_format(library.text, sizeof library.text, "%.*sso", (int)strlen(source.text) - 1,
                source.text);
    return print_command("cc -O3 -march=native -shared -fPIC",
                         (const char *[]){source.text, "-o", library.text, NULL}, error) &&
           print_command("loraprof --workload forward --plugin",
                         (const char *[]){library.text, NULL}, error);
}

static struct path printable(const char *path)
{
    struct path shown;
    text_copy(shown.text, sizeof shown.text, path);
    text_sanitize(shown.text);
    return shown;
}

static enum status write_c(const char *path, bool overwrite)
{
    const char *const slash = strrchr(path, '/');
    struct error error;
    struct path header;
    text_format(header.text, sizeof header.text, "%.*sloraprof_plugin.h",
                slash ? (int)(slash + 1 - path) : 0, path);
    const bool has_header = access(header.text, F_OK) == 0 && !overwrite;
    if (!write_new(path, c_starter_text, overwrite, &error) ||
        (!has_header && !write_new(header.text, header_text, true, &error)))
        return report(STATUS_USAGE, &error);
    printf("Wrote %s, and %s %s beside it. Build and measure it:\n\n", printable(path).text,
           has_header ? "kept" : "its header", printable(header.text).text);
    if (!print_commands(path, &error))
        return report(STATUS_FAILED, &error);
    puts("\nThe screen reloads it whenever you build it again. `loraprof run` takes --plugin too.");
    return STATUS_DONE;
}

static enum status write_python(const char *path, bool overwrite)
{
    struct error error;
    if (!write_new(path, python_starter_text, overwrite, &error))
        return report(STATUS_USAGE, &error);
    printf("Wrote %s. Measure it:\n\n", printable(path).text);
    if (!print_command("loraprof --workload forward --plugin", (const char *[]){path, NULL},
                       &error))
        return report(STATUS_FAILED, &error);
    puts("\nThe screen reloads it whenever you save it. `run` and `tune` take --plugin too.");
    return STATUS_DONE;
}

enum status command_new_plugin(const struct options *options)
{
    const char *const path = options->operands[0], *const name = basename(path);
    const char *const suffix = strrchr(name, '.');
    if (suffix && suffix != name && strcmp(suffix, ".c") == 0)
        return write_c(path, options->force);
    if (suffix != name && plugin_is_python(name))
        return write_python(path, options->force);
    struct error error;
    error_format(&error,
                 "'%.300s' is not a C or Python file's name: try `loraprof new-plugin mine.c`, or "
                 "mine.py",
                 path);
    return report(STATUS_USAGE, &error);
}
