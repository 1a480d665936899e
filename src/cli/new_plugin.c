#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/output.h"
#include "base/save.h"
#include "base/shell.h"
#include "base/text.h"
#include "cli/commands.h"

/* Both files are embedded in the program, so that it can write them without being installed. */
#define EMBED(name, path)                                                                          \
    __asm__(".pushsection .rodata\n.local " #name "\n" #name ":\n.incbin \"" SOURCE_DIR "/" path   \
            "\"\n.byte 0\n.popsection");                                                           \
    extern __attribute__((visibility("hidden"))) const char(name)[]

EMBED(starter_text, "examples/starter.c");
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

enum status command_new_plugin(const struct options *options)
{
    const char *const path = options->operands[0], *const slash = strrchr(path, '/');
    const size_t length = strlen(path);
    struct error error;
    if (length < 3 || strcmp(path + length - 2, ".c") != 0 || path + length - 3 == slash) {
        error_format(&error, "'%.300s' is not a C file's name: try `loraprof new-plugin mine.c`",
                     path);
        return report(STATUS_USAGE, &error);
    }
    struct path header;
    text_format(header.text, sizeof header.text, "%.*sloraprof_plugin.h",
                slash ? (int)(slash + 1 - path) : 0, path);
    const bool has_header = access(header.text, F_OK) == 0 && !options->force;
    if (!write_new(path, starter_text, options->force, &error) ||
        (!has_header && !write_new(header.text, header_text, true, &error)))
        return report(STATUS_USAGE, &error);

    struct path shown;
    text_copy(shown.text, sizeof shown.text, path);
    text_sanitize(shown.text);
    text_sanitize(header.text);
    printf("Wrote %s, and %s %s beside it. Build and measure it:\n\n", shown.text,
           has_header ? "kept" : "its header", header.text);
    if (!print_commands(path, &error))
        return report(STATUS_FAILED, &error);
    puts("\nThe screen reloads it whenever you build it again. `loraprof run` takes --plugin too.");
    return STATUS_DONE;
}
