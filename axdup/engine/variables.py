"""What the command tells its private server through the environment."""

RUN_DIR = "AXDUP_RUN_DIR"  # holds the sockets, the request, the progress and the log
