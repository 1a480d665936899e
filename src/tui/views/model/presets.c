/* What the view shows while a model is being chosen. */
#include <string.h>

#include "base/sizes.h"
#include "model/preset.h"
#include "tui/views/model/model.h"
#include "tui/widgets/box.h"

enum { NAME, FAMILY, WEIGHTS, BLOCKS, HIDDEN, INTERMEDIATE, COLUMNS };
enum { KEY_WIDTH = 7, SHARE_WIDTH = 7 };

static const struct table_column columns[COLUMNS] = {
    [NAME] = {"preset", 13, 0, .is_text = true},
    [FAMILY] = {"family", 9, 2, .is_text = true},
    [WEIGHTS] = {"linear weights", 6, 1, .format = units_count},
    [BLOCKS] = {"blocks", 3, 3, .format = format_whole},
    [HIDDEN] = {"hidden", 5, 4, .format = format_whole},
    [INTERMEDIATE] = {"MLP", 5, 5, .format = format_whole},
};

static struct table_cell cell_of(const void *context, size_t row, size_t column)
{
    static const enum model_size sizes[COLUMNS] = {
        [BLOCKS] = SIZE_BLOCKS, [HIDDEN] = SIZE_HIDDEN, [INTERMEDIATE] = SIZE_INTERMEDIATE};
    (void)context;
    struct model model;
    preset_build(row, &model);
    if (column == WEIGHTS)
        return cell_number(model_weights(&model));
    if (column > WEIGHTS)
        return cell_number((double)model.sizes[sizes[column]]);
    return column == NAME ? cell_styled(cell_text(model.name), STYLE_BOLD) : cell_text(model.type);
}

struct table model_presets_table(void)
{
    return (struct table){columns, COLUMNS, preset_count, cell_of, .context = NULL};
}

void model_draw_presets(struct canvas canvas, const struct pane *pane)
{
    box_draw(canvas, "Choose a model", "");
    table_draw_in_box(canvas, 1, &model_state_of(pane)->presets);
}

void model_draw_welcome(struct canvas canvas, const struct pane *pane)
{
    static const struct {
        int key;
        const char *name, *text;
    } ways[] = {
        {'\n', "Enter", "Measure the preset chosen below"},
        {'p', "p", "Type the path of your own model: its folder, GGUF or config"},
        {'a', "a", "Type the path of a trained adapter; or else set targets and rank"},
    };
    (void)pane;
    const struct canvas inside = box_draw(canvas, "What does an adapter cost here?", "");
    for (int y = 0; y < (int)COUNT_OF(ways); y++) {
        canvas_mark(inside, (struct rect){0, y, inside.width, 1}, HIT_KEY, (size_t)ways[y].key);
        canvas_text(inside, 0, y, STYLE_ACCENT | STYLE_BOLD, ways[y].name);
        canvas_text(inside, KEY_WIDTH, y, STYLE_TEXT, ways[y].text);
    }
    canvas_text(inside, KEY_WIDTH, COUNT_OF(ways), STYLE_FAINT,
                "Only the model's sizes are needed: its weights are made up.");
}

static double weights_per_token(const struct model_layer *layer)
{
    return (double)layer->per_token * (double)(layer->in * layer->out);
}

void model_draw_preview(struct canvas canvas, const struct pane *pane)
{
    struct model model;
    preset_build(model_state_of(pane)->presets.selected, &model);
    const struct canvas inside = box_draw(canvas, model.name, "weights that a token meets");
    const double all = model_weights_per_token(&model);
    double most = 0;
    for (size_t i = 0; i < model.layer_count; i++)
        most = fmax(most, weights_per_token(&model.layers[i]));
    int y = 0;
    for (const struct model_layer *layer = model.layers; layer < model.layers + model.layer_count;
         layer++) {
        const double weights = weights_per_token(layer);
        const char *const dot = strrchr(layer->module, '.');
        if (weights == 0)
            continue;
        const int x = canvas_text(inside, 0, y, STYLE_BOLD, dot ? dot + 1 : layer->module);
        canvas_print(inside, x + 2, y, STYLE_FAINT, "%zu of %zux%zu", layer->count, layer->in,
                     layer->out);
        const int cells = (int)lround(weights / most * int_max(inside.width - SHARE_WIDTH, 0));
        canvas_put(inside, 0, y + 1, STYLE_ACCENT, U'∙');
        canvas_repeat(inside, 0, y + 1, cells, STYLE_ACCENT, U'■');
        canvas_text(inside, int_max(cells, 1) + 1, y + 1, STYLE_TEXT,
                    units_percent(weights / all).text);
        y += inside.height >= 3 * (int)model.layer_count ? 3 : 2;
    }
}
