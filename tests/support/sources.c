#include "support/sources.h"

#include <stdio.h>
#include <unistd.h>

#include "base/text.h"
#include "support/check.h"
#include "support/files.h"

const struct source *source_load(struct model_words words)
{
    static struct source source;
    struct error error;
    adapter_free(&source.adapter);
    if (!model_source_load(&words, &source.model, &source.adapter, &error))
        fail_msg("%s", error.message);
    source.groups[0] = '\0';
    for (size_t i = 0; i < source.adapter.module_count; i++) {
        const struct adapter_module *const module = &source.adapter.modules[i];
        const char *const dot = strrchr(module->module, '.');
        text_append(source.groups, sizeof source.groups, "%s%zu %s %zux%zu r%zu s%g%s%s",
                    i ? ", " : "", module->count, dot ? dot + 1 : module->module, module->in,
                    module->out, module->rank, module->scale, module->is_scale_assumed ? "?" : "",
                    module->is_dora ? " dora" : "");
    }
    return &source;
}

void source_assert_groups(struct model_words words, const char *groups)
{
    assert_string_equal(source_load(words)->groups, groups);
}

void source_assert_refused(struct model_words words, const char *file, const char *cause)
{
    struct model model;
    struct adapter adapter;
    struct error error;
    if (model_source_load(&words, &model, &adapter, &error))
        fail_msg("it was accepted, and not refused with: %s", cause);
    assert_contains(error.message, cause);
    assert_contains(error.message, file);
    assert_null(adapter.modules);
}

struct path source_write(const char *folder, const char *name, const void *bytes, size_t count)
{
    const struct path path = path_join(folder, name);
    file_write(folder, name, "");
    FILE *const file = fopen(path.text, "w");
    require(file);
    assert_int_equal(fwrite(bytes, 1, count, file), count);
    assert_int_equal(fclose(file), 0);
    return path;
}

struct path source_write_header(const char *folder, const char *name, const char *header,
                                const void *data, size_t data_bytes)
{
    const uint64_t length = strlen(header);
    const size_t start = sizeof length + length, written = start + (data ? data_bytes : 0);
    char *const bytes = malloc(written);
    require(bytes);
    memcpy(bytes, &length, sizeof length);
    for (size_t i = 0; i < length; i++)
        bytes[sizeof length + i] = (char)(header[i] == '\'' ? '"' : header[i]);
    if (data)
        memcpy(bytes + start, data, data_bytes);
    const struct path path = source_write(folder, name, bytes, written);
    free(bytes);
    assert_int_equal(truncate(path.text, (off_t)(start + data_bytes)), 0);
    return path;
}

struct path source_write_tensors(const char *folder, const char *name, const char *list)
{
    char words[8192], header[32768] = "{'__metadata__':null", *rest = words;
    size_t end = 0;
    text_copy(words, sizeof words, list);
    for (const char *tensor; (tensor = strtok_r(rest, " ", &rest));) {
        char *shape = strtok_r(rest, " ", &rest);
        require(shape);
        const char *const type = strchr(shape, ':') ? strsep(&shape, ":") : "F32";
        text_append(header, sizeof header, ",'%s':{'dtype':'%s','shape':[%s],", tensor, type,
                    shape);
        size_t bytes = strtoul(strpbrk(type, "0123456789"), NULL, 10) / 8;
        for (; *shape; shape += *shape == ',')
            bytes *= strtoul(shape, &shape, 10);
        text_append(header, sizeof header, "'data_offsets':[%zu,%zu]}", end, end + bytes);
        end += bytes;
    }
    text_append(header, sizeof header, "}");
    return source_write_header(folder, name, header, NULL, end);
}
