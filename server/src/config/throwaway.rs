//! A server for one run, which shares nothing with the server that its zoo.cfg was written for.

use super::Config;
use super::directories::is_same;
use super::raw::Port;

impl Config {
    /// Drops the directories and addresses that have been set so far. The data is kept in memory,
    /// and each port that was to open is a free one on 127.0.0.1. What is set afterwards counts.
    ///
    /// Use it to test with the zoo.cfg of a real server, whose data a reset would replace.
    ///
    /// ```no_run
    /// let config = zoolet::Config::from_file("zoo.cfg")?.throwaway();
    /// assert_eq!(config.data_directory(), None);
    /// # Ok::<(), zoolet::ConfigError>(())
    /// ```
    #[must_use]
    pub fn throwaway(mut self) -> Self {
        let free = |is_open: bool| Port { host: None, port: is_open.then_some(0) };
        let is_secure = self.secure_client_address().is_some();
        let is_plain = self.client_address().is_some() || !is_secure;
        let directories = self.storage.data_dir.take().zip(self.storage.log_dir.take());
        let raw = &mut self.raw;
        raw.unused_directories = directories.filter(|(data, log)| !is_same(data, log));
        (raw.throwaway, raw.in_memory) = (true, true);
        (raw.client, raw.secure) = (free(is_plain), free(is_secure));
        (raw.server_line_client, raw.server_line_secure) = (free(false), free(false));
        raw.server_line_error = None;
        raw.admin = free(self.deployed || raw.admin.port.is_some());
        raw.metrics = free(self.monitoring.metrics.is_some());
        let members = self.ensemble.servers.values_mut();
        members.flat_map(|member| &mut member.client).for_each(|address| address.port = 0);
        self.endpoints.clear();
        self.control_listen.iter_mut().for_each(|address| address.set_port(0));
        self.derive();
        self
    }
}
