//! The images' variables for `--help`, from the tables that they are read by.

use super::{bitnami, confluent, official};

/// Those that do more than set one key.
const OTHERS: &str = "\
Other variables:
  ZOO_SERVERS, ZOOKEEPER_SERVERS    The members. With ZOOLET_ENSEMBLE, this process simulates them all
  ZOO_MY_ID, ZOO_SERVER_ID          This member's id, unless dataDir has a myid [default: 1]
  ZOOKEEPER_SERVER_ID               This member's id, which replaces myid
  ZOOKEEPER_GROUPS, _WEIGHTS        group.N and weight.N
  ZOO_CFG_EXTRA                     Any keys, as KEY=VALUE words
  ZOO_CFG_<key>                     Any one key, with _ in place of .
  ZOO_ENABLE_AUTH                   Lets ZOO_SERVER_USERS log in with ZOO_SERVER_PASSWORDS
  ALLOW_ANONYMOUS_LOGIN             Allows srvr and mntr, as ZOO_ENABLE_AUTH does
  ZOO_ENABLE_PROMETHEUS_METRICS     Opens the metrics port
  ZOO_TLS_CLIENT_ENABLE             Opens the TLS port, 3181 by default, and turns ZOO_TLS_CLIENT_* on";

pub fn variables() -> String {
    let bitnami = [
        bitnami::VARIABLES,
        bitnami::SWITCHES,
        bitnami::TLS_VARIABLES,
        bitnami::QUORUM_TLS_VARIABLES,
    ]
    .concat();
    let images = [
        ("The official image", official::VARIABLES),
        ("Confluent", confluent::VARIABLES),
        ("Bitnami", &bitnami),
    ];
    let sections = images.map(|(image, table)| {
        let rows: Vec<_> = table.iter().map(|(name, key)| format!("  {name:33} {key}")).collect();
        format!("{image}'s variables, and their keys:\n{}\n\n", rows.join("\n"))
    });
    sections.concat() + OTHERS
}
