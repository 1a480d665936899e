#include "decoder/network.h"

#include <math.h>

#include "base/random.h"
#include "base/sizes.h"

/*
 * Row i of a matrix is the noise from element i x ROW_SHIFT on. Such rows are as uncorrelated as
 * fresh ones, and the noise for a matrix takes a few rows' worth of time and memory.
 */
enum { ROW_SHIFT = 7 };

static bool follows_a_norm(enum projection projection)
{
    return projection == PROJECT_QUERY || projection == PROJECT_GATE || projection == PROJECT_HEAD;
}

static size_t noise_for(size_t rows, size_t columns)
{
    return rows * ROW_SHIFT + columns;
}

static size_t factor_bytes(const struct network_spec *net, enum projection projection, size_t rank)
{
    const struct loraprof_adapter adapter = network_spec_adapter(net, projection, rank);
    return size_round_up(loraprof_adapter_bytes(&adapter), CACHE_LINE);
}

/* Returns the floats of noise that it takes to fill. */
static size_t lay_out_part(struct network *network, enum projection projection, struct arena *arena)
{
    const struct network_spec *const net = &network->spec;
    const struct loraprof_weights weights = network_spec_weights(net, projection);
    const size_t places = size_min(network->held_blocks, network_spec_count(net, projection));
    const size_t highest = network_spec_rank(net, projection);
    struct network_part *const part = &network->parts[projection];
    part->weights_stride = size_round_up(loraprof_weights_bytes(&weights), CACHE_LINE);
    part->weights = arena_take(arena, places, part->weights_stride);
    for (size_t place = 0; place < places; place++) {
        const size_t rank = places == 1 ? highest : net->ranks[projection][place];
        part->factors[place] =
            arena_take(arena, net->adapters, factor_bytes(net, projection, rank));
    }
    part->adapters = arena_take(arena, places * net->adapters, sizeof *part->adapters);
    if (follows_a_norm(projection))
        part->gains = arena_take(arena, places * weights.in, sizeof(float));
    return noise_for(highest, weights.in) + noise_for(weights.out, highest);
}

void network_lay_out(struct network *network, const struct network_spec *net, size_t held_blocks,
                     struct arena *arena)
{
    *network = (struct network){*net, .held_blocks = held_blocks};
    size_t noise = 0;
    for (enum projection projection = 0; projection < PROJECTION_COUNT; projection++)
        noise = size_max(noise, lay_out_part(network, projection, arena));
    network->noise = arena_take(arena, noise, sizeof(float));
}

struct network_layer network_layer(const struct network *network, size_t block,
                                   enum projection projection)
{
    const struct network_part *const part = &network->parts[projection];
    const size_t place = block % network->held_blocks;
    struct network_layer layer = {
        network_spec_weights(&network->spec, projection),
        network->spec.ranks[projection][block] > 0 ? part->adapters + place * network->spec.adapters
                                                   : NULL,
        part->gains ? part->gains + place * network->spec.hidden : NULL,
    };
    layer.weights.packed = part->weights + place * part->weights_stride;
    return layer;
}

/* The base weights are owner 0, and adapter i is owner i + 1. */
static struct random random_for(const struct network *network, size_t block,
                                enum projection projection, size_t owner)
{
    struct random random = {network->spec.seed};
    random.state = random_next(&random) ^
                   ((block * PROJECTION_COUNT + projection) * (MAX_ADAPTERS + 1) + owner);
    return (struct random){random_next(&random)};
}

/* A sum of four uniform numbers is bell-shaped like trained weights, which matters to rounding. */
static struct loraprof_matrix make_noise(struct random *random, float *noise, size_t rows,
                                         size_t columns, double deviation)
{
    const float step = (float)(deviation * sqrt(3) / 65536);
    for (size_t i = 0; i < noise_for(rows, columns); i++) {
        const uint64_t bits = random_next(random);
        const int sum = (int16_t)bits + (int16_t)(bits >> 16) + (int16_t)(bits >> 32) +
                        (int16_t)(bits >> 48) + 2;
        noise[i] = step * (float)sum;
    }
    return (struct loraprof_matrix){noise, ROW_SHIFT, 1};
}

/* Outputs have the variance of their inputs, and all blocks together add about 1 to the stream's.
 */
static double deviation_of(const struct network_spec *net, enum projection projection)
{
    const bool joins_the_stream = projection == PROJECT_OUTPUT || projection == PROJECT_DOWN;
    const size_t shares = joins_the_stream ? 2 * net->blocks : 1;
    return 1 / sqrt((double)(network_spec_weights(net, projection).in * shares));
}

void network_fill_weights(const struct network *network, size_t block, enum projection projection)
{
    const struct loraprof_weights weights = network_layer(network, block, projection).weights;
    struct random random = random_for(network, block, projection, 0);
    loraprof_weights_pack(&weights, make_noise(&random, network->noise, weights.out, weights.in,
                                               deviation_of(&network->spec, projection)));
    for (size_t i = 0; follows_a_norm(projection) && i < weights.in; i++)
        network->parts[projection].gains[block % network->held_blocks * weights.in + i] =
            (float)(0.75 + 0.5 * random_unit(&random));
}

void network_fill_adapter(const struct network *network, size_t block, enum projection projection,
                          size_t adapter)
{
    const struct network_spec *const net = &network->spec;
    const struct network_part *const part = &network->parts[projection];
    const size_t rank = net->ranks[projection][block], place = block % network->held_blocks;
    if (rank == 0)
        return;
    struct loraprof_adapter *const made = &part->adapters[place * net->adapters + adapter];
    *made = network_spec_adapter(net, projection, rank);
    made->packed = part->factors[place] + adapter * factor_bytes(net, projection, rank);

    struct random random = random_for(network, block, projection, adapter + 1);
    const struct loraprof_matrix a =
        make_noise(&random, network->noise, rank, made->in, deviation_of(net, projection));
    const struct loraprof_matrix b =
        make_noise(&random, network->noise + noise_for(rank, made->in), made->out, rank,
                   net->adapter_size / ((double)made->scale * sqrt((double)rank)));
    loraprof_adapter_pack(made, a, b);
}

/* Far smaller than what the blocks add, or a token's own logit would always be the largest. */
void network_embed(const struct network *network, uint32_t token, float *hidden)
{
    const struct loraprof_weights head = network_layer(network, 0, PROJECT_HEAD).weights;
    loraprof_weights_unpack(&head, token, 1, hidden);
}
