/* Seeding and forking generators. */
#include "ops/random/draw.h"

/* The hashes of NumPy's SeedSequence, whose multiplier changes with each word. */
static uint32_t hashed(uint32_t word, uint32_t *multiplier, uint32_t factor)
{
    word ^= *multiplier;
    *multiplier *= factor;
    word *= *multiplier;
    return word ^ word >> 16;
}

fr_generator fr_generator_seeded(uint64_t seed)
{
    const uint32_t mixing = 0x931E8875U, drawing = 0x58F38DEDU;
    uint32_t pool[] = {(uint32_t)seed, (uint32_t)(seed >> 32), 0, 0}, multiplier = 0x43B0D7E5U;
    for (int i = 0; i < FR_COUNT_OF(pool); i++)
        pool[i] = hashed(pool[i], &multiplier, mixing);
    for (int from = 0; from < FR_COUNT_OF(pool); from++) {
        for (int to = 0; to < FR_COUNT_OF(pool); to++) {
            if (to == from)
                continue;
            uint32_t mixed =
                0xCA01F9DDU * pool[to] - 0x4973F715U * hashed(pool[from], &multiplier, mixing);
            pool[to] = mixed ^ mixed >> 16;
        }
    }
    multiplier = 0x8B51F9DDU;
    uint64_t low = hashed(pool[0], &multiplier, drawing);
    uint64_t high = hashed(pool[1], &multiplier, drawing);
    return (fr_generator){low | high << 32, 0};
}

static uint64_t rotated_right(uint64_t word, int bits)
{
    return word >> bits | word << (64 - bits);
}

/* The 8-byte BLAKE2b digest (RFC 7693) of two little-endian words. */
static uint64_t digest_of(uint64_t first, uint64_t second)
{
    static const uint64_t initial[] = {
        0x6A09E667F3BCC908U, 0xBB67AE8584CAA73BU, 0x3C6EF372FE94F82BU, 0xA54FF53A5F1D36F1U,
        0x510E527FADE682D1U, 0x9B05688C2B3E6C1FU, 0x1F83D9ABFB41BD6BU, 0x5BE0CD19137E2179U};
    /* Where each round's schedule puts the two words. The rest of the message is zeros. */
    static const int first_at[] = {0, 10, 3, 13, 1, 4, 8, 9, 6, 15};
    static const int second_at[] = {1, 8, 13, 3, 9, 14, 2, 5, 12, 6};
    uint64_t v[16];
    for (int i = 0; i < 16; i++)
        v[i] = initial[i % 8];
    uint64_t start = v[0] ^= 0x01010000U | sizeof(uint64_t);
    v[12] ^= 2 * sizeof(uint64_t);
    v[14] = ~v[14];
    for (int round = 0; round < 12; round++) {
        for (int step = 0; step < 16; step++) {
            int column = step / 2 % 4, slant = step / 8;
            uint64_t *a = &v[column], *b = &v[4 + (column + slant) % 4];
            uint64_t *c = &v[8 + (column + 2 * slant) % 4], *d = &v[12 + (column + 3 * slant) % 4];
            *a += *b + (step == first_at[round % 10] ? first : 0) +
                  (step == second_at[round % 10] ? second : 0);
            *d = rotated_right(*d ^ *a, step % 2 ? 16 : 32);
            *c += *d;
            *b = rotated_right(*b ^ *c, step % 2 ? 63 : 24);
        }
    }
    return start ^ v[0] ^ v[8];
}

fr_generator fr_generator_fork(fr_generator *generator)
{
    if (!generator)
        return (fr_generator){0, 0};
    return (fr_generator){digest_of(fr_reserve_words(generator, 1), generator->key), 0};
}
