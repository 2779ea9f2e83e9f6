//! The data directory of a member in a process of its own.
//!
//! Its own files are in a folder in `version-2`. What Apache has left beside that folder is moved
//! into it once the ensemble has its data. A clean stop leaves a snapshot there for Apache again.
//! At all other times a marker keeps Apache from starting with an empty tree.

use std::path::{Path, PathBuf};
use std::{fs, io};

use parking_lot::Mutex;
use zoolet_protocol::Zxid;
use zoolet_state::{Membership, Now, Settings, Snapshot, State};

use crate::config::{Compression, StorageConfig};
use crate::directory::member_files::{EXPORTED, FOLDER, IMPORTED, IMPORTING};
use crate::directory::{
    DataFile, Directory, EpochFiles, SNAPSHOT, epoch_of, log_location, no_log_marker,
    snapshot_name, zxid_in_name,
};
use crate::disk::{Lock, TemporaryFile};
use crate::error::{Context, StorageError};
use crate::recovery::Recovery;
use crate::snapshot;

/// What was imported first, once a member has had to import its own export.
const FIRST_IMPORTED: &str = "first-imported";
/// Beside `version-2`, so that it outlasts the data, as Apache's dynamic file does.
const RECONFIG: &str = "zoolet-reconfig";
/// The snapshot that a lost log has left. It may be the last copy of the data.
const WITHOUT_LOG: &str = "snapshot-without-log";
const LOG_STORE: &str = "log.redb";
/// Apache takes it for the last log, and cannot read it.
const MARKER: &str = "log.7fffffff00000000";
const MARKER_TEXT: &str = "This is the directory of a zoolet member that runs, or was killed. \
    To open it with Apache ZooKeeper, start the member, and stop it cleanly.\n";

#[derive(Debug)]
pub struct MemberDirectory {
    directory: Directory,
    compression: Compression,
    import: Option<Import>,
    /// A task that finishes the import may be started twice.
    importing: Mutex<()>,
    _locks: Vec<Lock>,
}

/// How far the files go that Apache or a standalone zoolet has left.
#[derive(Clone, Copy, Debug)]
pub struct Import {
    pub zxid: Zxid,
    pub epoch: u32,
    /// The ensemble that they are from, if they are just what this member has exported.
    pub cluster: Option<u64>,
}

/// The snapshot that a clean stop has left.
struct Export {
    path: PathBuf,
    zxid: Zxid,
    cluster: u64,
}

impl MemberDirectory {
    /// Locks the directory. The state is that of the [`Import`], or else a fresh one.
    pub fn open(
        config: &StorageConfig,
        frame_bytes: usize,
        settings: Settings,
        now: Now,
    ) -> Result<(Self, State), StorageError> {
        let (directory, _locks) = Directory::lock(config)?;
        let compression = config.compression;
        let mut own =
            Self { directory, compression, import: None, importing: Mutex::new(()), _locks };
        let has_imported =
            |own: &Self| [IMPORTING, IMPORTED].map(|it| own.folder().join(it).exists());
        if has_imported(&own).contains(&true) && !own.has_log_store() {
            own.import_again()?;
        }
        let state = match has_imported(&own) {
            [_, true] => own.refuse_foreign_files().map(|()| State::new(settings, now))?,
            [true, _] => own.finish_import().map(|()| State::new(settings, now))?,
            _ if own.marker().exists() => {
                return Err(StorageError::MemberSnapshotsMissing(own.folder()));
            }
            _ => {
                log_location::check(&own.directory)?;
                let recovery = Recovery::new(&own.directory, frame_bytes);
                let state = recovery.run(config.trust_empty_snapshot, settings, now)?.state;
                let (zxid, stored) = (state.zxid(), EpochFiles::read(&own.directory).greatest());
                let epoch = epoch_of(zxid).max(stored.unwrap_or(0));
                let export = own.read_export().filter(|export| export.zxid == zxid);
                own.import = Some(Import { zxid, epoch, cluster: export.map(|it| it.cluster) });
                state
            }
        };
        for home in own.homes() {
            fs::create_dir_all(home.join(FOLDER)).context("create", &home.join(FOLDER))?;
        }
        Ok((own, state))
    }

    /// `None` if the import was finished in an earlier run.
    pub fn import(&self) -> Option<Import> {
        self.import
    }

    /// If so, the member's own files are the only ones that count.
    pub fn has_imported(&self) -> bool {
        self.folder().join(IMPORTED).exists()
    }

