/* Sort one block of lines, with the GIL released. kernel.py does the same in plain Python, and
 * records.py describes the records. */

#define _GNU_SOURCE
#define Py_LIMITED_API 0x030B0000
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "ordering.h"
#include "seen.h"

#define NUMBER 8          /* bytes of a place or a count */
#define TAG (2 * NUMBER)
#define LONGEST_PREFIX 24 /* a tag, or a count as it is printed */
#define SLOTS (1 << 17)
#define MARKS 32749 /* a prime, so that lines of one length spread over them all */
#define STRETCH (1 << 17) /* lines, of which the first SAMPLE decide for the rest */
#define SAMPLE (1 << 13)

enum { PLAIN, TAGGED, COUNTED };

/* A key that was seen lately, and how many repeats of it were dropped. */
typedef struct {
    uint32_t start, length, repeats;
} Slot;

typedef struct {
    const char *data;
    size_t size;
    char end;
    const char *delimiter;
    Py_ssize_t delimiter_size;
    int field, quoted, by_place, form;
    size_t tag;      /* its size in `data`: 0 or TAG */
    long long place; /* of `data` in the input; 0 for lines to leave out, and -1 for runs */
    Slot *slots;
    char marks[MARKS]; /* by a key's start: its slot may have repeats. It spares most keys the hash. */
    size_t dropped, consumed, read, written, longest, shortest;
} Block;

typedef struct {
    char *bytes;
    size_t used, room;
    PyObject *write;
    PyThreadState *thread;
} Output;

static uint64_t number_at(const char *bytes) {
    uint64_t number = 0;
    for (int i = 0; i < NUMBER; i++) number = number << 7 | (bytes[i] & 0x7F);
    return number;
}

static void put_number(char *bytes, uint64_t number) {
    for (int i = NUMBER - 1; i >= 0; i--, number >>= 7) bytes[i] = (char)(number | 0x80);
}

/* The closing quote, if the field at `start` is in quotes. Within it, a quote is written twice. */
static const char *closing_quote(const Block *block, const char *start, const char *stop) {
    if (!block->quoted || *start != '"') return NULL;
    for (const char *at = start + 1; (at = memchr(at, '"', stop - at)); at += 2) {
        if (at + 1 == stop || at[1] == *block->delimiter) return at;
        if (at[1] != '"') break;
    }
    return NULL;
}

/* The key of the record from `start` to `stop`. */
static Entry key_of(const Block *block, const char *start, const char *stop) {
    if (block->by_place) return (Entry){0, start - block->data, NUMBER};
    start += block->tag;
    for (int field = 1; field <= block->field; field++) {
        const char *quote = closing_quote(block, start, stop), *from = quote ? quote : start;
        const char *next = block->delimiter_size == 1
            ? memchr(from, *block->delimiter, stop - from)
            : memmem(from, stop - from, block->delimiter, block->delimiter_size);
        if (field == block->field) {
            if (quote) start++, stop = quote;
            else if (next) stop = next;
        } else if (next) {
            start = next + block->delimiter_size;
        } else {
            start = stop;
            break;
        }
    }
    return (Entry){0, start - block->data, stop - start};
}

static Slot *slot_of(const Block *block, uint32_t start, uint32_t length) {
    return block->slots + (hash_of(block->data + start, length) >> 40) % SLOTS;
}

/* The hash only picks a slot. The bytes decide. */
static int holds(const Block *block, const Slot *slot, Entry key) {
    return slot->length == key.length + 1 && !memcmp(block->data + slot->start, block->data + key.start, key.length);
}

static int is_repeat(Block *block, Entry key) {
    Slot *slot = slot_of(block, key.start, key.length);
    if (holds(block, slot, key)) {
        slot->repeats++;
        block->marks[slot->start % MARKS] = 1;
        return 1;
    }
    if (!slot->repeats) *slot = (Slot){key.start, key.length + 1, 0}; /* a length of 0 is unused */
    return 0;
}

