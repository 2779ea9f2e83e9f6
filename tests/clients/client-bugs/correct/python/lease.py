"""A leader works without asking ZooKeeper, for a quarter of its session timeout at most.

No session expires sooner than its timeout after a request, so two leaders never work at once.
"""

from threading import Lock
from time import monotonic, sleep

from _clients import connected, side_by_side

TIMEOUT_SECONDS = 20
LEASE_SECONDS = TIMEOUT_SECONDS / 4
WORK_SECONDS = 0.5
working = Lock()


def lead_once(name: str) -> None:
    with connected(timeout=TIMEOUT_SECONDS) as client:
        while True:
            leadership = client.Lock("/leader", name)
            with leadership:
                lease_end = monotonic() + LEASE_SECONDS
                leads = client.retry(client.exists, f"/leader/{leadership.node}")
                if leads and monotonic() + WORK_SECONDS < lease_end:
                    assert working.acquire(blocking=False), "two leaders"
                    sleep(WORK_SECONDS)
                    working.release()
                    return


side_by_side(lead_once, ["a", "b"])