    fn has_log_store(&self) -> bool {
        fs::metadata(self.log_store()).is_ok_and(|file| file.len() > 0)
    }

    /// Where its snapshots are.
    pub fn folder(&self) -> PathBuf {
        self.directory.snapshot_home.join(FOLDER)
    }

    pub fn log_store(&self) -> PathBuf {
        self.directory.log_home.join(FOLDER).join(LOG_STORE)
    }

    pub fn reconfig_file(&self) -> PathBuf {
        self.directory.snapshot_home.with_file_name(RECONFIG)
    }

    /// What [`Self::save_reconfig`] was last given.
    pub fn reconfig(&self) -> Result<Option<Membership>, StorageError> {
        let path = self.reconfig_file();
        if !path.exists() {
            return Ok(None);
        }
        let text = fs::read_to_string(&path).context("read", &path)?;
        let damaged = || io::Error::other("it must hold the lines of /zookeeper/config");
        Membership::parse(&text).ok_or_else(damaged).context("read", &path).map(Some)
    }

    pub fn save_reconfig(&self, membership: Option<&Membership>) -> Result<(), StorageError> {
        match membership {
            Some(membership) => self.write(&self.reconfig_file(), &format!("{membership}\n")),
            None => self.directory.remove(&self.reconfig_file()),
        }
    }

    /// Makes the name of a new log store durable, and those of the folders above it.
    pub fn sync_log_store_name(&self) -> Result<(), StorageError> {
        self.directory.sync(&self.directory.log_home.join(FOLDER))?;
        self.homes().try_for_each(|home| self.directory.sync(home))?;
        self.directory.sync_ancestors()
    }

    /// The snapshot that ends with the entry at `index` in the log.
    pub fn snapshot_path(&self, index: u64) -> PathBuf {
        self.folder().join(format!("{SNAPSHOT}{index}"))
    }

    /// One at a time.
    pub fn save_snapshot(&self, index: u64, snapshot: &Snapshot) -> Result<(), StorageError> {
        let name = format!("{SNAPSHOT}{index}");
        snapshot::save(&self.directory.disk, &self.folder(), &name, snapshot, self.compression)
    }

    pub fn remove_snapshots_but(&self, index: u64) -> Result<(), StorageError> {
        let mut spent = self.snapshot_indexes()?.into_iter().filter(|other| *other != index);
        spent.try_for_each(|other| self.directory.remove(&self.snapshot_path(other)))
    }

    fn snapshot_indexes(&self) -> Result<Vec<u64>, StorageError> {
        let index = |path: &Path| path.file_name()?.to_str()?.strip_prefix(SNAPSHOT)?.parse().ok();
        let files = self.directory.disk.list(&self.folder()).context("list", &self.folder())?;
        Ok(files.iter().filter_map(|(path, _)| index(path)).collect())
    }

    /// Moves the imported files out of Apache's way, unless that has been done. None is deleted.
    pub fn finish_import(&self) -> Result<(), StorageError> {
        let Directory { disk, snapshot_home, log_home } = &self.directory;
        let (importing, imported) = (self.folder().join(IMPORTING), self.folder().join(IMPORTED));
        let _alone = self.importing.lock();
        if imported.exists() {
            return Ok(());
        }
        fs::create_dir_all(&importing).context("create", &importing)?;
        self.directory.sync(&self.folder())?;
        self.write(&self.marker(), MARKER_TEXT)?;
        // The two may be on different disks.
        let for_logs = match log_home == snapshot_home {
            true => importing.clone(),
            false => log_home.join(FOLDER).join(IMPORTED),
        };
        let moves = [(&importing, self.directory.snapshots()?), (&for_logs, self.logs()?)];
        for (to, files) in moves {
            fs::create_dir_all(to).context("create", to)?;
            for file in &files {
                let name = file.path.file_name().expect("it has been listed");
                disk.rename(&file.path, &to.join(name)).context("move", &file.path)?;
            }
            files.first().map_or(Ok(()), |_| self.directory.sync(to))?;
        }
        self.homes().try_for_each(|home| self.directory.sync(home))?;
        disk.rename(&importing, &imported).context("rename", &importing)?;
        self.directory.sync(&self.folder())?;
        self.directory.remove(&self.folder().join(EXPORTED))
    }