/* Makes an entry for each line until there is no room, and returns how many. */
static size_t index_lines(Block *block, Entry *entries, size_t room) {
    const char *line = block->data, *stop = line + block->size;
    size_t count = 0, dropped_before = 0;
    int is_dropping = 0;
    for (; line < stop && count < room; block->read++) {
        size_t step = block->read % STRETCH;
        if (step == 0) is_dropping = block->slots != NULL, dropped_before = block->dropped;
        if (step == SAMPLE) is_dropping &= block->dropped - dropped_before > SAMPLE / 32;
        const char *end = memchr(line, block->end, stop - line);
        Entry key = key_of(block, line, end);
        if (is_dropping && is_repeat(block, key)) block->dropped++;
        else entries[count++] = key;
        line = end + 1;
    }
    block->consumed = line - block->data;
    return count;
}

static const char *line_of(const Block *block, Entry key) {
    if (block->by_place) return block->data + key.start + TAG;
    if (!block->field) return block->data + key.start;
    const char *before = memrchr(block->data, block->end, key.start);
    return (before ? before + 1 : block->data) + block->tag;
}

/* Returns 0 with a Python exception set. */
static int send(Output *output, const char *bytes, size_t size) {
    if (!size) return 1;
    PyEval_RestoreThread(output->thread);
    PyObject *view = PyMemoryView_FromMemory((char *)bytes, size, PyBUF_READ);
    PyObject *result = view ? PyObject_CallFunctionObjArgs(output->write, view, NULL) : NULL;
    int was_sent = result != NULL;
    Py_XDECREF(view);
    Py_XDECREF(result);
    output->thread = PyEval_SaveThread();
    return was_sent;
}

static int flush(Output *output) {
    size_t used = output->used;
    output->used = 0;
    return send(output, output->bytes, used);
}

static size_t put_count(char *bytes, uint64_t count) {
    size_t width = 7;
    for (uint64_t rest = count / 10000000; rest; rest /= 10) width++;
    memset(bytes, ' ', width + 1);
    for (char *digit = bytes + width; count; count /= 10) *--digit = '0' + count % 10;
    return width + 1;
}

/* Writes the first line of each key. */
static int write_lines(Block *block, const Entry *entries, size_t count, Output *output) {
    for (size_t first = 0, next; first < count; first = next) {
        Entry key = entries[first];
        const char *line = line_of(block, key);
        uint64_t place = block->place > 0 ? block->place + (line - block->data) : block->place;
        uint64_t times = 0;
        int is_marked = 0;
        for (next = first; next < count && (next == first || entries[next].word == REPEAT); next++) {
            if (next + AHEAD < count) {
                const char *ahead = block->data + entries[next + AHEAD].start;
                __builtin_prefetch(ahead - block->tag);
                __builtin_prefetch(ahead + entries[next + AHEAD].length);
            }
            is_marked |= block->marks[entries[next].start % MARKS];
            if (!block->tag) {
                times++;
                continue;
            }
            const char *other = line_of(block, entries[next]);
            uint64_t its_place = number_at(other - TAG);
            times += number_at(other - NUMBER);
            if (next == first || its_place < place) place = its_place, line = other;
        }
        if (!place && block->form != TAGGED) continue;
        if (is_marked && block->form != PLAIN) {
            const Slot *slot = slot_of(block, key.start, key.length);
            if (holds(block, slot, key)) times += slot->repeats;
        }
        size_t length = key.length + 1;
        if (block->field || block->by_place)
            length = (char *)memchr(line, block->end, block->data + block->size - line) + 1 - line;

        if (output->used + LONGEST_PREFIX + length > output->room && !flush(output)) return 0;
        char *start = output->bytes + output->used;
        size_t prefix = 0;
        if (block->form == TAGGED) put_number(start, place), put_number(start + NUMBER, times), prefix = TAG;
        if (block->form == COUNTED) prefix = put_count(start, times);
        output->used += prefix;
        if (output->used + length > output->room) {
            if (!flush(output) || !send(output, line, length)) return 0;
        } else {
            if (length <= 16) memcpy(start + prefix, line, 16); /* both buffers are padded */
            else memcpy(start + prefix, line, length);
            output->used += length;
        }
        block->written++;
        if (prefix + length - 1 > block->longest) block->longest = prefix + length - 1;
        if (prefix + length > 1 && prefix + length - 1 < block->shortest) block->shortest = prefix + length - 1;
    }
    return flush(output);
}

