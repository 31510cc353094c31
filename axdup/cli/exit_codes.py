"""What a command's exit code says, when it is not 0."""

import signal

ANSWER_IS_NO = 1
NOTHING_DONE = 2
INCOMPLETE = 3  # the work was done, but for some files
BROKEN_PIPE = 128 + signal.SIGPIPE
