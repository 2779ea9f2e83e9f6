//! From a write until the last of many watchers has its event.

use anyhow::Result;
use zoolet_protocol::{EventType, Reader, ReplyHeader, WatchEvent};
use zoolet_test_support::Client;
use zoolet_test_support::requests::{create, set_data};

use super::seconds;
use crate::load::{Load, Until};
use crate::servers::{Contender, Keep, Running};
use crate::trial::Trial;
use crate::work::{Each, Op, VALUE};

pub const WATCHED: &str = "/watched";
const WATCHERS: usize = 5000;

pub fn change(contender: Contender) -> Result<Trial> {
    let server = Running::start(contender, Keep::InMemory)?;
    let mut watchers = Load::connect(server.address, WATCHERS)?;
    let mut writer = Client::connect(server.address)?;
    writer.ok(&create(WATCHED, VALUE));
    let watch = Each(Op::Watch, |_, path: &mut String| std::fmt::Write::write_str(path, WATCHED));
    let change = WatchEvent {
        kind: EventType::NODE_DATA_CHANGED,
        state: WatchEvent::CONNECTED,
        path: Some(WATCHED.into()),
    };
    let is_change = move |header: ReplyHeader, body: &[u8]| {
        header.xid == ReplyHeader::EVENT_XID && Reader::new(body).read().as_ref() == Ok(&change)
    };
    Ok(Trial::new(20, 21, move || {
        let _owned = &server;
        watchers.run(&watch, 1, Until::Sent(WATCHERS as u64))?;
        let elapsed = seconds(|| {
            writer.send(&set_data(WATCHED, VALUE))?;
            watchers.hear_all(&is_change)
        });
        writer.reply()?;
        elapsed
    }))
}
