//! The store, the state machine and the dialer, held to what openraft expects of them.

use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

use futures_util::stream;
use openraft::StorageError;
use openraft::storage::RaftStateMachine;
use openraft::testing::blank_ent;
use openraft::testing::log::{StoreBuilder, Suite};
use parking_lot::Mutex;
use tempfile::TempDir;
use tokio::net::{TcpListener, TcpSocket};
use zoolet_protocol::SessionId;
use zoolet_state::{EnsembleSettings, Image, Membership, Now, Restored, Role, ServerSpec, State};
use zoolet_storage::{MemberDirectory, StorageConfig};

use crate::host::Host;
use crate::identity::Identity;
use crate::machine::{Machine, Snapshots};
use crate::net::{Dialer, Purpose};
use crate::settings::Settings;
use crate::store::Store;
use crate::types::Types;

/// A replica with no clients. openraft's tests apply no entries but its own.
struct Replica(Mutex<State>, Membership);

impl Host for Replica {
    fn image(&self) -> (Image, u32) {
        (self.0.lock().image(), 0)
    }

    fn install(&self, restored: Restored) {
        self.0.lock().install(restored, Now::default());
    }

    fn membership(&self) -> (Membership, ServerSpec) {
        (self.1.clone(), "localhost:1:2".parse().unwrap())
    }

    fn note_voters(&self, _: Vec<u8>) {}

    fn take_role(&self, _: Role, _: u8) {
        unreachable!()
    }

    fn set_learners(&self, _: Vec<(u8, Role)>) {
        unreachable!()
    }

    fn next_batch(&self) -> Pin<Box<dyn Future<Output = Vec<u8>> + Send + '_>> {
        unreachable!()
    }

    fn stamp(&self, _: &[u8]) -> Vec<u8> {
        unreachable!()
    }

    fn apply(&self, _: u8, _: &[u8], _: &[u8]) -> (u64, i64) {
        unreachable!()
    }

    fn begin_epoch(&self, _: u32) {
        unreachable!()
    }

    fn heard_sessions(&self) -> Vec<SessionId> {
        unreachable!()
    }

    fn touch(&self, _: &[SessionId]) {
        unreachable!()
    }
}

struct OnDisk;

impl StoreBuilder<Types, Store, Machine, TempDir> for OnDisk {
    async fn build(&self) -> Result<(TempDir, Store, Machine), StorageError<Types>> {
        let home = tempfile::tempdir().unwrap();
        let config = StorageConfig { data_dir: Some(home.path().into()), ..Default::default() };
        let opened = MemberDirectory::open(&config, 1 << 20, Default::default(), Now::default());
        let (directory, mut state) = opened.unwrap();
        state.become_replica(1, EnsembleSettings::default(), Now::default());
        let store = Store::open(&directory).unwrap();
        let identity = Identity::load(1, &store).unwrap();
        let snapshots = Snapshots::new(directory.into(), store.clone(), 1 << 20);
        let host = Arc::new(Replica(Mutex::new(state), Membership::default()));
        let machine = Machine::open((1, 1000), host, identity, snapshots).await.unwrap();
        Ok((home, store, machine))
    }
}

#[tokio::test]
async fn the_store_passes_openrafts_suite() {
    Suite::test_all(OnDisk).await.unwrap();
}

#[tokio::test]
async fn a_closed_machine_refuses_entries_and_does_not_pass_them_for_applied() {
    let (_home, _, mut machine) = OnDisk.build().await.unwrap();
    let entry = |index| Ok((blank_ent::<Types>(1, 1, index), None));
    machine.apply(stream::iter([entry(0)])).await.unwrap();
    machine.close().await.unwrap();

    let error = machine.apply(stream::iter([entry(1), entry(2)])).await.unwrap_err();
    assert_eq!(error.to_string(), "the member is stopping");
    assert_eq!(machine.applied_state().await.unwrap().0.unwrap().index, 0);
}

#[tokio::test]
async fn a_member_is_dialled_where_a_reconfig_has_moved_it_before_the_log_says_so() {
    let (home, store, _) = OnDisk.build().await.unwrap();
    let (old, new) =
        (TcpSocket::new_v4().unwrap(), TcpListener::bind("127.0.0.1:0").await.unwrap());
    old.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let settings = Arc::new(Settings {
        id: 1,
        addresses: Default::default(),
        listens_on_all_addresses: false,
        tls: None,
        founds_when_empty: true,
        initialize_file: home.path().join("initialize"),
        tick: Duration::from_secs(2),
        sync_limit: Duration::from_secs(60),
        read_only_mode: false,
        reconfig_enabled: true,
        snap_count: 1000,
        request_bytes_max: 1 << 20,
        tree_bytes_max: 1 << 20,
    });
    let dial = async |version: &str| {
        let lines = format!("server.2={}:1\nversion={version}", new.local_addr().unwrap());
        let state = State::new(Default::default(), Now::default());
        let host = Arc::new(Replica(Mutex::new(state), Membership::parse(&lines).unwrap()));
        let identity = Identity::load(1, &store).unwrap();
        let dialer = Dialer { settings: Arc::clone(&settings), identity, host };
        dialer.dial(2, &old.local_addr().unwrap().to_string(), Purpose::Replicate).await.map(drop)
    };
    // The version that begins an epoch is no reconfig's.
    assert!(dial("100000000").await.is_err());
    dial("100000005").await.unwrap();
}
