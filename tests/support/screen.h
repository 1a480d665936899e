/* A screen's state with made-up measurements, and its cells as text. */
#ifndef SUPPORT_SCREEN_H
#define SUPPORT_SCREEN_H

#include "tui/canvas.h"
#include "tui/ui.h"

struct stage {
    struct options options;
    struct device_facts facts;
    struct case_spec spec;
    struct canvas canvas;
    char text[300 * 100 * 4];
    struct ui ui;
};

/* The screen as `loraprof ARGUMENTS` opens it, on six CPUs without sensors. */
struct stage *stage_open(const char *arguments);
void stage_close(struct stage *stage);

/* Five seconds of sampling in which row N takes 2 ms / (1 + N / 10), give or take 2%. */
void stage_measure(struct stage *stage);

/* Presses each byte as a key, begins a case where one is asked for, and gives the last request. */
enum request stage_type(struct stage *stage, const char *keys);

/* Draws into stage->canvas, and returns it as UTF-8 with a line for each row. */
const char *stage_draw(struct stage *stage, int width, int height, bool ascii);

/* `text` takes up to three bytes a cell, one a row, and one more. */
const char *screen_text(const struct canvas *canvas, char *text);

#endif
