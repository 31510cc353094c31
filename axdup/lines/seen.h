/* A table of lines that have gone on to be sorted, so that their repeats need not. Threads share it.
 *
 * Its first word counts the bytes that are taken. Then come the slots, each with a part of a line's
 * hash and that line's offset in the table, and then the lines. Nothing is ever removed. */

#define GOLDEN 0x9E3779B97F4A7C15u
#define PROBES 8 /* slots in which a line may be */
#define BATCH 32 /* lines, whose memory is fetched together */

typedef struct {
    char *bytes;
    size_t size, slots;
} Seen;

typedef struct {
    const char *start;
    size_t length; /* with its end */
    uint32_t mark;
    uint64_t *slot, *stop;
} Line;

/* No product waits for the one before, so the processor works on several at once. */
static inline uint64_t hash_of(const char *key, size_t length) {
    uint64_t hash = length, factor = GOLDEN;
    for (; length > 7; key += 8, length -= 8, factor += 0xC2B2AE3D27D4EB4Eu) {
        uint64_t word = load(key);
        hash += (word ^ word >> 29) * factor;
    }
    hash = (hash ^ hash >> 32) * GOLDEN + (word_at(key, length) >> 8);
    hash = (hash ^ hash >> 32) * GOLDEN;
    return hash ^ hash >> 29;
}

/* Moves on to a slot that is free or has the line's mark. Returns the offset in it, or else 0. */
static inline uint32_t candidate(Line *line) {
    for (; line->slot < line->stop; line->slot++) {
        uint64_t entry = __atomic_load_n(line->slot, __ATOMIC_ACQUIRE);
        if (!entry || entry >> 32 == line->mark) return (uint32_t)entry;
    }
    return 0;
}

/* The hash only picks a slot. The bytes decide. */
static inline int was_seen(const Seen *seen, Line *line) {
    for (size_t at; (at = candidate(line)); line->slot++)
        if (line->length <= seen->size - at && !memcmp(seen->bytes + at, line->start, line->length)) return 1;
    return 0;
}

/* Returns 0 if there is no room. */
static inline int remember(const Seen *seen, const Line *line) {
    uint64_t *taken = (uint64_t *)seen->bytes, first = 8 * (1 + seen->slots + PROBES), unused = 0;
    if (line->slot == line->stop) return 0;
    if (first + __atomic_load_n(taken, __ATOMIC_RELAXED) + line->length > seen->size) return 0;
    uint64_t at = first + __atomic_fetch_add(taken, line->length, __ATOMIC_RELAXED);
    if (at + line->length > seen->size) return 0; /* another thread came first */
    memcpy(seen->bytes + at, line->start, line->length);
    uint64_t entry = (uint64_t)line->mark << 32 | at;
    return __atomic_compare_exchange_n(line->slot, &unused, entry, 0, __ATOMIC_RELEASE, __ATOMIC_RELAXED);
}

/* In place. Returns the bytes that are left, of which `unremembered` found no room in the table.
 * `dropped` counts lines. */
static size_t drop_seen_lines(const Seen *seen, char *data, size_t size, char end, size_t *dropped,
                              size_t *unremembered) {
    size_t kept = 0;
    for (const char *next = data, *stop = data + size; next < stop;) {
        Line lines[BATCH];
        int count = 0;
        for (; count < BATCH && next < stop; count++) {
            size_t length = (const char *)memchr(next, end, stop - next) + 1 - next;
            uint64_t hash = hash_of(next, length);
            uint64_t *slot = (uint64_t *)seen->bytes + 1 + ((hash >> 32) * seen->slots >> 32);
            __builtin_prefetch(slot);
            lines[count] = (Line){next, length, (uint32_t)hash, slot, slot + PROBES};
            next += length;
        }
        for (Line *line = lines; line < lines + count; line++) {
            const char *other = seen->bytes + candidate(line);
            __builtin_prefetch(other);
            __builtin_prefetch(other + line->length / 2);
            __builtin_prefetch(other + line->length - 1);
        }
        for (Line *line = lines; line < lines + count; line++) {
            if (was_seen(seen, line)) {
                ++*dropped;
                continue;
            }
            if (!remember(seen, line)) *unremembered += line->length;
            memmove(data + kept, line->start, line->length);
            kept += line->length;
        }
    }
    return kept;
}
