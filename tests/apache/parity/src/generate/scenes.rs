//! Runs of requests that chance alone would hardly ever line up.

use super::requests::Requests;

const QUOTA_TARGETS: &[&str] = &["/a", "/a", "/b", "/a/b", "/ab"];

impl Requests {
    /// Requests that set, change, lift or read a quota.
    pub fn quota(&mut self) -> Vec<String> {
        let target = self.pick(QUOTA_TARGETS);
        let folder = format!("/zookeeper/quota{target}");
        let (limits, stats) =
            (format!("{folder}/zookeeper_limits"), format!("{folder}/zookeeper_stats"));
        let (limit_texts, usage_texts) = self.scope.quota_texts();
        let create2 = if self.scope.has("create2") { "create2" } else { "create" };
        let mut requests = match self.rng.u8(..10) {
            0..3 => vec![
                format!("create /zookeeper/quota{}", &target[..2]),
                format!("create {folder}"),
                format!("create {limits} data={}", self.pick(limit_texts)),
                format!("{create2} {stats} data={}", self.pick(usage_texts)),
            ],
            3 | 4 => vec![format!("setData {limits} data={}", self.pick(limit_texts))],
            5 => vec![format!("setData {stats} data={}", self.pick(usage_texts))],
            6 => vec![format!("delete {}", self.pick(&[&limits, &stats, &folder]))],
            _ => Vec::new(),
        };
        self.zxid += requests.len() as i64;
        requests.push(format!("getData {stats} watch={}", self.rng.u8(..2)));
        requests
    }

    /// Requests that give one node many children and take some away, since history decides order.
    pub fn crowd(&mut self) -> Vec<String> {
        let parent = self.likely_path();
        let (style, flags) = (self.rng.u8(..4), self.pick(&[0, 0, 1]));
        let names: Vec<_> = (0..self.pick(&[7, 13, 30, 30, 110]))
            .map(|index| match style {
                0 => index.to_string(),
                1 => format!("lock-{index:010}"),
                2 => format!("_c_{:x}-é", self.rng.u64(..)),
                // Pairs with one hash. Larger groups now and then fill a bucket that Java makes a tree.
                _ => format!("{}{}", index / 2, ["Aa", "BB"][index % 2]),
            })
            .collect();
        let create = |name: &String| format!(" | create {parent}/{name} flags={flags}");
        let share = self.pick(&[10, 50, 100]);
        let gone: Vec<_> = names.iter().filter(|_| self.chance(share)).collect();
        let deletes: String =
            gone.iter().map(|name| format!(" | delete {parent}/{name}")).collect();
        let creates: String = names.iter().map(create).collect();
        let returns: String = gone.into_iter().rev().take(5).map(create).collect();
        let list = format!("& getChildren {parent} & getEphemerals /");
        self.zxid += 5;
        vec![
            format!("create {parent}"),
            format!("multi{creates} | check /missing {list}"),
            format!("multi{creates} {list}"),
            format!("multi{deletes}{} {list}", self.pick(&["", "", " | check /missing"])),
            format!("multi{returns} {list}"),
        ]
    }
}
