#![no_main]
zoolet_libfuzzer::target!(requests);
