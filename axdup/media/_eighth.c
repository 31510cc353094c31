/* The mean of each 8 x 8 block of a baseline JPEG, which is the picture at an eighth of its size.
 *
 * libjpeg decodes every coefficient even at that size. This steps over the other 63 of a block,
 * several at a time. It gives up at any irregularity, and libjpeg then has the last word. */

#define Py_LIMITED_API 0x030B0000
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <endian.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define WINDOW 12            /* bits that are looked up at once */
#define TABLE_SIZE (16 + 256) /* as in a DHT segment, with the symbols padded */
#define MOST_COMPONENTS 3
#define END_OF_BLOCK 128     /* an advance past all 64 coefficients */
#define PADDING 512          /* more bytes than one block can take */

typedef struct {
    uint8_t length, symbol; /* a length of 0 stands for no code */
} Code;

typedef struct {
    Code short_codes[1 << WINDOW];
    int32_t first_code[17], first_symbol[17]; /* for each length */
    const uint8_t *counts, *symbols;
} Table;

/* All the coefficients whose codes lie within a window. */
typedef struct {
    uint8_t bits, advance, advance_before_last, unused;
} Stride;

typedef struct {
    Table mean, details;
    Stride strides[1 << WINDOW];
    uint8_t stored[2 * TABLE_SIZE]; /* what those were built from */
    int is_sound;
    int blocks; /* in each unit of the scan */
} Component;

/* Those of the thread's last call, since a camera gives every photo the same. */
static _Thread_local Component last_components[MOST_COMPONENTS];

static int build_table(Table *table, const uint8_t *stored) {
    table->counts = stored;
    table->symbols = stored + 16;
    int32_t code = 0, symbol = 0;
    for (int length = 1; length <= 16; length++, code <<= 1) {
        int count = table->counts[length - 1];
        if (code + count > 1 << length || symbol + count > 256)
            return 0;
        table->first_code[length] = code;
        table->first_symbol[length] = symbol;
        for (; count; count--, code++, symbol++)
            for (int rest = 0; length <= WINDOW && rest < 1 << (WINDOW - length); rest++)
                table->short_codes[code << (WINDOW - length) | rest] =
                    (Code){length, table->symbols[symbol]};
    }
    return 1;
}

static int advance_of(uint8_t symbol) {
    int zeros = symbol >> 4, size = symbol & 15;
    return size || zeros == 15 ? zeros + 1 : END_OF_BLOCK;
}

static void build_strides(Component *component) {
    for (int window = 0; window < 1 << WINDOW; window++) {
        Stride stride = {.advance_before_last = 64}; /* which fits nowhere in a block */
        while (stride.bits < WINDOW && stride.advance < 64) {
            Code code = component->details.short_codes[window << stride.bits & ((1 << WINDOW) - 1)];
            if (!code.length || stride.bits + code.length > WINDOW)
                break;
            stride.advance_before_last = stride.advance;
            stride.advance += advance_of(code.symbol);
            stride.bits += code.length + (code.symbol & 15);
        }
        component->strides[window] = stride;
    }
}

static int build_components(Component *components, const uint8_t *tables, const uint8_t *blocks,
                            int count) {
    for (int number = 0; number < count; number++, tables += 2 * TABLE_SIZE) {
        Component *component = &components[number];
        if (!component->is_sound || memcmp(component->stored, tables, 2 * TABLE_SIZE)) {
            memset(component, 0, sizeof *component);
            memcpy(component->stored, tables, 2 * TABLE_SIZE);
            component->is_sound = build_table(&component->mean, component->stored) &&
                                  build_table(&component->details, component->stored + TABLE_SIZE);
            if (!component->is_sound)
                return 0;
            build_strides(component);
        }
        component->blocks = blocks[number];
    }
    return 1;
}

/* At least 57 bits from this position on, the first one highest. */
static inline uint64_t bits_at(const uint8_t *bytes, size_t position) {
    uint64_t word;
    memcpy(&word, bytes + position / 8, sizeof word);
    return be64toh(word) << position % 8;
}

static inline Code code_at(const Table *table, uint64_t bits) {
    Code code = table->short_codes[bits >> (64 - WINDOW)];
    for (int length = WINDOW + 1; !code.length && length <= 16; length++) {
        uint32_t place = (uint32_t)(bits >> (64 - length)) - table->first_code[length];
        if (place < table->counts[length - 1])
            code = (Code){length, table->symbols[table->first_symbol[length] + place]};
    }
    return code;
}

