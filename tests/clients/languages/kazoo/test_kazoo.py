"""kazoo against the server in ZOOKEEPER_CONNECT."""

import os
import subprocess
import unittest
from queue import Queue

from kazoo import exceptions
from kazoo.client import KazooClient, KazooState
from kazoo.security import CREATOR_ALL_ACL, OPEN_ACL_UNSAFE

PATIENCE = 60


def interrupt(*arguments):
    subprocess.run(["../interrupt.py", *arguments], check=True)


class Kazoo(unittest.TestCase):
    def setUp(self):
        chroot = self.connect("").create("/kazoo-", sequence=True)
        self.client = self.connect(chroot)
        self.other = self.connect(chroot)
        self.events = Queue()
        self.states = Queue()
        self.client.add_listener(self.states.put)

    def connect(self, chroot):
        client = KazooClient(os.environ["ZOOKEEPER_CONNECT"] + chroot, timeout=30)
        client.start(PATIENCE)
        self.addCleanup(client.close)
        self.addCleanup(client.stop)
        return client

    def expect_event(self, kind, path):
        event = self.events.get(timeout=PATIENCE)
        self.assertEqual((event.type, event.path), (kind, path))

    def expect_state(self, state):
        self.assertEqual(self.states.get(timeout=PATIENCE), state)

    def test_sessions(self):
        self.other.create("/owned", ephemeral=True)
        stat = self.client.exists("/owned", watch=self.events.put)
        self.assertEqual(stat.ephemeralOwner, self.other.client_id[0])
        self.other.stop()
        self.expect_event("DELETED", "/owned")

    def test_crud(self):
        client = self.client
        path, stat = client.create("/node", None, include_data=True)
        self.assertEqual((path, client.get("/node")), ("/node", (None, stat)))
        self.assertRaises(exceptions.NodeExistsError, client.create, "/node")
        stat = client.set("/node", b"one", version=0)
        self.assertEqual((stat.version, stat.dataLength), (1, 3))
        self.assertRaises(exceptions.BadVersionError, client.set, "/node", b"two", version=0)
        self.assertEqual(client.sync("/node").rsplit("/")[-1], "node")
        self.assertEqual(client.get("/node"), (b"one", stat))
        self.assertEqual(client.create("/node/é-", sequence=True), "/node/é-0000000000")
        names, stat = client.get_children("/node", include_data=True)
        self.assertEqual((names, stat.numChildren), (["é-0000000000"], 1))
        self.assertRaises(exceptions.NotEmptyError, client.delete, "/node")
        client.delete("/node", recursive=True)
        self.assertRaises(exceptions.NoNodeError, client.get, "/node")

    def test_acls(self):
        self.client.add_auth("digest", "user:secret")
        self.client.create("/private", b"mine", acl=CREATOR_ALL_ACL)
        self.assertRaises(exceptions.NoAuthError, self.other.get, "/private")
        self.client.set_acls("/private", OPEN_ACL_UNSAFE)
        self.assertEqual(self.other.get_acls("/private")[0], OPEN_ACL_UNSAFE)

    def test_watches(self):
        self.client.exists("/node", watch=self.events.put)
        self.other.create("/node")
        self.expect_event("CREATED", "/node")
        self.client.get("/node", watch=self.events.put)
        self.client.get_children("/node", watch=self.events.put)
        self.other.set("/node", b"new")
        self.other.create("/node/child")
        self.expect_event("CHANGED", "/node")
        self.expect_event("CHILD", "/node")

    def test_multi(self):
        transaction = self.client.transaction()
        transaction.create("/node", b"one")
        transaction.set_data("/node", b"two", version=0)
        transaction.check("/node", 1)
        self.assertEqual(transaction.commit(), ["/node", self.client.exists("/node"), True])

        transaction = self.client.transaction()
        transaction.delete("/node")
        transaction.check("/absent", 0)
        transaction.delete("/node")
        self.assertEqual(
            [type(result) for result in transaction.commit()],
            [exceptions.RolledBackError, exceptions.NoNodeError, exceptions.RuntimeInconsistency],
        )
        self.assertEqual(self.client.get("/node")[0], b"two")

    def test_reconnect(self):
        """kazoo drops its one-shot watches with the connection. DataWatch sets them again."""
        session, _ = self.client.client_id
        self.client.create("/kept", b"before", ephemeral=True)
        values = Queue()
        self.client.DataWatch("/kept", lambda data, _stat: values.put(data))
        self.assertEqual(values.get(timeout=PATIENCE), b"before")

        interrupt("disconnect", f"{session:x}")
        self.expect_state(KazooState.SUSPENDED)
        self.expect_state(KazooState.CONNECTED)
        self.assertEqual(self.client.client_id[0], session)
        self.assertEqual(self.client.exists("/kept").ephemeralOwner, session)
        self.other.set("/kept", b"after")
        self.assertEqual(values.get(timeout=PATIENCE), b"after")

    def test_expiry(self):
        session, password = self.client.client_id
        self.client.create("/lost", ephemeral=True)
        interrupt("expire", f"{session:x}", password.hex())
        while self.states.get(timeout=PATIENCE) != KazooState.LOST:
            pass
        self.expect_state(KazooState.CONNECTED)
        self.assertNotEqual(self.client.client_id[0], session)
        self.assertIsNone(self.client.exists("/lost"))

    def test_four_letter_words(self):
        self.assertEqual(self.client.server_version()[:2], (3, 9))
        self.assertEqual(self.client.command(b"ruok"), "imok")
