//! The arguments that scripts draw from, as words of the script language.

pub const NAMES: &[&str] =
    &["a", "b", "c", "ab", "a", "b", "c", "Aa", "BB", "é", "...", ".x", "%20", "日本"];

pub const BUILT_IN_PATHS: &[&str] =
    &["/", "/", "/zookeeper", "/zookeeper/quota", "/zookeeper/config"];

pub const MALFORMED_PATHS: &[&str] = &[
    "null", "\"\"", "a", "a/b", "//", "//a", "/.", "/..", "%00", "%20", "%20/%20", "%09/", "%C2%A0",
];

/// Appended to a good path. The characters lie on each side of each edge of the refused ranges.
/// None is above U+FFFF, which Apache would echo as invalid UTF-8.
pub const ODD_SUFFIXES: &[&str] = &[
    "/",
    "/",
    "//b",
    "/.",
    "/..",
    "/./b",
    "/../b",
    "%00",
    "/%00/b",
    "%01",
    "%1F",
    "~",
    "%7F",
    "%C2%9F",
    "%C2%A0",
    "%ED%9F%BF",
    "%EE%80%80",
    "%EF%A3%BF",
    "%EF%A4%80",
    "%EF%BF%AF",
    "%EF%BF%B0",
    "%FF",
    "%C3",
    "%E2%82",
    "%C0%80",
    "%ED%A0%80",
    "%F4%90%80%80",
];

pub const DATA: &[&str] = &["null", "\"\"", "x", "y", "hello", "%00%FF", "0123456789", "z*300"];

/// `u:p` is the super user where there is one.
pub const CREDENTIALS: &[&str] = &[
    "u:p",
    "alice:one",
    "alice:one",
    "bob:two",
    "bob:two",
    "alice:wrong",
    "carol:a:b",
    "dave",
    "\"\"",
    ":",
    ":p",
    "é:é",
    "e%FF:%FF",
];

/// Schemes and ids that are valid in every profile.
pub const GRANTEES: &[&str] = &[
    "world:anyone",
    "world:anyone",
    "world:anyone",
    "auth:\"\"",
    "auth:null",
    "auth:anything",
    "digest:u:Jq7wMyA/w2Vd5WIDAKdu4OIIFEQ=",
    "digest:alice:Cuk7ajo4ciREnCr0kLoqUur5dbU=",
    "digest:bob:yqVrLFrvoaI9z9fohteaNPJvRu8=",
    "ip:127.0.0.1",
    "ip:127.0.0.0/8",
    "ip:10.0.0.0/8",
];

/// Ids at the edge of what each scheme takes.
pub const ODD_GRANTEES: &[&str] = &[
    "world:someone",
    "world:null",
    "world:\"\"",
    "null:anyone",
    "\"\":anyone",
    "World:anyone",
    "super:\"\"",
    "nobody:x",
    "digest:null",
    "digest:\"\"",
    "digest:u",
    "digest:u:",
    "digest::p",
    "digest:u:p:",
    "digest:u:p::",
    "digest:u:p:q",
    "digest:u::p",
    "digest::",
    "digest:u:p%0Aq",
    "ip:null",
    "ip:\"\"",
    "ip:localhost",
    "ip:127.0.0",
    "ip:127.0.0.1.",
    "ip:127.0.0.256",
    "ip:127.000.0.01",
    "ip:+127.0.0.1",
    "ip:127.-0.0.1",
    "ip:127.0.0.1/",
    "ip:127.0.0.1/32",
    "ip:127.0.0.1/33",
    "ip:127.0.0.1/-1",
    "ip:127.0.0.1/+8",
    "ip:127.0.0.1/8/8",
    "ip:0.0.0.0/0",
    "ip:127.0.0.0/31",
    "ip:127.0.0.2/31",
    "ip:::1",
    "ip:::/0",
    "ip:::1/128",
    "ip:::1/129",
    "ip:1:2:3:4:5:6:7:8",
    "ip:1:2:3:4:5:6:7",
    "ip:1:2:3:4:5:6:7::",
    "ip:1::2::3",
    "ip:::12345",
    "ip:::ffff:127.0.0.1",
    "ip:fe80::1%251",
    "ip:[::1]",
    "ip::1",
    "ip::::",
    "ip:::00001",
    "sasl:bob",
    "sasl:a/b@R",
    "sasl:a/b",
    "sasl:a@R",
    "sasl:a@b@c",
    "sasl:a/b/c@R",
    "sasl:\"\"",
    "sasl:null",
    "x509:CN=a",
    "x509:CN=a%2CO=b",
    "x509:a",
    "x509:\"\"",
    "x509:null",
];

pub const PERMS: &[i32] = &[31, 31, 31, 31, 1, 2, 4, 8, 16, 15, 30, 29, 27, 23, 17, 0, -1, 32];

pub const TTLS: &[i64] = &[1, 5000, 3_600_000, (1 << 40) - 1, 1 << 40, 0, -1, i64::MIN, i64::MAX];

/// Before 3.7, Apache can parse only the first six.
pub const QUOTA_LIMITS: &[&str] = &[
    "count=1,bytes=1",
    "count=-1,bytes=-1=;byteHardLimit=-1;countHardLimit=2",
    "count=-1,bytes=-1=;byteHardLimit=-1;countHardLimit=6",
    "count=-1,bytes=-1=;byteHardLimit=10;countHardLimit=-1",
    "count=-1,bytes=-1=;byteHardLimit=320;countHardLimit=12",
    "count=2,bytes=5=;byteHardLimit=0;countHardLimit=0",
    "countHardLimit=3",
    "byteHardLimit=+20,,other=1;",
    "countHardLimit=1;countHardLimit=9",
    "count==1;byteHardLimit=8",
    ",countHardLimit=1",
    "countHardLimit=",
    "countHardLimit=x",
    "nonsense",
    ";",
    "\"\"",
    "null",
];

/// Only what Apache can parse: anything else in a stats node stops it at the next write.
/// Before 3.7, that is the first three.
pub const QUOTA_USAGE: &[&str] =
    &["count=0,bytes=0", "count=5,bytes=100", "count=-7,bytes=-1", "count=1", "z=2;b=1", "\"\""];

/// Requests after which a server closes the connection.
pub const FATAL_ACTIONS: &[&str] = &[
    "0",
    "10",
    "23",
    "999",
    "-1",
    "-2",
    "check /a",
    "auth scheme=nobody",
    "auth scheme=world credential=anyone",
    "auth scheme=null",
    "auth scheme=sasl",
    "auth scheme=x509",
    "auth scheme=auth",
    "auth scheme=super",
    "auth credential=null",
    "auth credential=u:p cut=1",
    "sasl token=null",
    "sasl token=x cut=1",
    "bytes %00%00%00%00",
    "bytes %FF%FF%FF%FF",
    "bytes %00%10%00%00",
    "bytes %00%00%00%04ping",
];

/// Each starts with a length that no string or list can have.
pub const BAD_LENGTHS: &[&str] =
    &["%FF%FF%FF%FE", "%7F%FF%FF%FF", "%00%00%01%00/a", "%80%00%00%00"];
