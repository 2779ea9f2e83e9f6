use zoolet_parity::ZooletServers;
use zoolet_parity::transcript::Transcript;

#[test]
fn zoolet_gives_the_answers_recorded_from_apache() {
    let transcripts = Transcript::recorded().unwrap();
    assert!(!transcripts.is_empty());
    let difference = |transcript: &Transcript| {
        let mut zoolet = ZooletServers::new(transcript.profile).unwrap();
        transcript.difference(&transcript.replay(&mut zoolet).unwrap())
    };
    let differences: Vec<_> = transcripts.iter().filter_map(difference).collect();
    assert!(differences.is_empty(), "{}", differences.join("\n\n"));
}
