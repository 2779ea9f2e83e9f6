"""kazoo's DataWatch follows a node. It never goes back, and it sees the last value."""

from queue import SimpleQueue

from _clients import connected

LAST = 3
updates: SimpleQueue[int] = SimpleQueue()

with connected() as writer, connected() as reader:
    writer.retry(writer.ensure_path, "/config")
    reader.DataWatch("/config", lambda data, _stat: updates.put(int(data or 0)))
    for value in range(1, LAST + 1):
        writer.retry(writer.set, "/config", str(value).encode())

    seen = [updates.get()]
    while seen[-1] != LAST:
        seen.append(updates.get())
    assert seen[0] == 0 and seen == sorted(seen), seen
