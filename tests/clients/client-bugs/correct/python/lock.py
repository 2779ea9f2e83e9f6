"""Two workers add their names to a list under kazoo's Lock. Neither update is lost."""

from kazoo.client import KazooClient

from _clients import connected, side_by_side

WORKERS = ["a", "b"]


def try_to_add(client: KazooClient, name: str) -> bool:
    lock = client.Lock("/lock", name)
    with lock:
        names = client.get("/names")[0].decode().split()
        if name in names:
            return True
        # The write has no version, so only the lock protects it. A lost lock fails the check.
        update = client.transaction()
        update.check(f"/lock/{lock.node}", -1)
        update.set_data("/names", " ".join([*names, name]).encode())
        return not any(isinstance(result, Exception) for result in update.commit())


def work(name: str) -> None:
    with connected() as client:
        while not client.retry(try_to_add, client, name):
            pass


with connected() as owner:
    owner.retry(owner.ensure_path, "/names")
    side_by_side(work, WORKERS)
    names = owner.retry(owner.get, "/names")[0].decode().split()
    assert sorted(names) == WORKERS, names
