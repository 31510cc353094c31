/* A stable radix sort of keys. It skips what a group of keys has in common, and sorts the group
 * by the next seven bytes, which each entry holds. Eight bytes must be readable after each key. */

#define REPEAT UINT64_MAX /* the word of a sorted entry whose key equals the one before */
#define AHEAD 24          /* entries, by which memory is fetched before it is needed */
#define FEW 20            /* entries, which are sorted by insertion */
#define MOST_BITS 16

typedef struct {
    uint64_t word;
    uint32_t start, length; /* of the key */
} Entry;

/* Entries whose keys agree in their first `depth` bytes. */
typedef struct {
    uint32_t first, count, depth, has_words;
} Group;

typedef struct {
    const char *data;
    Entry *entries, *spare;
    uint32_t *counts;
    Group *groups; /* still to sort; not on the stack, since keys can nest very deeply */
    size_t pending, room;
} Ordering;

static inline uint64_t load(const char *bytes) {
    uint64_t word;
    memcpy(&word, bytes, 8);
#if __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
    word = __builtin_bswap64(word);
#endif
    return word;
}

/* Seven bytes, and then how many are left, up to 8. So a key sorts before itself with a NUL. */
static inline uint64_t word_at(const char *bytes, uint32_t left) {
    uint32_t taken = left < 7 ? left : 7;
    return (load(bytes) & ~(UINT64_MAX >> 8 * taken)) | (left < 8 ? left : 8);
}

static inline int push(Ordering *ordering, Group group) {
    if (ordering->pending == ordering->room) {
        ordering->room = 2 * ordering->room + 1024;
        Group *groups = realloc(ordering->groups, ordering->room * sizeof(Group));
        if (!groups) return 0;
        ordering->groups = groups;
    }
    ordering->groups[ordering->pending++] = group;
    return 1;
}

/* Where the keys first differ, or the shortest ends. */
static uint32_t common_depth(const char *data, const Entry *entries, uint32_t count, uint32_t depth) {
    const char *first = data + entries[0].start;
    uint32_t common = entries[0].length;
    for (uint32_t i = 1; i < count && common > depth; i++) {
        if (i + AHEAD < count) __builtin_prefetch(data + entries[i + AHEAD].start + depth);
        const char *key = data + entries[i].start;
        if (entries[i].length < common) common = entries[i].length;
        for (uint32_t at = depth; at < common; at += 8) {
            uint64_t difference = load(first + at) ^ load(key + at);
            if (!difference) continue;
            at += __builtin_clzll(difference) / 8;
            if (at < common) common = at;
            break;
        }
    }
    return common;
}

/* For entries that are sorted by their words: each tie is a repeat, or a group to go on with. */
static inline int settle(Ordering *ordering, uint32_t first, uint32_t count, uint32_t depth) {
    Entry *entries = ordering->entries;
    for (uint32_t start = first, stop = first + count, end; start < stop; start = end) {
        uint64_t word = entries[start].word;
        for (end = start + 1; end < stop && entries[end].word == word;) end++;
        if (end - start == 1) continue;
        if ((word & 0xFF) == 8) {
            __builtin_prefetch(ordering->data + entries[start].start + depth + 7);
            __builtin_prefetch(ordering->data + entries[start + 1].start + depth + 7);
            if (!push(ordering, (Group){start, end - start, depth + 7, 0})) return 0;
        } else {
            for (uint32_t i = start + 1; i < end; i++) entries[i].word = REPEAT;
        }
    }
    return 1;
}

static inline int finish(Ordering *ordering, uint32_t first, uint32_t count, uint32_t depth) {
    Entry *entries = ordering->entries + first;
    for (uint32_t i = 1, j; i < count; i++) {
        Entry entry = entries[i];
        for (j = i; j && entries[j - 1].word > entry.word; j--) entries[j] = entries[j - 1];
        entries[j] = entry;
    }
    return settle(ordering, first, count, depth);
}

/* Deals the group into buckets, by the highest bits in which its words differ. */
static int split(Ordering *ordering, Group group) {
    Entry *entries = ordering->entries + group.first, *spare = ordering->spare;
    uint64_t differing = 0;
    for (uint32_t i = 1; i < group.count; i++) differing |= entries[i].word ^ entries[0].word;
    if (!differing) return settle(ordering, group.first, group.count, group.depth);

    /* Text leaves most buckets empty, so a key gets more bits than its group would need. */
    int bits = 33 - __builtin_clz(group.count), top = 64 - __builtin_clzll(differing);
    if (bits > MOST_BITS) bits = MOST_BITS;
    if (bits > top) bits = top;
    int shift = top - bits;
    uint32_t mask = (1u << bits) - 1, *counts = ordering->counts, *used = counts + (1 << MOST_BITS);
    for (uint32_t i = 0; i < group.count; i++) counts[entries[i].word >> shift & mask]++;
    uint32_t buckets = 0, total = 0;
    for (uint32_t bucket = 0; bucket <= mask; bucket++) {
        used[buckets] = bucket;
        buckets += counts[bucket] != 0;
    }
    for (uint32_t i = 0; i < buckets; i++) {
        uint32_t count = counts[used[i]];
        counts[used[i]] = total;
        total += count;
    }
    for (uint32_t i = 0; i < group.count; i++) spare[counts[entries[i].word >> shift & mask]++] = entries[i];
    memcpy(entries, spare, group.count * sizeof(Entry));

    for (uint32_t i = 0, start = 0; i < buckets; i++) {
        uint32_t count = counts[used[i]] - start, first = group.first + start;
        start += count;
        counts[used[i]] = 0;
        if (count > FEW && !push(ordering, (Group){first, count, group.depth, 1})) return 0;
        if (count > 1 && count <= FEW && !finish(ordering, first, count, group.depth)) return 0;
    }
    return 1;
}

/* Returns 0 for lack of memory. `spare` has room for as many entries. */
static int order(const char *data, Entry *entries, Entry *spare, uint32_t count) {
    Ordering ordering = {data, entries, spare, calloc(2 << MOST_BITS, sizeof(uint32_t)), NULL, 0, 0};
    int is_well = ordering.counts && (count < 2 || push(&ordering, (Group){0, count, 0, 0}));
    while (is_well && ordering.pending) {
        Group group = ordering.groups[--ordering.pending];
        if (!group.has_words) {
            Entry *some = entries + group.first;
            group.depth = common_depth(data, some, group.count, group.depth);
            for (uint32_t i = 0; i < group.count; i++) {
                if (i + AHEAD < group.count) __builtin_prefetch(data + some[i + AHEAD].start + group.depth);
                some[i].word = word_at(data + some[i].start + group.depth, some[i].length - group.depth);
            }
        }
        is_well = group.count > FEW ? split(&ordering, group)
                                    : finish(&ordering, group.first, group.count, group.depth);
    }
    free(ordering.counts);
    free(ordering.groups);
    return is_well;
}
