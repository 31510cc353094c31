/* The functions of plain_batches.py, without the interpreter's cost for each file, and with the
 * GIL released. Names come and go packed: each ends with a zero byte. */

#define Py_LIMITED_API 0x030B0000
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "direct_reads.h"

#define BLOCK 4096
#define CUT_SHORT -1
#define NOT_READ -2
#define OPEN_FLAGS (O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC)

typedef struct {
    int64_t error, mode, uid, links, device, inode, size, mtime_ns, ctime_ns;
} Status;

typedef struct {
    int64_t offset, length;
} Range;

typedef struct {
    char *bytes;
    size_t length, room;
} Names;

enum { FILES, FOLDERS, SYMLINKS, OTHERS, KINDS };

typedef struct {
    int error;
    struct stat itself;
    Names names[KINDS];
} Listing;

static int64_t nanoseconds(struct timespec time) {
    int64_t total;
    if (__builtin_mul_overflow(time.tv_sec, (int64_t)1000000000, &total) ||
        __builtin_add_overflow(total, time.tv_nsec, &total))
        return time.tv_sec > 0 ? INT64_MAX : -INT64_MAX;
    return total;
}

static Status status_of(const struct stat *found) {
    return (Status){
        .mode = found->st_mode,
        .uid = found->st_uid,
        .links = (int64_t)found->st_nlink,
        .device = (int64_t)found->st_dev,
        .inode = (int64_t)found->st_ino,
        .size = found->st_size,
        .mtime_ns = nanoseconds(found->st_mtim),
        .ctime_ns = nanoseconds(found->st_ctim),
    };
}

static Status failure(int error) { return (Status){.error = error}; }

static size_t count_names(const char *names, Py_ssize_t length) {
    size_t count = 0;
    for (Py_ssize_t at = 0; at < length; at++)
        count += names[at] == '\0';
    return count;
}

static int open_again_if_interrupted(const char *path, int flags) {
    int descriptor;
    do
        descriptor = open(path, flags);
    while (descriptor < 0 && errno == EINTR);
    return descriptor;
}

/* The functions that run without the GIL return 0, or an errno. */

static int append(Names *names, const char *name) {
    size_t length = strlen(name) + 1;
    if (names->length + length > names->room) {
        size_t room = 2 * names->room + length + 1024;
        char *bytes = realloc(names->bytes, room);
        if (!bytes)
            return ENOMEM;
        names->bytes = bytes;
        names->room = room;
    }
    memcpy(names->bytes + names->length, name, length);
    names->length += length;
    return 0;
}

static int add_entry(DIR *folder, const struct dirent *entry, Names *names) {
    if (!strcmp(entry->d_name, ".") || !strcmp(entry->d_name, ".."))
        return 0;
    unsigned char type = entry->d_type;
    if (type == DT_UNKNOWN) { /* some file systems leave it to a stat */
        struct stat found;
        if (!fstatat(dirfd(folder), entry->d_name, &found, AT_SYMLINK_NOFOLLOW))
            type = IFTODT(found.st_mode);
        else if (errno != ENOENT)
            return errno;
    }
    int kind = type == DT_REG ? FILES : type == DT_DIR ? FOLDERS : type == DT_LNK ? SYMLINKS : OTHERS;
    return append(&names[kind], entry->d_name);
}

static int read_folder(const char *path, struct stat *itself, Names *names) {
    DIR *folder = opendir(path);
    if (!folder)
        return errno;
    int error = fstat(dirfd(folder), itself) ? errno : 0;
    while (!error) {
        errno = 0;
        const struct dirent *entry = readdir(folder);
        if (!entry) {
            error = errno;
            break;
        }
        error = add_entry(folder, entry, names);
    }
    closedir(folder);
    return error;
}

static PyObject *as_tuple(const Listing *listing) {
    if (listing->error)
        return PyLong_FromLong(listing->error);
    const Names *names = listing->names;
#define PACKED(kind) names[kind].bytes ? names[kind].bytes : "", (Py_ssize_t)names[kind].length
    return Py_BuildValue("LLy#y#y#N", (long long)listing->itself.st_dev,
                         (long long)listing->itself.st_ino, PACKED(FILES), PACKED(FOLDERS),
                         PACKED(SYMLINKS), PyBool_FromLong(names[OTHERS].length > 0));
}

