#include "machine/sysfs.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"

bool sysfs_text(const char *folder, const char *name, char *text, size_t size)
{
    text[0] = '\0';
    const int file =
        open(path_join(folder, name).text, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (file < 0)
        return false;
    const ssize_t length = read(file, text, size - 1);
    close(file);
    if (length < 0)
        return false;
    text[length] = '\0';
    const char *const trimmed = text_trim(text);
    memmove(text, trimmed, strlen(trimmed) + 1);
    return text[0] != '\0';
}

double sysfs_take_number(const char **text)
{
    const char *const start = *text + strspn(*text, " \t");
    if (!isdigit((unsigned char)*start))
        return (double)NAN;
    char *end;
    errno = 0;
    const unsigned long long number = strtoull(start, &end, 10);
    *text = end;
    return errno ? (double)NAN : (double)number;
}

double sysfs_number(const char *folder, const char *name)
{
    char text[32];
    sysfs_text(folder, name, text, sizeof text);
    const char *rest = text;
    const double number = sysfs_take_number(&rest);
    return *rest ? (double)NAN : number;
}

double sysfs_positive(const char *folder, const char *name)
{
    const double number = sysfs_number(folder, name);
    return number > 0 ? number : (double)NAN;
}

double sysfs_field(const char *text, const char *key)
{
    for (const char *at = strstr(text, key); at; at = strstr(at + 1, key)) {
        if (at == text || isspace((unsigned char)at[-1])) {
            at += strlen(key);
            return sysfs_take_number(&at);
        }
    }
    return (double)NAN;
}

void sysfs_each_entry(const char *folder, sysfs_entry_visitor *visit, void *context)
{
    struct dirent **entries;
    const int count = scandir(folder, &entries, NULL, versionsort);
    if (count < 0)
        return;
    for (int i = 0; i < count; i++) {
        if (entries[i]->d_name[0] != '.')
            visit(path_join(folder, entries[i]->d_name).text, context);
        free(entries[i]);
    }
    free(entries);
}

struct numbered_visit {
    const char *prefix, *suffix;
    sysfs_visitor *visit;
    void *context;
};

static void visit_if_numbered(const char *path, void *context)
{
    const struct numbered_visit *const wanted = context;
    const char *rest = basename(path);
    if (!text_starts_with(rest, wanted->prefix))
        return;
    rest += strlen(wanted->prefix);
    const double number = sysfs_take_number(&rest);
    if (number <= UINT_MAX && strcmp(rest, wanted->suffix) == 0)
        wanted->visit(path, (unsigned)number, wanted->context);
}

void sysfs_each(const char *folder, const char *prefix, const char *suffix, sysfs_visitor *visit,
                void *context)
{
    sysfs_each_entry(folder, visit_if_numbered,
                     &(struct numbered_visit){prefix, suffix, visit, context});
}