/* Adds the block's step to the mean. Returns the position after the block, or SIZE_MAX. */
static inline size_t read_block(const Component *component, const uint8_t *bytes, size_t position,
                                int16_t *mean) {
    uint64_t bits = bits_at(bytes, position);
    Code code = code_at(&component->mean, bits);
    int size = code.symbol;
    if (!code.length || size > 11)
        return SIZE_MAX;
    if (size) {
        int step = bits << code.length >> (64 - size);
        *mean += step >> (size - 1) ? step : step - (1 << size) + 1;
    }
    position += code.length + size;

    bits <<= code.length + size;
    int next = 1;
    while (next < 64) {
        Stride stride = component->strides[bits >> (64 - WINDOW)];
        /* The next load is under way while this window is looked up. */
        bits = bits_at(bytes, position);
        if (next + stride.advance_before_last < 64) {
            position += stride.bits;
            next += stride.advance;
            bits <<= stride.bits;
        } else {
            code = code_at(&component->details, bits);
            if (!code.length)
                return SIZE_MAX;
            position += code.length + (code.symbol & 15);
            next += advance_of(code.symbol);
            bits <<= code.length + (code.symbol & 15);
        }
    }
    return next == 64 || next > END_OF_BLOCK ? position : SIZE_MAX;
}

/* Copies up to the next marker, without the zero that follows each 0xFF. Returns the length. */
static size_t unstuff(const uint8_t **scan, const uint8_t *end, uint8_t *bytes) {
    size_t length = 0;
    while (*scan < end) {
        const uint8_t *mark = memchr(*scan, 0xFF, end - *scan), *stop = mark ? mark : end;
        memcpy(bytes + length, *scan, stop - *scan);
        length += stop - *scan;
        *scan = stop;
        if (end - stop < 2 || stop[1])
            break;
        bytes[length++] = 0xFF;
        *scan += 2;
    }
    memset(bytes + length, 0, PADDING);
    return length;
}

typedef struct {
    const uint8_t *next, *end;
    Py_ssize_t units, interval; /* the units between two restart markers */
    int whole;                  /* whether the picture must end after these units */
} Scan;

static int read_scan(const Component *components, Scan scan, int count, uint8_t *bytes,
                     int16_t *means) {
    for (int restart = 0; scan.units; restart = (restart + 1) % 8) {
        size_t length = 8 * unstuff(&scan.next, scan.end, bytes), position = 0;
        int16_t latest[MOST_COMPONENTS] = {0};
        for (Py_ssize_t unit = 0; unit < scan.interval && scan.units; unit++, scan.units--) {
            for (int number = 0; number < count; number++) {
                for (int block = 0; block < components[number].blocks; block++) {
                    position = read_block(&components[number], bytes, position, &latest[number]);
                    if (position > length)
                        return 0;
                    *means++ = latest[number];
                }
            }
        }
        if (!scan.units && !scan.whole)
            return 1;
        int marker = scan.units ? 0xD0 + restart : 0xD9;
        if (length - position >= 8 || scan.end - scan.next < 2 || scan.next[1] != marker)
            return 0;
        scan.next += 2;
    }
    return 1;
}

static PyObject *block_means(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const uint8_t *data, *tables, *blocks;
    Py_ssize_t length, start, tables_length, count;
    Scan scan;
    if (!PyArg_ParseTuple(arguments, "y#ny#y#nnp", &data, &length, &start, &tables, &tables_length,
                          &blocks, &count, &scan.units, &scan.interval, &scan.whole))
        return NULL;
    /* A block takes two bits or more, which bounds the memory by the file's size. */
    if (start < 0 || start > length || count < 1 || count > MOST_COMPONENTS || scan.interval < 1 ||
        tables_length != 2 * TABLE_SIZE * count || scan.units < 1 || scan.units / 4 > length)
        Py_RETURN_NONE;
    scan.next = data + start;
    scan.end = data + length;

    size_t total = 0;
    for (int number = 0; number < count; number++)
        total += (size_t)scan.units * blocks[number];
    if (total / 4 > (size_t)length)
        Py_RETURN_NONE;
    uint8_t *bytes = malloc(length + PADDING);
    int16_t *means = malloc((total + 1) * sizeof(int16_t));
    Component *volatile components = last_components; /* or it is looked up for each block */
    int sound = bytes && means && build_components(components, tables, blocks, count);
    Py_BEGIN_ALLOW_THREADS
    sound = sound && read_scan(components, scan, count, bytes, means);
    Py_END_ALLOW_THREADS
    PyObject *result = sound ? PyBytes_FromStringAndSize((char *)means, total * sizeof(int16_t))
                             : Py_NewRef(Py_None);
    free(bytes);
    free(means);
    return result;
}

static PyMethodDef functions[] = {
    {"block_means", block_means, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};

static struct PyModuleDef module = {PyModuleDef_HEAD_INIT, .m_name = "_eighth", .m_methods = functions};

PyMODINIT_FUNC PyInit__eighth(void) { return PyModuleDef_Init(&module); }
