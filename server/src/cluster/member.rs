//! The settings of `zoolet_cluster`, and the engine as its host.

use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};
use std::time::Duration;

use zoolet_cluster::{Host, Ports, Settings};
use zoolet_protocol::SessionId;
use zoolet_state::{Image, MemberIndex, Membership, Restored, Role, ServerSpec};

use crate::config::Config;
use crate::engine::Engine;
use crate::error::Cause;

pub(crate) struct Member {
    settings: Settings,
    ports: Ports,
}

impl Member {
    /// Comes before the data is loaded, so that the other members know to wait for this one.
    pub fn bind(config: &Config, id: u8) -> Result<Self, Cause> {
        let (ensemble, state) = (&config.ensemble, &config.state);
        let address = |(id, line): (&i64, &ServerSpec)| (*id as u8, line.peer_addresses[0].clone());
        let tick = Duration::from_millis(state.tick_ms.unsigned_abs().into());
        let settings = Settings {
            id,
            addresses: ensemble.servers.iter().map(address).collect(),
            listens_on_all_addresses: ensemble.listens_on_all_addresses,
            tls: config.quorum.uses_tls().then(|| super::tls::open(&config.quorum)).transpose()?,
            founds_when_empty: ensemble.founds_when_empty,
            initialize_file: config.data_directory().expect("myid is there").join("initialize"),
            tick,
            sync_limit: (tick * ensemble.limits().1 as u32).min(Duration::from_secs(24 * 3600)),
            read_only_mode: ensemble.read_only_mode,
            reconfig_enabled: state.reconfig_enabled,
            snap_count: config.storage.snap_count,
            request_bytes_max: config.limits.frame_bytes,
            tree_bytes_max: state.tree_bytes_max,
        };
        let ports = Ports::bind(&settings).map_err(Cause::Member)?;
        Ok(Self { settings, ports })
    }

    /// Until `stop` is ready. If the member cannot go on, the engine has the reason.
    pub async fn run(self, engine: &Arc<Engine>, stop: impl Future<Output = ()>) {
        let directory = engine.take_member_directory().expect("a member has a directory");
        let host = Arc::new(EngineHost { engine: Arc::clone(engine), reported_ms: 0.into() });
        let running =
            zoolet_cluster::run(self.settings, (self.ports, directory), host, Box::pin(stop));
        if let Err(error) = running.await {
            engine.fail(Cause::Member(error).into());
        }
    }
}

struct EngineHost {
    engine: Arc<Engine>,
    /// When the leader was last told of the sessions that have been heard from.
    reported_ms: AtomicI64,
}

impl Host for EngineHost {
    fn take_role(&self, role: Role, leader_id: u8) {
        self.engine.lock().take_role(role, leader_id);
    }

    fn set_learners(&self, learners: Vec<(u8, Role)>) {
        self.engine.lock().set_learners(learners);
    }

    fn membership(&self) -> (Membership, ServerSpec) {
        let core = self.engine.lock();
        let ensemble = core.state().ensemble().expect("a member is in an ensemble");
        let own_line = ensemble.last_spec(core.state().member(MemberIndex(0)).id);
        (ensemble.membership.clone(), own_line.clone())
    }

    fn note_voters(&self, voters: Vec<u8>) {
        self.engine.lock().note_voters(voters);
    }

    fn next_batch(&self) -> Pin<Box<dyn Future<Output = Vec<u8>> + Send + '_>> {
        Box::pin(async {
            loop {
                if let Some(batch) = self.engine.lock().take_batch() {
                    return batch;
                }
                self.engine.proposed.notified().await;
            }
        })
    }

    fn stamp(&self, batch: &[u8]) -> Vec<u8> {
        self.engine.lock().stamp(batch)
    }

    fn apply(&self, origin: u8, stamp: &[u8], batch: &[u8]) -> (u64, i64) {
        let mut core = self.engine.lock();
        let items = core.apply_batch(origin, stamp, batch);
        (items, core.state().ensemble().map_or(0, |ensemble| ensemble.membership.version))
    }

    fn begin_epoch(&self, at_least: u32) {
        self.engine.lock().begin_next_epoch(at_least);
    }

    fn heard_sessions(&self) -> Vec<SessionId> {
        let core = self.engine.lock();
        core.state().sessions_heard_since(self.reported_ms.swap(core.now().steady_ms, Relaxed))
    }

    fn touch(&self, sessions: &[SessionId]) {
        self.engine.lock().touch_all(sessions);
    }

    fn image(&self) -> (Image, u32) {
        let core = self.engine.lock();
        (core.state().image(), core.state().ensemble().map_or(0, |ensemble| ensemble.epoch()))
    }

    fn install(&self, restored: Restored) {
        let replaced = self.engine.lock().install(restored);
        drop(replaced);
    }
}
