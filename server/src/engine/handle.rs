//! What a connection's task holds of the engine, and the contract between the two.
//!
//! The engine makes every decision, and the task only moves bytes. The task loops over three steps:
//!
//! 1. If the last [`ReadInterest`](super::ReadInterest) was `Read`, it reads at most [`ConnectionHandle::read_limit`].
//! 2. It calls [`ConnectionHandle::exchange`] with all its unserved input, and its batch.
//! 3. If the status says `may_send`, it writes the batch.
//!
//! It may sleep when the interest is not `Again` and it has finished neither a read nor a batch.
//! The engine wakes it whenever the status may have changed. At the end of its input it calls
//! [`ConnectionHandle::hang_up`], and it closes when the stage is `Finished`.

use std::sync::atomic::Ordering::Relaxed;
use std::task::Waker;

use zoolet_state::ConnectionId;

use super::admission::Admission;
use super::batch::OutputBatch;
use super::connections::ConnectionState;
use super::core::{ConnectionStatus, SMALL_BYTES};

const READ_BYTES_MAX: usize = 64 << 10;

/// A ZooKeeper connection. It leaves the engine when this is dropped.
pub(crate) struct ConnectionHandle {
    pub admission: Admission,
    id: ConnectionId,
    has_reservation: bool,
}

impl ConnectionHandle {
    pub const READ_BYTES_MAX: usize = READ_BYTES_MAX;

    /// `subject` is that of the client's certificate.
    pub fn open(admission: Admission, subject: Option<String>) -> Self {
        let endpoint = admission.endpoint().expect("only an endpoint serves clients").clone();
        let connection =
            ConnectionState::new(admission.peer(), endpoint, subject, admission.activity());
        let id = admission.engine.lock().add_connection(connection);
        Self { admission, id, has_reservation: false }
    }

    pub fn read_limit(&self) -> usize {
        let is_short = self.admission.engine.is_short_of_input_room.load(Relaxed);
        if is_short && !self.has_reservation { SMALL_BYTES } else { READ_BYTES_MAX }
    }

    /// Serves a batch of frames from `input`, and moves `input` past them. If `batch` has been
    /// written, the next one takes its place.
    pub fn exchange(
        &mut self,
        input: &mut &[u8],
        batch: &mut OutputBatch,
        waker: &Waker,
    ) -> ConnectionStatus {
        let engine = &*self.admission.engine;
        let core = &mut *engine.lock();
        let status = core.exchange(self.id, input, batch, waker);
        engine.is_short_of_input_room.store(core.is_short_of_input_room(), Relaxed);
        let connection = core.connection(self.id);
        self.has_reservation = connection.usage.reserved_bytes > 0;
        self.admission.publish(connection.activity);
        status
    }

    /// The client will send no more. It still gets what it is owed.
    pub fn hang_up(&self) {
        self.admission.engine.lock().hang_up(self.id);
    }
}

impl Drop for ConnectionHandle {
    fn drop(&mut self) {
        self.admission.engine.lock().remove_connection(self.id);
    }
}
