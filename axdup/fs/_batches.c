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

static PyObject *raise_error(int error) {
    errno = error;
    return PyErr_SetFromErrno(PyExc_OSError);
}

/* Takes over `statuses`. */
static PyObject *as_bytes(Status *statuses, size_t count) {
    PyObject *bytes = PyBytes_FromStringAndSize((char *)statuses, count * sizeof(Status));
    free(statuses);
    return bytes;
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

static PyObject *list_folder(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *path;
    if (!PyArg_ParseTuple(arguments, "y", &path))
        return NULL;
    struct stat itself;
    Names names[KINDS] = {{0}};
    int error;
    Py_BEGIN_ALLOW_THREADS
    error = read_folder(path, &itself, names);
    Py_END_ALLOW_THREADS

#define PACKED(kind) names[kind].bytes ? names[kind].bytes : "", (Py_ssize_t)names[kind].length
    PyObject *result = error ? raise_error(error)
                             : Py_BuildValue("LLy#y#y#N", (long long)itself.st_dev,
                                             (long long)itself.st_ino, PACKED(FILES), PACKED(FOLDERS),
                                             PACKED(SYMLINKS), PyBool_FromLong(names[OTHERS].length > 0));
    for (int kind = 0; kind < KINDS; kind++)
        free(names[kind].bytes);
    return result;
}

static int stat_each(const char *path, const char *name, Status *statuses, size_t count) {
    int folder = open_again_if_interrupted(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return errno;
    for (size_t number = 0; number < count; number++, name += strlen(name) + 1) {
        struct stat found;
        int failed = fstatat(folder, name, &found, AT_SYMLINK_NOFOLLOW);
        statuses[number] = failed ? failure(errno) : status_of(&found);
    }
    close(folder);
    return 0;
}

static PyObject *stat_files(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *path, *names;
    Py_ssize_t length;
    if (!PyArg_ParseTuple(arguments, "yy#", &path, &names, &length))
        return NULL;
    size_t count = count_names(names, length);
    Status *statuses = calloc(count + 1, sizeof(Status));
    if (!statuses)
        return PyErr_NoMemory();
    int error;
    Py_BEGIN_ALLOW_THREADS
    error = stat_each(path, names, statuses, count);
    Py_END_ALLOW_THREADS
    if (error) {
        free(statuses);
        return raise_error(error);
    }
    return as_bytes(statuses, count);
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
    for (size_t first = 0; first < count; first += QUEUE_LENGTH) {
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
        Py_BEGIN_ALLOW_THREADS
        read_each(&queue, reads, count, whole, statuses);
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
    {"list_folder", list_folder, METH_VARARGS, NULL},
    {"stat_files", stat_files, METH_VARARGS, NULL},
    {"read_ranges", read_ranges, METH_VARARGS, NULL},
    {"end_queues", end_queues, METH_NOARGS, NULL},
    {NULL, NULL, 0, NULL},
};

static struct PyModuleDef module = {PyModuleDef_HEAD_INIT, .m_name = "_batches", .m_methods = functions};

PyMODINIT_FUNC PyInit__batches(void) { return PyModuleDef_Init(&module); }
