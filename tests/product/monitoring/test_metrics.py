"""Prometheus's own parser reads /metrics. Run this under `zoolet run`, on a fresh server."""

import os
import unittest
from urllib.request import ProxyHandler, build_opener

from prometheus_client.parser import text_string_to_metric_families

ADDRESS = os.environ["ZOOKEEPER_CONNECT"]


def scrape():
    with build_opener(ProxyHandler({})).open(
        f"http://{ADDRESS}/metrics", timeout=60
    ) as response:
        assert response.headers["Content-Type"].startswith("text/plain; version=0.0.4")
        return list(text_string_to_metric_families(response.read().decode()))


class Metrics(unittest.TestCase):
    def test_every_family_is_typed_and_described_once(self):
        families = scrape()
        self.assertGreater(len(families), 30)
        self.assertEqual(len({family.name for family in families}), len(families))
        for family in families:
            self.assertIn(family.type, {"gauge", "counter", "summary"}, family.name)
            self.assertTrue(family.documentation and family.samples, family.name)

    def test_apaches_names_have_apaches_types_and_real_values(self):
        families = {family.name: family for family in scrape()}
        for name, kind, values in [
            ("znode_count", "gauge", [7]),
            (
                "approximate_data_size",
                "gauge",
                [44 + len("/app") + len("/app/mode") + len("test")],
            ),
            ("connection_rejected", "counter", [0]),
            ("readlatency", "summary", [0, 0]),
            ("startup_txns_loaded", "summary", [0, 1, 0]),
            ("node_changed_watch_count", "summary", [0]),
        ]:
            family = families[name]
            found = (family.type, [sample.value for sample in family.samples])
            self.assertEqual(found, (kind, values), name)
