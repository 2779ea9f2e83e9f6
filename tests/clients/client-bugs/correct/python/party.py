"""A member of kazoo's Party joins again after an expiry. It is listed once, until it leaves."""

from queue import SimpleQueue
from threading import Lock

from kazoo.client import KazooState

from _clients import connected

sizes: SimpleQueue[int] = SimpleQueue()
changing = Lock()

with connected() as member, connected() as observer:
    party = member.Party("/party", "member")

    def join_again() -> None:
        with changing:
            if party.participating:
                party.join()

    def on_state(state: str) -> None:
        if state == KazooState.CONNECTED:
            member.handler.spawn(join_again)

    def listed() -> list[str]:
        return list(observer.Party("/party"))

    member.add_listener(on_state)
    with changing:
        party.join()

    observer.ChildrenWatch("/party", lambda children: sizes.put(len(children)))
    names: list[str] = []
    while not names:
        assert sizes.get() <= 1, "the member has joined twice"
        names = observer.retry(listed)
    assert names == ["member"], names

    with changing:
        party.leave()
    names = observer.retry(listed)
    assert names == [], names
