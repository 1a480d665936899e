#include "features/load/scheduler.h"

#include "base/sizes.h"

size_t scheduler_rows(const struct traffic *traffic, struct scheduler_rules rules)
{
    const size_t seats = traffic_seats(traffic);
    return size_min(seats + rules.chunk_tokens, seats * traffic_context(traffic));
}

void scheduler_lay_out(struct scheduler *scheduler, const struct traffic *traffic,
                       struct scheduler_rules rules, size_t vocabulary, struct arena *arena)
{
    *scheduler = (struct scheduler){*traffic, rules, .vocabulary = vocabulary};
    traffic_lay_out(traffic, &scheduler->requests, arena);
    kv_pool_lay_out(&scheduler->pool, rules.pool_pages, rules.page_tokens, arena);
    scheduler->step.rows =
        arena_take(arena, scheduler_rows(traffic, rules), sizeof(struct step_row));
    scheduler->seats = arena_take(arena, traffic_seats(traffic), sizeof(struct scheduler_seat));
    scheduler->latencies = arena_take(arena, 1, sizeof(struct latencies));
}

void scheduler_start(struct scheduler *scheduler)
{
    const struct traffic *const traffic = &scheduler->traffic;
    traffic_make(traffic, &scheduler->requests);
    scheduler->step.is_adapted = traffic->adapters > 0;
    scheduler->released = traffic->rate > 0 ? traffic_count(traffic) : traffic_seats(traffic);
    scheduler->latencies->worst_wait = NAN;
}

static const struct request *request_of(const struct scheduler *scheduler,
                                        const struct scheduler_seat *seat)
{
    return &scheduler->requests.all[seat->request];
}

static bool is_long(const struct scheduler *scheduler, size_t request)
{
    return request < scheduler->traffic.convoy.count;
}

static void count_arrivals(struct scheduler *scheduler, int64_t now_ns)
{
    while (scheduler->arrived < scheduler->released &&
           scheduler->requests.all[scheduler->arrived].due_ns <= now_ns)
        scheduler->arrived++;
}

/* It holds up those in the queue for whom there are seats. */
static void note_full_pool(struct scheduler *scheduler)
{
    const size_t free_seats = traffic_seats(&scheduler->traffic) - scheduler->running;
    const size_t first = size_max(scheduler->admitted, scheduler->held_up);
    scheduler->held_up =
        size_max(first, size_min(scheduler->arrived, scheduler->admitted + free_seats));
    scheduler->waits_for_pages += scheduler->held_up - first;
}

/* Nobody overtakes the first in the queue, so a long request is not kept out for ever. */
static bool admit_next(struct scheduler *scheduler)
{
    const size_t next = scheduler->admitted;
    if (next == scheduler->arrived ||
        scheduler->running - scheduler->running_long == scheduler->traffic.concurrency)
        return false;
    const struct request *const request = &scheduler->requests.all[next];
    struct kv_chain chain;
    if (!kv_pool_admit(&scheduler->pool,
                       (size_t)request->prompt_tokens + request->output_tokens - 1, &chain)) {
        note_full_pool(scheduler);
        return false;
    }
    scheduler->seats[scheduler->running++] = (struct scheduler_seat){next, .chain = chain};
    scheduler->running_long += is_long(scheduler, next);
    scheduler->peak_running = size_max(scheduler->peak_running, scheduler->running);
    scheduler->admitted++;
    return true;
}

static size_t prompt_left(const struct scheduler *scheduler, const struct scheduler_seat *seat)
{
    const size_t prompt = request_of(scheduler, seat)->prompt_tokens;
    return prompt - size_min(prompt, seat->chain.tokens);
}

static void add_row(struct scheduler *scheduler, struct scheduler_seat *seat, uint32_t token)
{
    struct step_row *const row = &scheduler->step.rows[scheduler->step.count++];
    *row = (struct step_row){token, request_of(scheduler, seat)->adapter,
                             .position = seat->chain.tokens};
    row->slot = kv_pool_append(&scheduler->pool, &seat->chain);
    row->first_page = seat->chain.first_page;
    row->wants_logits = prompt_left(scheduler, seat) == 0;
    seat->answer = row->wants_logits ? row : NULL;
}

