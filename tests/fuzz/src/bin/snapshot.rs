#![no_main]
zoolet_fuzz::target!(snapshot);