static PyObject *sort(PyObject *Py_UNUSED(module), PyObject *arguments) {
    Block block = {.shortest = INT32_MAX};
    Py_buffer lines, work, out;
    Py_ssize_t size, room;
    PyObject *write, *result = NULL;
    int is_tagged;
    if (!PyArg_ParseTuple(arguments, "y*nw*nw*Ocy#ipppLi", &lines, &size, &work, &room, &out, &write,
                          &block.end, &block.delimiter, &block.delimiter_size, &block.field,
                          &block.quoted, &block.by_place, &is_tagged, &block.place, &block.form))
        return NULL;
    block.data = lines.buf, block.size = size, block.tag = is_tagged ? TAG : 0;
    if (size < 1 || size > INT32_MAX || size + 15 > lines.len || block.data[size - 1] != block.end ||
        room < 1 || (size_t)room > work.len / (2 * sizeof(Entry)) || out.len < 4 * LONGEST_PREFIX) {
        PyErr_SetString(PyExc_ValueError, "The buffers do not fit the lines.");
    } else {
        Output output = {out.buf, 0, out.len - 16, write, PyEval_SaveThread()};
        if (block.place >= 0) block.slots = calloc(SLOTS, sizeof(Slot)); /* it can do without */
        Entry *entries = work.buf;
        size_t count = index_lines(&block, entries, room);
        int is_sorted = order(block.data, entries, entries + count, count);
        int is_written = is_sorted && write_lines(&block, entries, count, &output);
        free(block.slots);
        PyEval_RestoreThread(output.thread);
        if (!is_sorted) PyErr_NoMemory();
        if (is_written)
            result = Py_BuildValue("nnnnn", block.consumed, block.read, block.written, block.longest, block.shortest);
    }
    PyBuffer_Release(&lines);
    PyBuffer_Release(&work);
    PyBuffer_Release(&out);
    return result;
}

static PyObject *drop_seen(PyObject *Py_UNUSED(module), PyObject *arguments) {
    Py_buffer lines, table;
    Py_ssize_t size;
    PyObject *result = NULL;
    char end;
    if (!PyArg_ParseTuple(arguments, "w*nw*c", &lines, &size, &table, &end)) return NULL;
    if (size < 1 || size + 15 > lines.len || ((char *)lines.buf)[size - 1] != end || table.len < 128 ||
        table.len > INT32_MAX) {
        PyErr_SetString(PyExc_ValueError, "The buffers do not fit the lines.");
    } else {
        Seen seen = {table.buf, table.len, table.len / 64}; /* the slots take an eighth of it */
        size_t dropped = 0, unremembered = 0;
        PyThreadState *thread = PyEval_SaveThread();
        size_t kept = drop_seen_lines(&seen, lines.buf, size, end, &dropped, &unremembered);
        PyEval_RestoreThread(thread);
        result = Py_BuildValue("nnn", kept, dropped, unremembered);
    }
    PyBuffer_Release(&lines);
    PyBuffer_Release(&table);
    return result;
}

static PyMethodDef functions[] = {
    {"sort", sort, METH_VARARGS, NULL}, {"drop_seen", drop_seen, METH_VARARGS, NULL}, {NULL, NULL, 0, NULL}};
static PyModuleDef module = {PyModuleDef_HEAD_INIT, .m_name = "_kernel", .m_methods = functions};

PyMODINIT_FUNC PyInit__kernel(void) { return PyModuleDef_Init(&module); }
