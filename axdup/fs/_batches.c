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

#define CUT_SHORT -1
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

static Status read_range(int descriptor, Range range, char *target, int whole) {
    int64_t done = 0;
    while (done < range.length) {
        ssize_t count = pread(descriptor, target + done, range.length - done, range.offset + done);
        if (count == 0)
            return failure(CUT_SHORT);
        if (count > 0)
            done += count;
        else if (errno != EINTR)
            return failure(errno);
    }
    if (whole)
        posix_fadvise(descriptor, 0, 0, POSIX_FADV_DONTNEED);
    struct stat found;
    return fstat(descriptor, &found) ? failure(errno) : status_of(&found);
}

static void read_each(const char *path, const Range *ranges, size_t count, char *target, int whole,
                      int *descriptors, Status *statuses) {
    for (size_t number = 0; number < count; number++, path += strlen(path) + 1) {
        descriptors[number] = open_again_if_interrupted(path, OPEN_FLAGS);
        if (descriptors[number] < 0)
            statuses[number] = failure(errno);
        else
            posix_fadvise(descriptors[number], ranges[number].offset, ranges[number].length,
                          POSIX_FADV_WILLNEED);
    }
    for (size_t number = 0; number < count; target += ranges[number++].length) {
        if (descriptors[number] >= 0) {
            statuses[number] = read_range(descriptors[number], ranges[number], target, whole);
            close(descriptors[number]);
        }
    }
}

static int fit(const Range *ranges, size_t count, int64_t room) {
    for (size_t number = 0; number < count; room -= ranges[number++].length)
        if (ranges[number].length < 0 || ranges[number].length > room)
            return 0;
    return 1;
}

static PyObject *read_ranges(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *paths, *packed_ranges;
    Py_ssize_t paths_length, ranges_length;
    Py_buffer buffer;
    int whole;
    if (!PyArg_ParseTuple(arguments, "y#y#w*p", &paths, &paths_length, &packed_ranges,
                          &ranges_length, &buffer, &whole))
        return NULL;
    const Range *ranges = (const Range *)packed_ranges;
    size_t count = count_names(paths, paths_length);
    Status *statuses = calloc(count + 1, sizeof(Status));
    int *descriptors = calloc(count + 1, sizeof(int));
    PyObject *result = NULL;
    if (!statuses || !descriptors) {
        PyErr_NoMemory();
    } else if ((size_t)ranges_length != count * sizeof(Range) || !fit(ranges, count, buffer.len)) {
        PyErr_SetString(PyExc_ValueError, "The ranges do not fit the paths and the buffer.");
    } else {
        Py_BEGIN_ALLOW_THREADS
        read_each(paths, ranges, count, buffer.buf, whole, descriptors, statuses);
        Py_END_ALLOW_THREADS
        result = PyBytes_FromStringAndSize((char *)statuses, count * sizeof(Status));
    }
    free(statuses);
    free(descriptors);
    PyBuffer_Release(&buffer);
    return result;
}

static PyMethodDef functions[] = {
    {"list_folder", list_folder, METH_VARARGS, NULL},
    {"stat_files", stat_files, METH_VARARGS, NULL},
    {"read_ranges", read_ranges, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};

static struct PyModuleDef module = {PyModuleDef_HEAD_INIT, .m_name = "_batches", .m_methods = functions};

PyMODINIT_FUNC PyInit__batches(void) { return PyModuleDef_Init(&module); }
