"""A test that is explored keeps what pytest and its common plugins promise."""

import signal
import sys
from subprocess import PIPE, Popen
from xml.etree import ElementTree


def events(pytester):
    return (pytester.path / "events").read_text().split()


def runs_of(pytester, *one_run):
    """Checks that the events are several whole runs, and nothing else."""
    seen = events(pytester)
    assert len(seen) > 3 * len(one_run)
    assert seen == list(one_run) * (len(seen) // len(one_run))


def test_each_run_has_new_fixtures_and_a_new_instance(pytester, write_suite):
    write_suite("""
        @pytest.fixture
        def resource():
            note("fixture")
            yield
            note("finalizer")

        @quickly
        class TestClass:
            def setup_method(self):
                note("setup")

            def teardown_method(self):
                note("teardown")

            def test_method(self, client, resource, record_property):
                assert not vars(self)
                self.has_run = True
                record_property("runs", "once")
                note("call")
                read(client)
    """)
    pytester.runpytest_subprocess("--junitxml=report.xml").assert_outcomes(passed=1)
    runs_of(pytester, "setup", "fixture", "call", "finalizer", "teardown")
    (case,) = ElementTree.parse(pytester.path / "report.xml").iter("testcase")
    assert len(list(case.iter("property"))) == 1


def test_a_unittest_case(pytester, write_suite):
    write_suite("""
        @quickly
        class Case(unittest.TestCase):
            def setUp(self):
                self.assertFalse(hasattr(self, "client"))
                server = zoolet.Server()
                self.addCleanup(server.close)
                self.client = connect(server)
                note("setUp")

            def tearDown(self):
                self.client.stop()
                self.client.close()
                note("tearDown")

            def test_correct(self):
                read(self.client)

            def test_wrong(self):
                queue_a_job(self.client, "plain-")

            def test_wrong_in_a_subtest(self):
                with self.subTest():
                    queue_a_job(self.client, "subtest-")

            def test_skips(self):
                self.skipTest("not today")
    """)
    result = pytester.runpytest_subprocess()
    result.assert_outcomes(passed=1, failed=2, skipped=1)
    result.stdout.fnmatch_lines(["1. wrong result: *plain- twice*", "1. wrong *subtest- twice*"])
    runs_of(pytester, "setUp", "tearDown")


def test_a_shared_fixture_is_set_up_once_and_its_server_outlasts_the_runs(pytester, write_suite):
    write_suite("""
        @pytest.fixture(scope="module")
        def shared():
            note("up")
            with zoolet.Server() as server:
                yield server
            note("down")

        @quickly
        def test_explored(shared, client, request):
            shared.stats()
            request.getfixturevalue("zookeeper_session").stats()
            read(client)

        def test_next(shared, zookeeper_session):
            assert shared.sessions() == zookeeper_session.sessions() == []
    """)
    pytester.runpytest_subprocess().assert_outcomes(passed=2)
    assert events(pytester) == ["up", "down"]


def test_what_happens_with_no_fault_is_reported_as_ever(pytester, write_suite):
    write_suite("""
        pytestmark = quickly

        @pytest.fixture
        def broken():
            raise OSError("no disk")

        @pytest.mark.skipif(True, reason="by its mark")
        def test_marked(client):
            note("marked")

        @pytest.mark.xfail(run=False)
        def test_not_run(client):
            note("not_run")

        def test_skips(client):
            pytest.skip("by itself")

        def test_xfails(client):
            pytest.xfail("by itself")

        @pytest.mark.xfail(raises=KeyError)
        def test_expected(client):
            raise KeyError

        def test_errs(broken):
            pass

        def test_fails(client):
            note("fails")
            print("some output")
            assert 1 + 1 == 3
    """)
    result = pytester.runpytest_subprocess("-rs")
    result.assert_outcomes(skipped=2, xfailed=3, errors=1, failed=1)
    result.stdout.fnmatch_lines(
        ["E * OSError: no disk", "E * assert (1 + 1) == 3", "some output", "*suite.py:*by itself"]
    )
    assert events(pytester) == ["fails"]


def test_xfail_expects_a_finding_and_a_skip_under_a_fault_hides_none(pytester, write_suite):
    write_suite("""
        from kazoo.exceptions import ConnectionLoss

        pytestmark = quickly
        known_bug = pytest.mark.xfail(strict=True, raises=AssertionError)

        @known_bug
        def test_still_there(client):
            queue_a_job(client)

        @known_bug
        def test_fixed(client):
            read(client)

        def test_skips_under_some_faults(client):
            try:
                client.create("/first", ephemeral=True)
                client.delete("/first")
            except ConnectionLoss:
                pytest.skip("no server")
            queue_a_job(client)
    """)
    result = pytester.runpytest_subprocess()
    result.assert_outcomes(xfailed=1, failed=2)
    result.stdout.fnmatch_lines(["*XPASS(strict)*", "1. wrong result: *job- twice*"])


def test_a_timeout_applies_to_each_run(pytester, write_suite):
    write_suite("""
        import time
        from kazoo.exceptions import ConnectionLoss

        pytestmark = quickly(hang_after="10m")

        @pytest.mark.timeout(2)
        def test_runs_that_add_up_to_more(client):
            read(client)
            time.sleep(0.4)

        @pytest.mark.timeout(1, method="thread", func_only=True)
        def test_hangs(client):
            try:
                client.exists("/")
            except ConnectionLoss:
                threading.Event().wait()
    """)
    result = pytester.runpytest_subprocess("-ptimeout")
    result.assert_outcomes(passed=1, failed=1)
    result.stdout.fnmatch_lines(["1. hang*", "*Timeout (>1.0s)*"])


def test_async_tests_on_the_workers_of_xdist(pytester, write_suite):
    write_suite("""
        import asyncio

        @quickly
        @pytest.mark.asyncio
        class TestAsync:
            @pytest.mark.parametrize("work", [queue_a_job, read])
            async def test_work(self, client, work):
                await asyncio.to_thread(work, client)
    """)
    result = pytester.runpytest_subprocess("-pasyncio", "-pxdist", "-n2")
    result.assert_outcomes(passed=1, failed=1)
    result.stdout.fnmatch_lines(["1. wrong result: *job- twice*"])


def test_pdb_opens_once_and_setup_only_explores_nothing(pytester, write_suite):
    write_suite("""
        @quickly
        def test_wrong(client):
            queue_a_job(client)
    """)
    assert pytester.runpytest_subprocess("--setup-only").ret == 0
    result = pytester.run(sys.executable, "-m", "pytest", "--pdb", stdin=b"continue\n")
    result.stdout.fnmatch_lines(["1. wrong result: *", "*entering PDB*", "*1 failed*"])
    assert result.stdout.str().count("entering PDB") == 1


def test_ctrl_c_ends_the_run_and_shows_the_search_so_far(pytester, write_suite):
    write_suite("""
        import signal
        from itertools import count

        # A shell makes its background jobs ignore the signal.
        signal.signal(signal.SIGINT, signal.default_int_handler)
        runs = count(1)

        @pytest.fixture
        def resource(zookeeper):
            yield
            zookeeper.stats()
            note("finalizer")

        @quickly(hang_after="10m")
        def test_explored(client, resource):
            read(client)
            if next(runs) == 5:
                print("waiting", flush=True)
                threading.Event().wait()

        def test_next():
            note("next")
    """)
    with Popen([sys.executable, "-m", "pytest", "-qs"], stdout=PIPE, text=True) as run:
        assert run.stdout.readline() == "waiting\n"
        run.send_signal(signal.SIGINT)
        output = run.stdout.read()
    assert run.returncode == 2
    assert "test_explored was interrupted" in output and " plans" in output, output
    assert events(pytester) == ["finalizer"] * 5
