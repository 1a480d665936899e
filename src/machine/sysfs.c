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

static bool is_wanted(struct sysfs_walk *walk, const char *name)
{
    if (!walk->prefix)
        return name[0] != '.';
    if (!text_starts_with(name, walk->prefix))
        return false;
    name += strlen(walk->prefix);
    const double number = sysfs_take_number(&name);
    walk->number = number <= UINT_MAX ? (unsigned)number : 0;
    return number <= UINT_MAX && strcmp(name, walk->suffix) == 0;
}

bool sysfs_next(struct sysfs_walk *walk)
{
    if (walk->next == 0)
        walk->count = scandir(walk->folder.text, &walk->entries, NULL, versionsort);
    while (walk->next < walk->count) {
        struct dirent *const entry = walk->entries[walk->next++];
        const bool is_found = is_wanted(walk, entry->d_name);
        walk->path = path_join(walk->folder.text, entry->d_name);
        free(entry);
        if (is_found)
            return true;
    }
    free(walk->entries);
    return false;
}
