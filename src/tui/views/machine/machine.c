#include "tui/views/machine/machine.h"

#include "base/sizes.h"
#include "features/doctor/report.h"
#include "features/machine/machine_log.h"
#include "tui/input.h"
#include "tui/widgets/box.h"

enum {
    PANEL_HISTORY,
    PANEL_ROOFLINE,
    PANEL_SYSTEM,
    PANEL_FINDINGS,
    PANEL_CPUS,
    PANEL_UNREAD,
    PANEL_COUNT
};

enum {
    TWO_COLUMNS_WIDTH = 72,
    FULL_COLUMNS_WIDTH = 156, /* from here on, a fix fits on one line of the left column */
    LEAST_HISTORY_HEIGHT = 7,
    LEAST_ROOFLINE_HEIGHT = 8,
    LEAST_TEXT_HEIGHT = 4,
    MOST_FINDINGS_HEIGHT = 14,
    MOST_UNREAD_HEIGHT = 3,
};

size_t machine_variant(const struct pane *pane)
{
    const struct latency_log *const log = &pane->ui->machine_log.latency;
    return log->row_count ? (log->primary + machine_of(pane)->variant_steps) % log->row_count : 0;
}

struct findings machine_findings(const struct pane *pane)
{
    const struct ui *const ui = pane->ui;
    const struct case_result *result = NULL;
    if (ui->measuring && ui->measuring->view->is_one_case &&
        ui->measuring->snapshot.result.workload)
        result = &ui->measuring->snapshot.result;
    return findings_of(&(struct evidence){&ui->machine, &ui->machine_log.setup, ui->facts,
                                          .allowed_cpus = ui->machine_log.topology.cpu_count,
                                          .result = result});
}

static void draw_unread(struct canvas canvas, const struct pane *pane)
{
    const struct canvas rows = canvas_columns(canvas, 1, canvas.width - 2);
    paragraph_draw(rows, 0, STYLE_FAINT, lanes_unread(&pane->ui->machine).text);
}

/* Takes up to `wanted` rows from the bottom, or none if the panel above would get too few. */
static struct rect take_text(struct rect *room, int wanted, int most, int least_above)
{
    const int height = int_min(int_min(wanted, most), room->height - least_above);
    return rect_take_bottom(room, height >= int_min(wanted, LEAST_TEXT_HEIGHT) ? height : 0);
}

static void place_unread(const struct pane *pane, struct rect *room, struct rect *places)
{
    const int height = paragraph_height(lanes_unread(&pane->ui->machine).text, room->width - 2);
    if (room->height >= LEAST_HISTORY_HEIGHT + MOST_UNREAD_HEIGHT)
        places[PANEL_UNREAD] = rect_take_bottom(room, int_min(height, MOST_UNREAD_HEIGHT));
}

/* The findings come and go with the load. A fixed height keeps the plots still. */
static void place_findings(struct rect *room, struct rect *places)
{
    const int height = int_clamp(room->height * 3 / 10, LEAST_TEXT_HEIGHT, MOST_FINDINGS_HEIGHT);
    places[PANEL_FINDINGS] = take_text(room, height, height, LEAST_HISTORY_HEIGHT);
}

static void lay_out(const struct pane *pane, struct rect room, struct rect *places)
{
    const bool has_full_columns = room.width >= FULL_COLUMNS_WIDTH;
    if (room.height > LEAST_HISTORY_HEIGHT)
        places[PANEL_CPUS] = rect_take_top(&room, machine_cpus_height(pane, room));
    place_unread(pane, &room, places);
    if (!has_full_columns)
        place_findings(&room, places);
    struct rect side =
        rect_take_right(&room, room.width < TWO_COLUMNS_WIDTH ? 0 : room.width * 45 / 100);
    if (has_full_columns)
        place_findings(&room, places);
    places[PANEL_HISTORY] = room;
    struct notes facts;
    machine_gather_system(pane, &facts);
    places[PANEL_SYSTEM] = take_text(&side, notes_height(&facts, side.width) + BOX_EDGES,
                                     side.height * 2 / 5 + 1, LEAST_ROOFLINE_HEIGHT);
    places[PANEL_ROOFLINE] = side;
}

static void scroll_findings(struct pane *pane, int key)
{
    const size_t count = machine_findings(pane).problem_count;
    size_t *const first = &machine_of(pane)->first_finding;
    *first = count > 0 ? input_move(key, size_min(*first, count - 1), count) : 0;
}

static void next_variant(struct pane *pane, int key)
{
    (void)key;
    machine_of(pane)->variant_steps++;
}

static void check_again(struct pane *pane, int key)
{
    (void)key;
    struct ui *const ui = pane->ui;
    ui->machine_log.setup = setup_read(ui->common.options.engine.sysroot);
    ui_notify(ui, "The system's settings have been read again.");
}

static void print_report(const struct pane *pane, struct printer *printer)
{
    const struct ui *const ui = pane->ui;
    const struct evidence evidence = {&ui->machine, &ui->machine_log.setup, ui->facts,
                                      .allowed_cpus = ui->cpus};
    const struct findings findings = machine_findings(pane);
    doctor_print_machine(printer, &ui->machine_log.topology,
                         (struct memory_room){.bytes = SIZE_MAX}, &evidence);
    doctor_print_sensors(printer, &evidence, "the last second");
    doctor_print_findings(printer, &findings);
}

static bool write_sensors(const struct pane *pane, struct exporter *exporter, struct error *error)
{
    const struct sensor_history history = {&pane->ui->machine, &pane->ui->machine_log,
                                           machine_variant(pane)};
    return exporter_write(exporter, sensor_rows(&history), error);
}

static const struct panel panels[PANEL_COUNT + 1] = {
    [PANEL_HISTORY] = {.draw = machine_draw_history},
    [PANEL_ROOFLINE] = {.draw = machine_draw_roofline},
    [PANEL_SYSTEM] = {.is_text = true, .gather = machine_gather_system},
    [PANEL_FINDINGS] = {machine_draw_findings, .is_text = true},
    [PANEL_CPUS] = {.draw = machine_draw_cpus},
    [PANEL_UNREAD] = {draw_unread, .is_strip = true},
};

static const struct action actions[] = {
    {"Up Down k j", "Scroll the findings", "Findings", 3, scroll_findings, .keys = INPUT_LIST_KEYS,
     .footer_key = "Up/Down"},
    {"n", "Plot the next variant's latency", "Variant", 4, next_variant, .keys = "n v"},
    {"r", "Read the system's settings again", "Recheck", 7, .run = check_again},
    {.run = NULL},
};

static const struct term glossary[] = {
    {"pressure", "The share of time in which some task waited for a CPU"},
    {"steal", "The share of the CPUs' time that the hypervisor took"},
    {"pid", "A process's number, as `ps` and `kill` take it"},
    {"roofline", "The peak for a call: the slope is memory bandwidth, the flat part compute"},
    {"FLOP/B", "A call's floating-point operations for each byte that it must read"},
    {"● ◇", "The rows of the newest case, and those of earlier ones"},
    {0},
};

const struct view machine_view = {
    .key = '6',
    .name = "Machine",
    .panels = panels,
    .lay_out = lay_out,
    .command = "doctor",
    .options = FOR_DOCTOR,
    .state_bytes = sizeof(struct machine_view),
    .follows_sensors = true,
    .actions = actions,
    .own_export = {"sensors", "a row for each second, with the latency", write_sensors},
    .report = print_report,
    .glossary = glossary,
};
