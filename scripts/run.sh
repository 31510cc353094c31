#!/bin/sh
# Start an ExAx server, run the pipeline with the given arguments, print the report, and stop.
set -eu
ax=.venv/bin/ax

# A server that is already up, from `ax server`, is used and left running.
if ! "$ax" status >/dev/null 2>&1; then
    AXDUP_SOCKETS=$(mktemp -d /tmp/axdup.XXXXXX)  # short, wherever the checkout lies
    export AXDUP_SOCKETS
    : >server.log
    TMPDIR=$AXDUP_SOCKETS "$ax" server >server.log 2>&1 &
    server=$!
    trap 'kill "$server" 2>/dev/null; wait "$server" 2>/dev/null || :; rm -r "$AXDUP_SOCKETS"' EXIT
    trap 'exit 130' INT TERM
    until grep -q "Serving on" server.log; do
        if ! kill -0 "$server" 2>/dev/null; then
            cat server.log >&2
            rm -r "$AXDUP_SOCKETS"
            trap - EXIT
            exit 2
        fi
        sleep 0.1
    done
fi

status=0
"$ax" run "$@" || status=$?
case $status in
    0 | 3) echo; cat results/duplicates.txt ;;
esac
exit "$status"