/* The prompt that is nearest its end goes first, so that a long one holds no short one up. */
static struct scheduler_seat *next_reader(const struct scheduler *scheduler)
{
    struct scheduler_seat *best = NULL;
    for (size_t i = 0; i < scheduler->running; i++) {
        const size_t left = prompt_left(scheduler, &scheduler->seats[i]);
        if (left > 0 && (!best || left < prompt_left(scheduler, best)))
            best = &scheduler->seats[i];
    }
    return best;
}

static void read_prompts(struct scheduler *scheduler, int64_t now_ns)
{
    struct latencies *const latencies = scheduler->latencies;
    size_t room = scheduler->rules.chunk_tokens;
    for (struct scheduler_seat *seat; room > 0 && (seat = next_reader(scheduler));) {
        if (seat->chain.tokens == 0 && !is_long(scheduler, seat->request))
            latencies->worst_wait =
                fmax(latencies->worst_wait, (double)(now_ns - request_of(scheduler, seat)->due_ns));
        for (; room > 0 && prompt_left(scheduler, seat) > 0; room--)
            add_row(scheduler, seat,
                    traffic_prompt_token(&scheduler->traffic, seat->request, seat->chain.tokens,
                                         scheduler->vocabulary));
    }
    scheduler->prompt_tokens += scheduler->rules.chunk_tokens - room;
}

struct step *scheduler_plan(struct scheduler *scheduler, int64_t now_ns)
{
    count_arrivals(scheduler, now_ns);
    while (admit_next(scheduler))
        continue;
    scheduler->step.count = 0;
    for (size_t i = 0; i < scheduler->running; i++)
        if (scheduler->seats[i].emitted > 0)
            add_row(scheduler, &scheduler->seats[i], scheduler->seats[i].last_token);
    read_prompts(scheduler, now_ns);
    return scheduler->step.count > 0 ? &scheduler->step : NULL;
}

static void note_token(const struct scheduler *scheduler, const struct scheduler_seat *seat,
                       int64_t now_ns)
{
    struct latencies *const latencies = scheduler->latencies;
    const struct request *const request = request_of(scheduler, seat);
    const double gap = (double)(now_ns - seat->last_token_ns);
    if (seat->emitted == 0) {
        histogram_add(&latencies->first_token, (double)(now_ns - request->due_ns));
    } else {
        histogram_add(&latencies->gaps, gap);
        moments_add(&latencies->gap_moments, gap);
        latencies->gap_sum += gap;
    }
    if (seat->emitted + 1 == request->output_tokens)
        histogram_add(&latencies->last_token, (double)(now_ns - request->due_ns));
}

static void emit(struct scheduler *scheduler, struct scheduler_seat *seat, int64_t now_ns)
{
    if (!is_long(scheduler, seat->request))
        note_token(scheduler, seat, now_ns);
    seat->emitted++;
    seat->last_token = seat->answer->next_token;
    seat->last_token_ns = now_ns;
    scheduler->output_tokens++;
}

static void retire(struct scheduler *scheduler, const struct scheduler_seat *seat, int64_t now_ns)
{
    kv_pool_release(&scheduler->pool, &seat->chain);
    scheduler->finished++;
    if (is_long(scheduler, seat->request))
        scheduler->running_long--;
    else if (scheduler->released < traffic_count(&scheduler->traffic))
        scheduler->requests.all[scheduler->released++].due_ns = now_ns;
}

void scheduler_commit(struct scheduler *scheduler, int64_t now_ns)
{
    size_t kept = 0;
    for (size_t i = 0; i < scheduler->running; i++) {
        struct scheduler_seat *const seat = &scheduler->seats[i];
        if (seat->answer)
            emit(scheduler, seat, now_ns);
        if (seat->emitted == request_of(scheduler, seat)->output_tokens)
            retire(scheduler, seat, now_ns);
        else
            scheduler->seats[kept++] = *seat;
    }
    scheduler->running = kept;
    count_arrivals(scheduler, now_ns);
}

int64_t scheduler_next_due(const struct scheduler *scheduler)
{
    return scheduler->requests.all[scheduler->admitted].due_ns;
}