    /// Leaves the directory as Apache would.
    pub fn export(
        &self,
        snapshot: &Snapshot,
        epoch: u32,
        cluster: u64,
    ) -> Result<(), StorageError> {
        let Directory { disk, snapshot_home, log_home } = &self.directory;
        let name = snapshot_name(snapshot.zxid, self.compression);
        self.write(&self.folder().join(EXPORTED), &format!("{name} {cluster:x}\n"))?;
        snapshot::save(disk, snapshot_home, &name, snapshot, self.compression)?;
        let epoch = epoch.max(epoch_of(snapshot.zxid));
        EpochFiles::read(&self.directory).raise(&self.directory, epoch)?;
        no_log_marker::set(&self.directory, snapshot.zxid);
        self.directory.remove(&self.marker())?;
        self.directory.sync(log_home)
    }

    /// Comes once the member's own files have been read, and before its log takes anything new.
    pub fn withdraw_export(&self) -> Result<(), StorageError> {
        if !self.marker().exists() {
            self.write(&self.marker(), MARKER_TEXT)?;
        }
        if let Some(export) = self.read_export() {
            self.directory.remove(&export.path)?;
            self.directory.sync(&self.directory.snapshot_home)?;
        }
        self.directory.remove(&self.folder().join(EXPORTED))
    }

    fn refuse_foreign_files(&self) -> Result<(), StorageError> {
        let exported = self.read_export().map(|export| export.path);
        let mut files = self.directory.snapshots()?.into_iter().chain(self.logs()?);
        match files.find(|file| Some(&file.path) != exported.as_ref()) {
            Some(file) => Err(StorageError::UsedSinceMember { path: file.path, folder: FOLDER }),
            None => Ok(()),
        }
    }

    fn marker(&self) -> PathBuf {
        self.directory.log_home.join(MARKER)
    }

    /// Without the marker.
    fn logs(&self) -> Result<Vec<DataFile>, StorageError> {
        let mut logs = self.directory.logs()?;
        logs.retain(|log| log.path != self.marker());
        Ok(logs)
    }

    /// Many set-ups keep dataDir and not dataLogDir. A member then begins anew from what a clean
    /// stop has left, or else with nothing, for the others to fill.
    fn import_again(&self) -> Result<(), StorageError> {
        if !self.has_imported() {
            return Err(StorageError::MemberLogMissing(self.log_store()));
        }
        if !self.read_export().is_some_and(|it| it.path.exists()) {
            return self.copy_snapshot_aside();
        }
        self.directory.remove(&self.marker())?;
        let (imported, first) = (self.folder().join(IMPORTED), self.folder().join(FIRST_IMPORTED));
        match first.exists() {
            true => fs::remove_dir_all(&imported).context("remove", &imported)?,
            false => fs::rename(&imported, first).context("rename", &imported)?,
        }
        self.directory.sync(&self.folder())
    }

    /// The snapshot itself stays, since the log may only be on a volume that is not mounted.
    fn copy_snapshot_aside(&self) -> Result<(), StorageError> {
        let Some(index) = self.snapshot_indexes()?.into_iter().max() else { return Ok(()) };
        let (path, aside) = (self.snapshot_path(index), self.folder().join(WITHOUT_LOG));
        self.write_from(&aside, fs::File::open(&path).context("read", &path)?)?;
        tracing::warn!(
            "{} is missing, so this member needs the data of the others. Its last snapshot is kept \
             as {}",
            self.log_store().display(),
            aside.display()
        );
        Ok(())
    }

    fn read_export(&self) -> Option<Export> {
        let note = fs::read_to_string(self.folder().join(EXPORTED)).ok()?;
        let (name, cluster) = note.trim().split_once(' ')?;
        let (path, cluster) =
            (self.directory.snapshot_home.join(name), u64::from_str_radix(cluster, 16).ok()?);
        Some(Export { zxid: zxid_in_name(&path, SNAPSHOT)?, path, cluster })
    }

    fn write(&self, path: &Path, text: &str) -> Result<(), StorageError> {
        self.write_from(path, text.as_bytes())
    }

    fn write_from(&self, path: &Path, mut source: impl io::Read) -> Result<(), StorageError> {
        let unfinished = path.with_file_name("zoolet-member.tmp");
        TemporaryFile::write(&self.directory.disk, unfinished, |out| {
            io::copy(&mut source, out).map(drop)
        })
        .context("write", path)?
        .persist(path)
    }

    fn homes(&self) -> impl Iterator<Item = &PathBuf> {
        let Directory { snapshot_home, log_home, .. } = &self.directory;
        [snapshot_home].into_iter().chain((log_home != snapshot_home).then_some(log_home))
    }
}
