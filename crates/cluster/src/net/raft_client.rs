//! Carrying openraft's requests to another member.

use std::io::{self, Read};

use futures_util::future::BoxFuture;
use futures_util::stream::{self, BoxStream};
use futures_util::{Stream, StreamExt};
use openraft::errors::{RPCError, ReplicationClosed, StreamingError, Unreachable};
use openraft::network::{
    Backoff, NetBackoff, NetSnapshot, NetStreamAppend, NetTransferLeader, NetVote, RPCOption,
    RaftNetworkFactory,
};
use openraft::raft::{
    AppendEntriesRequest, AppendResult, SnapshotResponse, StreamAppendResult,
    TransferLeaderRequest, TransferLeaderResponse, VoteRequest, VoteResponse,
};
use tokio::time::{Instant, sleep_until};

use super::dial::Dialer;
use super::link::{Link, within};
use super::messages::{Purpose, SnapshotPart};
use crate::machine::{Contents, RaftSnapshot, SnapshotData};
use crate::types::{Address, MemberId, Types, Vote};

/// How many requests to append are sent ahead of their replies.
const UNANSWERED_MAX: usize = 8;
const SNAPSHOT_PART_BYTES: u64 = 256 << 10;

pub(crate) struct Client {
    dialer: Dialer,
    to: MemberId,
    address: Address,
    /// Kept from one stream of requests to the next.
    link: Option<Link>,
    /// The requests on that link that have not been answered with success.
    unanswered: usize,
}

impl RaftNetworkFactory<Types> for Dialer {
    type Network = Client;

    async fn new_client(&mut self, to: MemberId, address: &Address) -> Client {
        Client { dialer: self.clone(), to, address: address.clone(), link: None, unanswered: 0 }
    }
}

impl Client {
    /// Sends requests until a reply comes. `None` once all are answered and no more follow.
    async fn next_reply(
        &mut self,
        requests: &mut Option<impl Stream<Item = AppendEntriesRequest<Types>> + Unpin>,
    ) -> io::Result<Option<AppendResult<Types>>> {
        let patience = self.dialer.settings.patience();
        let mut deadline = Instant::now() + patience;
        let link = self.link.as_mut().ok_or(io::ErrorKind::NotConnected)?;
        while requests.is_some() || self.unanswered > 0 {
            let has_room = requests.is_some() && self.unanswered < UNANSWERED_MAX;
            tokio::select! {
                biased;
                reply = link.receiver.reply::<StreamAppendResult<Types>>() => {
                    let reply = reply?;
                    self.unanswered = self.unanswered.checked_sub(1).ok_or(io::ErrorKind::InvalidData)?;
                    return Ok(Some(reply.map_err(Into::into)));
                }
                request = async { requests.as_mut()?.next().await }, if has_room => match request {
                    Some(request) => {
                        if self.unanswered == 0 {
                            deadline = Instant::now() + patience;
                        }
                        self.unanswered += 1;
                        within(patience, link.sender.send(&request)).await?;
                    }
                    None => *requests = None,
                },
                () = sleep_until(deadline), if self.unanswered > 0 => {
                    return Err(io::ErrorKind::TimedOut.into());
                }
            }
        }
        Ok(None)
    }

    async fn send_snapshot(
        &self,
        vote: Vote,
        SnapshotData { header, contents }: SnapshotData,
    ) -> io::Result<SnapshotResponse<Types>> {
        let Contents::File(file) = contents else { unreachable!("a saved snapshot is a file") };
        let mut link = self.dialer.dial(self.to, &self.address, Purpose::Snapshot(vote)).await?;
        let patience = self.dialer.settings.patience();
        let mut part = SnapshotPart::Header(header.into());
        loop {
            within(patience, link.sender.send(&part)).await?;
            let mut bytes = Vec::new();
            part = match (part, (&file).take(SNAPSHOT_PART_BYTES).read_to_end(&mut bytes)?) {
                (SnapshotPart::End, _) => break,
                (_, 0) => SnapshotPart::End,
                _ => SnapshotPart::Bytes(bytes.into()),
            };
        }
        loop {
            if let Some(installed) = within(patience, link.receiver.reply()).await? {
                return Ok(installed);
            }
        }
    }
}

impl NetStreamAppend<Types> for Client {
    fn stream_append<'s, S>(
        &'s mut self,
        requests: S,
        _: RPCOption,
    ) -> BoxFuture<
        's,
        Result<BoxStream<'s, Result<AppendResult<Types>, RPCError<Types>>>, RPCError<Types>>,
    >
    where
        S: Stream<Item = AppendEntriesRequest<Types>> + Send + Unpin + 'static,
    {
        Box::pin(async move {
            // The last stream may have been dropped at any point.
            if self.link.is_none() || self.unanswered > 0 {
                (self.link, self.unanswered) = (None, 0);
                let link = self.dialer.dial(self.to, &self.address, Purpose::Replicate).await;
                self.link = Some(link.map_err(unreachable)?);
            }
            let replies = stream::unfold((self, Some(requests)), |(client, mut requests)| async {
                client.link.as_ref()?;
                let reply = client.next_reply(&mut requests).await.transpose()?;
                // The other member closes the connection after any reply but a success.
                if !matches!(reply, Ok(Ok(_))) {
                    client.link = None;
                }
                Some((reply.map_err(|error| unreachable(error).into()), (client, requests)))
            });
            Ok(replies.boxed())
        })
    }
}

impl NetVote<Types> for Client {
    async fn vote(
        &mut self,
        request: VoteRequest<Types>,
        _: RPCOption,
    ) -> Result<VoteResponse<Types>, RPCError<Types>> {
        let asking = async {
            let mut link = self.dialer.dial(self.to, &self.address, Purpose::Vote(request)).await?;
            within(self.dialer.settings.patience(), link.receiver.reply()).await
        };
        Ok(asking.await.map_err(unreachable)?)
    }
}

impl NetSnapshot<Types> for Client {
    type SnapshotData = SnapshotData;

    async fn full_snapshot(
        &mut self,
        vote: Vote,
        snapshot: RaftSnapshot,
        cancel: impl Future<Output = ReplicationClosed> + Send + 'static,
        _: RPCOption,
    ) -> Result<SnapshotResponse<Types>, StreamingError<Types>> {
        tokio::select! {
            sent = self.send_snapshot(vote, snapshot.snapshot) => Ok(sent.map_err(unreachable)?),
            closed = cancel => Err(closed.into()),
        }
    }
}

impl NetTransferLeader<Types> for Client {
    async fn transfer_leader(
        &mut self,
        _: TransferLeaderRequest<Types>,
        _: RPCOption,
    ) -> Result<TransferLeaderResponse<Types>, RPCError<Types>> {
        Err(unreachable(io::Error::other("a leader steps down, and names no successor")).into())
    }
}

impl NetBackoff<Types> for Client {
    fn backoff(&self) -> Option<Backoff> {
        None
    }
}

fn unreachable(error: io::Error) -> Unreachable<Types> {
    Unreachable::new(&error)
}
