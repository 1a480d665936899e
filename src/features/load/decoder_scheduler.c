#include "features/load/decoder_scheduler.h"

#include "base/sizes.h"

/* A request that is being served. */
struct sequence {
    struct request request;
    struct kv_chain chain;
    bool has_waited;
    size_t generated;
    uint32_t last_token;

    /* In the current step. */
    size_t prefilled;
    const struct step_row *output; /* the row that gives its next token, or NULL */
};

size_t scheduler_most_rows(const struct traffic *traffic, struct scheduler_limits limits)
{
    const size_t sequences = traffic_most_in_flight(traffic);
    return size_min(sequences + limits.chunk_tokens, sequences * traffic_context(traffic));
}

void scheduler_lay_out(struct scheduler *scheduler, const struct traffic *traffic,
                       struct scheduler_limits limits, size_t vocabulary, struct arena *arena)
{
    *scheduler = (struct scheduler){*traffic, limits.chunk_tokens, vocabulary,
                                    .step.is_adapted = traffic->adapters > 0};
    kv_pool_lay_out(&scheduler->pool, limits.pool_pages, limits.page_tokens, arena);
    scheduler->step.rows =
        arena_take(arena, scheduler_most_rows(traffic, limits), sizeof(struct step_row));
    scheduler->sequences =
        arena_take(arena, traffic_most_in_flight(traffic), sizeof(struct sequence));
}

void scheduler_submit(struct scheduler *scheduler, const struct request *request)
{
    scheduler->sequences[scheduler->count++] = (struct sequence){.request = *request};
}

/* No request overtakes the first in the queue, so a long one cannot starve. */
static void admit(struct scheduler *scheduler)
{
    for (; scheduler->running < scheduler->count; scheduler->running++) {
        struct sequence *const next = &scheduler->sequences[scheduler->running];
        const size_t tokens = (size_t)next->request.prompt_tokens + next->request.output_tokens - 1;
        if (!kv_pool_admit(&scheduler->pool, tokens, &next->chain))
            break;
    }
    scheduler->peak_running = size_max(scheduler->peak_running, scheduler->running);
    for (size_t i = scheduler->running; i < scheduler->count; i++) {
        scheduler->kv_waits += !scheduler->sequences[i].has_waited;
        scheduler->sequences[i].has_waited = true;
    }
}

static size_t prompt_left(const struct sequence *sequence)
{
    const size_t prompt = sequence->request.prompt_tokens;
    return prompt - size_min(prompt, sequence->chain.tokens);
}

static void add_row(struct scheduler *scheduler, struct sequence *sequence, uint32_t token)
{
    struct step_row *const row = &scheduler->step.rows[scheduler->step.count++];
    *row = (struct step_row){token, sequence->request.adapter, .position = sequence->chain.tokens};
    row->slot = kv_pool_append(&scheduler->pool, &sequence->chain);
    row->first_page = sequence->chain.first_page;
    row->wants_logits = prompt_left(sequence) == 0;
    sequence->output = row->wants_logits ? row : NULL;
}

/* The prompt that is nearest its end goes first, so that a long one delays no short one. */
static struct sequence *next_to_prefill(const struct scheduler *scheduler)
{
    struct sequence *best = NULL;
    for (size_t i = 0; i < scheduler->running; i++) {
        const size_t left = prompt_left(&scheduler->sequences[i]);
        if (left > 0 && (!best || left < prompt_left(best)))
            best = &scheduler->sequences[i];
    }
    return best;
}

static void plan_step(struct scheduler *scheduler)
{
    admit(scheduler);
    scheduler->step.count = 0;
    for (size_t i = 0; i < scheduler->running; i++)
        if (scheduler->sequences[i].generated > 0)
            add_row(scheduler, &scheduler->sequences[i], scheduler->sequences[i].last_token);
    size_t room = scheduler->chunk_tokens;
    for (struct sequence *next; room > 0 && (next = next_to_prefill(scheduler));)
        for (; room > 0 && prompt_left(next) > 0; room--, next->prefilled++)
            add_row(scheduler, next,
                    traffic_prompt_token(&scheduler->traffic, next->request.id, next->chain.tokens,
                                         scheduler->vocabulary));
}

/* Emits what the step did for the sequence. True if that finished it. */
static bool advance_sequence(struct sequence *sequence, const struct target_poll *poll)
{
    const uint32_t id = sequence->request.id;
    if (sequence->prefilled > 0)
        poll->emit(poll->listener,
                   (struct target_event){EVENT_PREFILL, id, poll->start_ns, sequence->prefilled});
    sequence->prefilled = 0;
    if (!sequence->output)
        return false;
    sequence->last_token = sequence->output->next_token;
    poll->emit(poll->listener, (struct target_event){EVENT_TOKEN, id, poll->end_ns, 1});
    if (++sequence->generated < sequence->request.output_tokens)
        return false;
    poll->emit(poll->listener, (struct target_event){EVENT_DONE, id, .time_ns = poll->end_ns});
    return true;
}

static void finish_step(struct scheduler *scheduler, const struct target_poll *poll)
{
    size_t kept = 0;
    for (size_t i = 0; i < scheduler->count; i++) {
        struct sequence *const sequence = &scheduler->sequences[i];
        if (advance_sequence(sequence, poll))
            kv_pool_release(&scheduler->pool, &sequence->chain);
        else
            scheduler->sequences[kept++] = *sequence;
    }
    scheduler->running -= scheduler->count - kept;
    scheduler->count = kept;
    scheduler->busy_ns += poll->end_ns - poll->start_ns;
}

bool scheduler_poll(struct scheduler *scheduler, const struct step_runner *runner,
                    struct target_poll *poll, struct error *error)
{
    if (!scheduler->must_rerun_step)
        plan_step(scheduler);
    const bool has_work = scheduler->step.count > 0;
    if (!has_work)
        clock_wait(runner->clock, poll->timeout_ns);
    else if (!runner->run(runner->context, poll->side, &scheduler->step, error))
        return false;
    poll->end_ns = clock_now(runner->clock);
    poll->was_suspended = runner->was_suspended(runner->context);
    scheduler->must_rerun_step = has_work && poll->was_suspended;
    if (has_work && !poll->was_suspended)
        finish_step(scheduler, poll);
    return true;
}
