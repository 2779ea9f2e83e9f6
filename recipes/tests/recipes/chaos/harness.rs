//! Runs a scenario while faults fire, and gives its clients new sessions when theirs end.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use zookeeper_client::Client;
use zoolet::{Config, ErrorCode, Server};
use zoolet_parity::concurrency::{FaultMix, MemberChurn, Nemesis};
use zoolet_recipes::Error;

use crate::Fixture;
use crate::fixture::patiently;

const STEP_INTERVAL: Duration = Duration::from_millis(2);
/// Slow enough that a client, which waits before it reconnects, gets some work done.
const STEPS_PER_CHURN: u32 = 10;
/// More seeds than were asked for may be needed until each action has fired.
const EXTRA_SEEDS_MAX: u64 = 20;

pub struct Chaos {
    pub fixture: Fixture,
    pub random: RefCell<fastrand::Rng>,
    server: Arc<Server>,
    mix: RefCell<FaultMix>,
    churn: Option<RefCell<MemberChurn>>,
    /// The sessions that may be expired, each with the rules that do so.
    mortal: RefCell<BTreeMap<i64, Vec<u64>>>,
    is_expiring: Cell<bool>,
}

impl Chaos {
    pub async fn run(scenario: impl AsyncFn(&Chaos)) {
        let seeds = std::env::var("CHAOS_SEEDS").unwrap_or("0..2".into());
        let (first, end) = seeds.split_once("..").expect("CHAOS_SEEDS is FIRST..END");
        let (end, mut fired) = (end.parse::<u64>().unwrap(), BTreeSet::new());
        for seed in first.parse().unwrap()..end + EXTRA_SEEDS_MAX {
            println!("seed {seed}");
            fired.extend(Self::new(seed).disturb(&scenario).await);
            if seed + 1 >= end && FaultMix::ACTIONS.iter().all(|action| fired.contains(*action)) {
                return;
            }
        }
        panic!("too little went wrong: {fired:?}");
    }

    fn new(seed: u64) -> Self {
        let is_ensemble = seed % 2 == 1;
        let config = if is_ensemble { MemberChurn::config(3).unwrap() } else { Config::default() };
        let (fixture, server) = Fixture::with_config(config);
        Self {
            churn: is_ensemble.then(|| MemberChurn::new(&server, seed, STEPS_PER_CHURN).into()),
            random: fastrand::Rng::with_seed(seed).into(),
            mix: FaultMix::new(&server, seed).refusing(ErrorCode::THROTTLED).into(),
            mortal: RefCell::default(),
            is_expiring: true.into(),
            fixture,
            server,
        }
    }

    /// Returns the actions that have fired.
    async fn disturb(&self, scenario: impl AsyncFn(&Chaos)) -> BTreeSet<String> {
        let nemesis = async {
            loop {
                self.mix.borrow_mut().step().unwrap();
                self.churn.iter().for_each(|churn| churn.borrow_mut().step().unwrap());
                tokio::time::sleep(STEP_INTERVAL).await;
            }
        };
        tokio::select! {
            () = patiently(scenario(self)) => {}
            _ = nemesis => {}
        }
        self.mix.borrow_mut().fired().clone()
    }

    /// Runs `life` with a new session until it gets to its end. Expiry is the only error allowed.
    pub async fn live(&self, mut life: impl AsyncFnMut(&Client) -> Result<(), Error>) {
        loop {
            let client = self.fixture.client().await;
            let session = client.session_id().0;
            if self.is_expiring.get() {
                let faults = self.mix.borrow_mut().expiries().into_iter();
                let rules = faults.map(|it| self.server.add_fault(it.session(session)).unwrap().id);
                self.mortal.borrow_mut().insert(session, rules.collect());
            }
            let outcome = life(&client).await;
            self.spare(session);
            match outcome {
                Ok(()) => return,
                Err(Error::SessionEnded) if !self.is_alive(session) => {}
                Err(error) => panic!("{error}"),
            }
        }
    }

    /// Turning it on takes effect for new sessions, and turning it off for all.
    pub fn set_expiring(&self, is_expiring: bool) {
        self.is_expiring.set(is_expiring);
        let mortal: Vec<_> = self.mortal.borrow().keys().copied().collect();
        mortal.into_iter().filter(|_| !is_expiring).for_each(|session| self.spare(session));
    }

    /// Now and then expires someone, who may be waiting and so out of a rule's reach.
    pub fn strike(&self, chance: f64) {
        let mut random = self.random.borrow_mut();
        if random.f64() < chance
            && let Some(&victim) = random.choice(self.mortal.borrow().keys())
        {
            // A rule may have come first.
            _ = self.server.expire(victim);
        }
    }

    pub fn is_alive(&self, session: i64) -> bool {
        self.server.sessions().iter().any(|live| live.id.0 == session)
    }

    fn spare(&self, session: i64) {
        // The mix looks at the rules while they are there.
        self.mix.borrow_mut().fired();
        for rule in self.mortal.borrow_mut().remove(&session).into_iter().flatten() {
            self.server.remove_fault(rule).unwrap();
        }
    }
}