static PyObject *list_folders(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *path;
    Py_ssize_t length;
    if (!PyArg_ParseTuple(arguments, "y#", &path, &length))
        return NULL;
    size_t count = count_names(path, length);
    Listing *listings = calloc(count + 1, sizeof(Listing));
    if (!listings)
        return PyErr_NoMemory();
    Py_BEGIN_ALLOW_THREADS
    for (Listing *each = listings; each < listings + count; each++, path += strlen(path) + 1)
        each->error = read_folder(path, &each->itself, each->names);
    Py_END_ALLOW_THREADS

    PyObject *result = PyList_New(count);
    for (size_t number = 0; number < count; number++) {
        PyObject *item = result ? as_tuple(&listings[number]) : NULL;
        if (item)
            PyList_SetItem(result, number, item);
        else
            Py_CLEAR(result);
        for (int kind = 0; kind < KINDS; kind++)
            free(listings[number].names[kind].bytes);
    }
    free(listings);
    return result;
}

static void stat_each(const char *name, Status *statuses, size_t count) {
    int folder = -1;
    for (size_t number = 0; number < count; number++, name += strlen(name) + 1) {
        struct stat found;
        if (strchr(name, '/')) {
            if (folder >= 0)
                close(folder);
            folder = open_again_if_interrupted(name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
            statuses[number].error = folder < 0 ? errno : 0;
        } else if (folder >= 0) {
            int failed = fstatat(folder, name, &found, AT_SYMLINK_NOFOLLOW);
            statuses[number] = failed ? failure(errno) : status_of(&found);
        }
    }
    if (folder >= 0)
        close(folder);
}

static PyObject *stat_in_folders(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *names;
    Py_ssize_t length;
    if (!PyArg_ParseTuple(arguments, "y#", &names, &length))
        return NULL;
    size_t count = count_names(names, length);
    Status *statuses = calloc(count + 1, sizeof(Status));
    if (!statuses)
        return PyErr_NoMemory();
    Py_BEGIN_ALLOW_THREADS
    stat_each(names, statuses, count);
    Py_END_ALLOW_THREADS
    PyObject *result = PyBytes_FromStringAndSize((char *)statuses, count * sizeof(Status));
    free(statuses);
    return result;
}

typedef struct {
    const char *path;
    Range range;
    char *target;
    int descriptor;
} Read;

static int64_t in_whole_blocks(int64_t length) { return (length + BLOCK - 1) / BLOCK * BLOCK; }

static Status status_after_read(int descriptor) {
    struct stat found;
    return fstat(descriptor, &found) ? failure(errno) : status_of(&found);
}

static Status read_range(const Read *read, int whole) {
    int64_t done = 0;
    while (done < read->range.length) {
        ssize_t count = pread(read->descriptor, read->target + done, read->range.length - done,
                              read->range.offset + done);
        if (count == 0)
            return failure(CUT_SHORT);
        if (count > 0)
            done += count;
        else if (errno != EINTR)
            return failure(errno);
    }
    if (whole)
        posix_fadvise(read->descriptor, 0, 0, POSIX_FADV_DONTNEED);
    return status_after_read(read->descriptor);
}

static void read_through_cache(Read *reads, size_t count, int whole, Status *statuses) {
    for (size_t number = 0; number < count; number++) {
        Read *read = &reads[number];
        if (statuses[number].error != NOT_READ)
            continue;
        read->descriptor = open_again_if_interrupted(read->path, OPEN_FLAGS);
        if (read->descriptor < 0)
            statuses[number] = failure(errno);
        else
            posix_fadvise(read->descriptor, read->range.offset, read->range.length,
                          POSIX_FADV_WILLNEED);
    }
    for (size_t number = 0; number < count; number++) {
        if (statuses[number].error == NOT_READ) {
            statuses[number] = read_range(&reads[number], whole);
            close(reads[number].descriptor);
        }
    }
}

static int is_cold(const Read *read) {
    int descriptor = open(read->path, OPEN_FLAGS);
    if (descriptor < 0)
        return 0;
    int cold = is_on_disk_only(descriptor, read->range.offset + read->range.length - 1);
    close(descriptor);
    return cold;
}

static void read_past_cache(aio_context_t *queue, Read *reads, size_t count, Status *statuses) {
    struct iocb requests[QUEUE_LENGTH];
    int64_t results[QUEUE_LENGTH];
    for (size_t number = 0; number < count; number++) {
        Read *read = &reads[number];
        read->descriptor = open(read->path, OPEN_FLAGS | O_DIRECT);
        requests[number] = direct_read(read->descriptor, read->target,
                                       in_whole_blocks(read->range.length), read->range.offset);
    }
    read_directly(queue, requests, count, results);
    for (size_t number = 0; number < count; number++) {
        if (results[number] >= reads[number].range.length)
            statuses[number] = status_after_read(reads[number].descriptor);
        if (reads[number].descriptor >= 0)
            close(reads[number].descriptor);
    }
}

/* The first file of a run speaks for the others: a cached file is read faster from the cache. */
static void read_each(aio_context_t *queue, Read *reads, size_t count, int whole, Status *statuses) {
    for (size_t number = 0; number < count; number++)
        statuses[number] = failure(NOT_READ);
    for (size_t first = 0; queue && first < count; first += QUEUE_LENGTH) {
        size_t run = count - first < QUEUE_LENGTH ? count - first : QUEUE_LENGTH;
        if (is_cold(&reads[first]))
            read_past_cache(queue, &reads[first], run, &statuses[first]);
    }
    read_through_cache(reads, count, whole, statuses);
}

/* Whether they fit the buffer. */
static int lay_out(Read *reads, size_t count, const char *path, const Range *ranges,
                   const Py_buffer *buffer) {
    int64_t used = 0;
    for (size_t number = 0; number < count; number++, path += strlen(path) + 1) {
        int64_t length = ranges[number].length;
        if (length < 0 || length > buffer->len || in_whole_blocks(length) > buffer->len - used)
            return 0;
        reads[number] = (Read){path, ranges[number], (char *)buffer->buf + used, -1};
        used += in_whole_blocks(length);
    }
    return 1;
}

static PyObject *read_ranges(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *paths, *ranges;
    Py_ssize_t paths_length, ranges_length;
    Py_buffer buffer;
    int whole;
    if (!PyArg_ParseTuple(arguments, "y#y#w*p", &paths, &paths_length, &ranges, &ranges_length,
                          &buffer, &whole))
        return NULL;
    size_t count = count_names(paths, paths_length);
    Status *statuses = calloc(count + 1, sizeof(Status));
    Read *reads = calloc(count + 1, sizeof(Read));
    PyObject *result = NULL;
    if (!statuses || !reads) {
        PyErr_NoMemory();
    } else if ((size_t)ranges_length != count * sizeof(Range) ||
               !lay_out(reads, count, paths, (const Range *)ranges, &buffer)) {
        PyErr_SetString(PyExc_ValueError, "The ranges do not fit the paths and the buffer.");
    } else {
        aio_context_t queue = take_queue();
        int may_use_queue = is_queue_worth_it(count);
        Py_BEGIN_ALLOW_THREADS
        read_each(may_use_queue ? &queue : NULL, reads, count, whole, statuses);
        Py_END_ALLOW_THREADS
        give_back_queue(queue);
        result = PyBytes_FromStringAndSize((char *)statuses, count * sizeof(Status));
    }
    free(statuses);
    free(reads);
    PyBuffer_Release(&buffer);
    return result;
}

static PyMethodDef functions[] = {
    {"list_folders", list_folders, METH_VARARGS, NULL},
    {"stat_in_folders", stat_in_folders, METH_VARARGS, NULL},
    {"read_ranges", read_ranges, METH_VARARGS, NULL},
    {"end_queues", end_queues, METH_NOARGS, NULL},
    {NULL, NULL, 0, NULL},
};

static struct PyModuleDef module = {PyModuleDef_HEAD_INIT, .m_name = "_batches", .m_methods = functions};

PyMODINIT_FUNC PyInit__batches(void) { return PyModuleDef_Init(&module); }
