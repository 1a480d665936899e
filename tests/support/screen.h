/* A screen's state with made-up measurements, and its cells as text. */
#ifndef SUPPORT_SCREEN_H
#define SUPPORT_SCREEN_H

#include "support/files.h"
#include "tui/ui.h"

struct stage {
    char arguments[256], *words[24];
    struct options options;
    struct device_facts facts;
    struct case_spec spec;  /* the last that was begun */
    struct path state_home; /* where what it learns is stored */
    struct canvas canvas;
    char text[300 * 100 * 4];
    struct ui ui;
};

/* The screen as `loraprof ARGUMENTS` opens it, on six CPUs without sensors. */
struct stage *stage_open(const char *arguments);
void stage_close(struct stage *stage);

/* Five seconds of sampling in which row N takes 2 ms / (1 + N / 10), give or take 2%. */
void stage_measure(struct stage *stage);

/* The same without plots, and with another time for row 0. */
void stage_fill(struct case_result *result, double baseline_ns);

/* Ends the running case with what it holds, and begins the next. False if there is none. */
bool stage_finish(struct stage *stage);

/* These mock the session, and return true if the last key began a case. */
bool stage_press(struct stage *stage, int key);
bool stage_type(struct stage *stage, const char *keys);
bool stage_hit(struct stage *stage, struct hit hit);

/* Clicks where the last drawing first shows this ASCII text. */
bool stage_click(struct stage *stage, const char *text);

/* Draws into stage->canvas, and returns it as UTF-8 with a line for each row. */
const char *stage_draw(struct stage *stage, int width, int height, bool ascii);

/* The screen while `c` shows the view's command. */
const char *stage_command(struct stage *stage);

/* At 80x24, 120x36 and 200x55. */
void stage_assert_shows(struct stage *stage, const char *text);

bool screen_overlap(struct rect a, struct rect b);

/* The panels that are not empty cover the room, and each other nowhere. */
void screen_assert_tiles(const struct rect *panels, int count, int width, int height);

/* For a widget alone. Each uses the same memory at every call. */
struct canvas screen_blank(int width, int height);
const char *screen_show(struct canvas canvas);

#endif
