#include "tui/dialogs/completion.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "tui/glyphs.h"

static void offer(struct completion *completion, const char *start, const char *name)
{
    if (!text_starts_with(name, start))
        return;
    const char *const rest = name + strlen(start);
    if (completion->count++ == 0)
        text_copy(completion->rest, sizeof completion->rest, rest);
    size_t shared = 0;
    while (rest[shared] && rest[shared] == completion->rest[shared])
        shared++;
    while (shared > 0 && glyph_continues(rest[shared]))
        shared--;
    completion->rest[shared] = '\0';

    char *const names = completion->names;
    if (strstr(names, "  …"))
        return;
    const bool fits = strlen(names) + strlen(name) + sizeof "    …" < sizeof completion->names;
    text_append(names, sizeof completion->names, "%s%s", *names ? "  " : "", fits ? name : "…");
}

struct completion completion_of_name(const char *typed, const char *const *names, size_t count)
{
    const char *const comma = strrchr(typed, ',');
    struct completion completion = {.count = 0};
    for (size_t i = 0; i < count; i++)
        offer(&completion, comma ? comma + 1 : typed, names[i]);
    return completion;
}

struct completion completion_of_path(const char *typed)
{
    const char *const slash = strrchr(typed, '/');
    const char *const start = slash ? slash + 1 : typed;
    struct path folder = {"."};
    if (slash) {
        text_format(folder.text, sizeof folder.text, "%.*s", (int)(start - typed), typed);
        folder = path_expand(folder.text);
    }
    struct completion completion = {.count = 0};
    struct dirent **entries = NULL;
    const int count = scandir(folder.text, &entries, NULL, alphasort);
    for (int i = 0; i < count; i++) {
        const char *const entry = entries[i]->d_name;
        char name[sizeof completion.rest];
        if (text_starts_with(entry, start) && (*entry != '.' || *start == '.')) {
            text_format(name, sizeof name, "%s%s", entry,
                        path_is_folder(path_join(folder.text, entry).text) ? "/" : "");
            offer(&completion, start, name);
        }
        free(entries[i]);
    }
    free(entries);
    return completion;
}
