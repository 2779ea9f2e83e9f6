#![no_main]
zoolet_fuzz::target!(requests);
