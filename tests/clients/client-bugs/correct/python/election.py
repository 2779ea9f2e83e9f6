"""Two candidates each lead once in kazoo's Election. A leader is always the first contender."""

from _clients import connected, side_by_side

CANDIDATES = ["a", "b"]
leaders: list[str] = []


def stand(name: str) -> None:
    with connected() as client:
        election = client.Election("/election", name)

        def lead() -> None:
            contenders = client.retry(election.contenders)
            # Its entry is still there, so its session had not expired when it read the list.
            if client.retry(client.exists, f"/election/{election.lock.node}"):
                assert contenders[0] == name, f"{name} leads, but the order is {contenders}"
                leaders.append(name)

        while name not in leaders:
            election.run(lead)


side_by_side(stand, CANDIDATES)
assert sorted(leaders) == CANDIDATES, leaders
