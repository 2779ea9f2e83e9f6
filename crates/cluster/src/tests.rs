//! The store and the state machine, held to what openraft expects of them.

use std::pin::Pin;
use std::sync::Arc;

use futures_util::stream;
use openraft::StorageError;
use openraft::storage::RaftStateMachine;
use openraft::testing::blank_ent;
use openraft::testing::log::{StoreBuilder, Suite};
use parking_lot::Mutex;
use tempfile::TempDir;
use zoolet_protocol::SessionId;
use zoolet_state::{EnsembleSettings, Image, Membership, Now, Restored, Role, ServerSpec, State};
use zoolet_storage::{MemberDirectory, StorageConfig};

use crate::host::Host;
use crate::identity::Identity;
use crate::machine::{Machine, Snapshots};
use crate::store::Store;
use crate::types::Types;

/// A replica with no clients. openraft's tests apply no entries but its own.
struct Replica(Mutex<State>);

impl Host for Replica {
    fn image(&self) -> (Image, u32) {
        (self.0.lock().image(), 0)
    }

    fn install(&self, restored: Restored) {
        self.0.lock().install(restored, Now::default());
    }

    fn membership(&self) -> (Membership, ServerSpec) {
        (Membership::default(), "localhost:1:2".parse().unwrap())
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
        let host = Arc::new(Replica(Mutex::new(state)));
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
