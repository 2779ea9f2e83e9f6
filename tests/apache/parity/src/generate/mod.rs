//! Scripts from a seed.
//!
//! Every script has one outcome on Apache, whatever its threads do. So a line holds at most one
//! write (Apache checks a second against a tree that may or may not show the first), auth is never
//! pipelined (it can overtake), and a client collects its events before it loses its connection.

mod guess;
mod older;
mod reads;
mod requests;
mod scenes;
mod values;

use fastrand::Rng;

use crate::Profile;
use older::Scope;
use requests::Requests;
use values::{CREDENTIALS, FATAL_ACTIONS};

const CLIENTS: [&str; 4] = ["a", "b", "c", "d"];

/// The script of about `steps` lines that `seed` stands for.
pub fn generate(profile: &Profile, seed: u64, steps: usize) -> Vec<String> {
    let mut rng = Rng::with_seed(seed);
    // Each script has its own mix, so that rare things are common in some of them.
    let mut rate = |choices: [u32; 3]| choices[rng.usize(..3)];
    let rates = [rate([2, 20, 60]), rate([0, 10, 40]), rate([0, 10, 50]), rate([0, 2, 8])];
    let clients = vec![Client::default(); rng.usize(2..=CLIENTS.len())];
    let mut generator = Generator {
        profile,
        requests: Requests::new(rng, Scope::new(profile, seed)),
        clients,
        script: Vec::new(),
    };
    while generator.script.len() < steps {
        generator.step(rates);
    }
    generator.finish()
}

#[derive(Clone, Copy, Default)]
struct Client {
    connected: bool,
    has_session: bool,
}

struct Generator<'a> {
    profile: &'a Profile,
    requests: Requests,
    clients: Vec<Client>,
    script: Vec<String>,
}

impl Generator<'_> {
    fn emit(&mut self, client: usize, action: &str) {
        let scope = self.requests.scope;
        let admitted: Vec<_> = action.split(" & ").filter(|one| scope.admits(one)).collect();
        if !admitted.is_empty() {
            self.script.push(format!("{}: {}", CLIENTS[client], admitted.join(" & ")));
        }
    }

    /// The rates are per thousand steps.
    fn step(&mut self, [leaving, logins, quotas, crowds]: [u32; 4]) {
        let client = self.requests.rng.usize(..self.clients.len());
        if !self.clients[client].connected {
            return self.connect(client);
        }
        let mut happens = |rate| self.requests.rng.u32(..1000) < rate;
        let actions = if happens(leaving) {
            return self.leave(client);
        } else if happens(logins) {
            vec![self.login()]
        } else if happens(quotas) {
            self.requests.quota()
        } else if happens(crowds) {
            self.requests.crowd()
        } else {
            vec![self.pipeline()]
        };
        actions.iter().for_each(|action| self.emit(client, action));
    }

    fn pipeline(&mut self) -> String {
        let length = self.requests.pick(&[1, 1, 2, 3, 4, 6]);
        let write_at = self.requests.rng.usize(..length);
        let request =
            |index| if index == write_at { self.requests.write() } else { self.requests.read() };
        (0..length).map(request).collect::<Vec<_>>().join(" & ")
    }

    fn login(&mut self) -> String {
        match self.requests.rng.u8(..10) {
            0 => format!("auth scheme=ip credential={}", self.requests.pick(&["10.0.0.1", "null"])),
            1 => format!("sasl token={}", self.requests.pick(&["\"\"", "x"])),
            kind => {
                format!("auth type={kind} credential={} xid=-4", self.requests.pick(CREDENTIALS))
            }
        }
    }

    fn handshake_options(&mut self) -> String {
        let timeouts = [40_000, 40_001, 500_000, 1_000_000, i32::MAX, 0, -1, 1];
        format!(
            "timeout={} readOnly={} protocolVersion={} lastZxid={}",
            self.requests.pick(&timeouts),
            self.requests.pick(&["0", "1", "absent"]),
            self.requests.pick(&[0, 0, 7]),
            self.requests.pick(&[0, -1, self.requests.zxid / 4]),
        )
    }

    fn connect(&mut self, client: usize) {
        let options = self.handshake_options();
        if self.requests.chance(15) {
            let refused = [
                "connect session=12345",
                "connect lastZxid=9999999",
                "connect cut=5",
                "resume password=x",
            ];
            let refused = self
                .requests
                .pick(&refused[..if self.clients[client].has_session { 4 } else { 3 }]);
            self.emit(client, refused);
        }
        if self.clients[client].has_session && self.requests.chance(90) {
            self.emit(client, &format!("resume {options}"));
        } else {
            let password = self.requests.pick(self.requests.scope.passwords());
            self.emit(client, &format!("connect {options} password={password}"));
            self.requests.zxid += 1;
        }
        self.settle_in(client);
    }

    /// What a client does first on a new connection.
    fn settle_in(&mut self, client: usize) {
        self.clients[client] = Client { connected: true, has_session: true };
        if self.profile.requires_login() && self.requests.chance(10) {
            let refused =
                if self.requests.chance(50) { self.requests.read() } else { self.requests.write() };
            self.emit(client, &refused);
            self.clients[client].connected = false;
            return;
        }
        if self.profile.requires_login() || self.requests.chance(50) {
            let credential = self.requests.pick(CREDENTIALS);
            self.emit(client, &format!("auth credential={credential}"));
        }
        if self.requests.chance(50) {
            let request = self.requests.set_watches();
            self.emit(client, &request);
        }
    }

    /// Ends the client's connection in one of the many ways that it can end.
    fn leave(&mut self, client: usize) {
        self.emit(client, "ping");
        self.clients[client].connected = false;
        let lacking = self.requests.scope.lacking_ops();
        if !lacking.is_empty() && self.requests.chance(20) {
            let op = self.requests.pick(&lacking);
            return self.script.push(format!("{}: {op}", CLIENTS[client]));
        }
        match self.requests.rng.u8(..8) {
            0 | 1 => self.emit(client, "drop"),
            2 | 3 => {
                let action = self.requests.pick(FATAL_ACTIONS);
                self.emit(client, action);
            }
            4 | 5 => {
                self.emit(client, "closeSession");
                self.requests.zxid += 1;
                self.clients[client].has_session = false;
                if self.requests.chance(30) {
                    self.emit(client, "resume");
                }
            }
            _ => self.take_over(client),
        }
    }

    /// Another connection asks for the session of `victim`, who then looks what became of its own.
    fn take_over(&mut self, victim: usize) {
        let flaw =
            self.requests.pick(&["", "", " password=x*16", " password=null", " lastZxid=9999999"]);
        self.script.push(format!("rival: resume of={}{flaw}", CLIENTS[victim]));
        self.emit(victim, "ping");
        self.script.extend(["rival: whoAmI", "rival: drop"].map(String::from));
    }

    /// Collects the last events, and shows which ephemerals go with each session.
    fn finish(mut self) -> Vec<String> {
        for client in 0..self.clients.len() {
            if self.clients[client].connected {
                self.emit(client, "getAllChildrenNumber / & getChildren2 / & closeSession");
            }
        }
        self.script
    }
}
