#include "tui/widgets/progress.h"

#include "report/wording.h"
#include "tui/widgets/bars.h"

enum { SHARE_WIDTH = 6, FIGURES_WIDTH = 26, TITLE_WIDTH = 58, WIDTH_FOR_TITLE = 110 };

void progress_draw(struct canvas canvas, struct case_progress progress)
{
    const bool is_done = progress.finished >= progress.total;
    const int title_width = canvas.width >= WIDTH_FOR_TITLE && progress.current ? TITLE_WIDTH : 0;
    const int width =
        int_max(0, canvas.width - (is_done ? SHARE_WIDTH : FIGURES_WIDTH) - title_width - 1);
    bars_meter(canvas, (struct rect){1, 0, width, 1}, progress.fraction,
               is_done ? STYLE_GOOD : STYLE_ACCENT);
    const int x =
        canvas_print(canvas, width + 1, 0, STYLE_BOLD, " %3.0f%%", floor(100 * progress.fraction));
    if (!isnan(progress.left_ns))
        canvas_print(canvas, x + 2, 0, STYLE_TEXT, "about %s left",
                     time_left_text(progress.left_ns).text);
    const struct case_result *const current = progress.current;
    const struct canvas rest =
        canvas_part(canvas, (struct rect){canvas.width - title_width, 0, title_width - 1, 1});
    if (current)
        canvas_text_right(rest, rest.width, 0, STYLE_FAINT,
                          case_title(current->workload, &current->problem).text);
}
