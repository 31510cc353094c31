"""NFS, SMB and gvfs cannot be mounted here. These make the command meet the errors that
flock(2), rename(2), chmod(2) and fsync(2) give for them, on a local folder."""

_PRELUDE = """
import errno, fcntl, os, stat

def fail(number):
    raise OSError(number, os.strerror(number))

def descriptors_of(status):
    for name in os.listdir("/proc/self/fd"):
        try:
            if os.path.samestat(os.fstat(int(name)), status):
                yield int(name)
        except OSError:
            pass

real_flock, real_replace, real_close = fcntl.flock, os.replace, os.close
"""

NFS = """
def flock(descriptor, mode):
    read_only = fcntl.fcntl(descriptor, fcntl.F_GETFL) & os.O_ACCMODE == os.O_RDONLY
    if mode & fcntl.LOCK_EX and read_only:
        fail(errno.EBADF)
    real_flock(descriptor, mode)
fcntl.flock = flock
"""

NFS_WITHOUT_LOCKS = """
def flock(descriptor, mode):
    if os.readlink(f"/proc/self/fd/{descriptor}").endswith(".jpg"):
        fail(errno.ENOLCK)
    real_flock(descriptor, mode)
fcntl.flock = flock
"""

SMB = """
locked = set()

def flock(descriptor, mode):
    try:
        real_flock(descriptor, mode)
    except BlockingIOError:
        fail(errno.EACCES)
    locked.add(descriptor)

def close(descriptor):
    locked.discard(descriptor)
    real_close(descriptor)

def unless_locked(read):
    def reading(descriptor, *rest):
        if (locked - {descriptor}) & set(descriptors_of(os.fstat(descriptor))):
            fail(errno.EACCES)
        return read(descriptor, *rest)
    return reading

def replace(source, target):
    if os.path.lexists(target) and any(descriptors_of(os.lstat(target))):
        os.unlink(target)
        os._exit(9)  # the connection drops before the second try
    real_replace(source, target)

fcntl.flock, os.close, os.replace = flock, close, replace
os.pread, os.preadv = unless_locked(os.pread), unless_locked(os.preadv)
"""

GVFS = """
real_fsync = os.fsync
os.fchmod = lambda *_: fail(errno.EOPNOTSUPP)
os.fsync = lambda d: fail(errno.EINVAL) if stat.S_ISDIR(os.fstat(d).st_mode) else real_fsync(d)
"""

KILLED_BEFORE_UNLINK = """
real_unlink = os.unlink
os.unlink = lambda path: os._exit(9) if str(path).endswith(".aside") else real_unlink(path)
"""

# These only replace calls, which axdup looks up each time. So they take effect in a fork too.
_LATE = NFS, NFS_WITHOUT_LOCKS, SMB, GVFS, KILLED_BEFORE_UNLINK


def stand_in(axdup, code):
    """The commands that follow run with it."""
    folder = axdup.state.with_name("stand-in")
    folder.mkdir(exist_ok=True)
    (folder / "sitecustomize.py").write_text(_PRELUDE + code)
    axdup.environment |= {"PYTHONPATH": str(folder), "PYTHONDONTWRITEBYTECODE": "1"}
    axdup.late_site = str(folder) if code in _LATE else None
