//! Starting and stopping the members of an ensemble.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use tempfile::TempDir;
use zoolet::{Config, Role, Server};
use zoolet_protocol::Request;
use zoolet_test_support::{Client, PATIENCE, PortBlock};

/// It lets `root:secret` do anything.
pub const SUPER_DIGEST: &str = "root:J1scEM42CKaLPP5+ElgpgGsuONg=";

pub struct Ensemble {
    running: BTreeMap<u8, Server>,
    /// Those that each zoo.cfg lists.
    pub listed: Vec<u8>,
    /// Those whose lines make them observers.
    pub observers: Vec<u8>,
    /// Further lines of each zoo.cfg.
    pub settings: String,
    home: TempDir,
    ports: PortBlock,
}

impl Ensemble {
    /// Of members 1 to `size`, none of which runs yet.
    pub fn new(size: u8, settings: &str) -> Self {
        Self {
            running: BTreeMap::new(),
            listed: (1..=size).collect(),
            observers: Vec::new(),
            settings: settings.into(),
            home: tempfile::tempdir().unwrap(),
            ports: PortBlock::reserve(),
        }
    }

    /// Three members that serve.
    pub fn formed(settings: &str) -> Self {
        let mut ensemble = Self::new(3, settings);
        ensemble.start([3, 2, 1]);
        ensemble
    }

    pub fn quorum_port(&self, id: u8) -> u16 {
        self.ports.ports().start + 3 * u16::from(id)
    }

    pub fn line(&self, id: u8) -> String {
        let port = self.quorum_port(id);
        let role = if self.observers.contains(&id) { ":observer" } else { "" };
        format!("server.{id}=127.0.0.1:{port}:{}{role};127.0.0.1:{}", port + 1, port + 2)
    }

    pub fn directory(&self, id: u8) -> PathBuf {
        self.home.path().join(id.to_string())
    }

    /// Writes the member's myid and zoo.cfg, and returns the path of that.
    pub fn write_settings(&self, id: u8) -> PathBuf {
        let (directory, lines) = (self.directory(id), self.listed.iter().map(|id| self.line(*id)));
        fs::create_dir_all(&directory).unwrap();
        fs::write(directory.join("myid"), format!("{id}\n")).unwrap();
        let text = format!(
            "dataDir={}\ntickTime=100\nsyncLimit=600\nmaxSessionTimeout=600000\n\
             admin.enableServer=false\n{}\n{}\n",
            directory.display().to_string().replace('\\', "/"),
            lines.collect::<Vec<_>>().join("\n"),
            self.settings.replace("{home}", &directory.display().to_string().replace('\\', "/")),
        );
        fs::write(directory.join("zoo.cfg"), text).unwrap();
        directory.join("zoo.cfg")
    }

    pub fn try_launch(&mut self, id: u8) -> Result<(), zoolet::Error> {
        let server = Server::with_config(Config::from_file(self.write_settings(id))?)?;
        assert!(self.running.insert(id, server).is_none());
        Ok(())
    }

    /// Does not wait for them to serve.
    pub fn launch<const N: usize>(&mut self, ids: [u8; N]) {
        ids.into_iter().for_each(|id| self.try_launch(id).unwrap());
    }

    /// Waits until all that run serve.
    pub fn start<const N: usize>(&mut self, ids: [u8; N]) {
        self.launch(ids);
        self.leader();
    }

    pub fn stop<const N: usize>(&mut self, ids: [u8; N]) {
        ids.into_iter().for_each(|id| self.take(id).stop().unwrap());
    }

    pub fn take(&mut self, id: u8) -> Server {
        self.running.remove(&id).unwrap()
    }

    pub fn wipe(&self, id: u8) {
        fs::remove_dir_all(self.directory(id).join("version-2")).unwrap();
    }

    pub fn member(&self, id: u8) -> &Server {
        &self.running[&id]
    }

    pub fn role(&self, id: u8) -> Role {
        self.member(id).members().into_iter().find(|member| member.id == id).unwrap().role
    }

    /// Waits until one leads, and all the others that run serve under it.
    pub fn leader(&self) -> u8 {
        until("all members serve", || {
            let roles: Vec<_> = self.running.keys().map(|id| (*id, self.role(*id))).collect();
            let (leaders, others): (Vec<_>, Vec<_>) =
                roles.into_iter().partition(|(_, role)| *role == Role::Leader);
            let follows = |(_, role): &(u8, Role)| matches!(role, Role::Follower | Role::Observer);
            (leaders.len() == 1 && others.iter().all(follows)).then(|| leaders[0].0)
        })
    }

    /// A new session, which sees all that has been acknowledged.
    pub fn connect(&self, id: u8) -> Client {
        until("a session is granted", || Client::connect(self.member(id).address()).ok())
    }

    /// With [`SUPER_DIGEST`].
    pub fn connect_as_root(&self, id: u8) -> Client {
        let mut client = self.connect(id);
        let credential = Some(b"root:secret".as_slice().into());
        client.ok(&Request::Auth { kind: 0, scheme: Some("digest".into()), credential });
        client
    }
}

/// No event tells a test that an election has ended, so it keeps looking.
#[track_caller]
pub fn until<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + PATIENCE;
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(2));
    }
}

pub fn sync(client: &mut Client) {
    client.ok(&Request::Sync { path: Some("/".into()) });
}
