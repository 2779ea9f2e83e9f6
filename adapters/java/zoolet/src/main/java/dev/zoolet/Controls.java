package dev.zoolet;

import com.google.gson.JsonObject;
import java.time.Duration;
import java.util.List;

/** The controls of a {@link ZooletServer}: one method for each route under /api. */
abstract class Controls extends TreeControls {
    Controls(ControlClient control) {
        super(control);
    }

    /** The live sessions. */
    public List<Session> sessions() {
        return Json.objects(control.call("GET", "sessions"), Session::new);
    }

    /** The live sessions that a filter selects. */
    public List<Session> sessions(SessionFilter filter) {
        return Json.objects(control.call("GET", "sessions" + filter.fields.query()), Session::new);
    }

    /** The watches of all sessions. */
    public List<Watch> watches() {
        return Json.objects(control.call("GET", "watches"), Watch::read);
    }

    /** A page of the watches. */
    public List<Watch> watches(int offset, int limit) {
        Fields page = Fields.of("offset", offset).with("limit", limit);
        return Json.objects(control.call("GET", "watches" + page.query()), Watch::read);
    }

    /** Ends a session. Returns once its ephemeral nodes are gone and the events are queued. */
    public void expire(long session) {
        onSession(session, "expire");
    }

    /** Ends the session that owns an ephemeral node, and returns its id. */
    public long expireOwner(String path) {
        return Json.id(control.call("POST", "tree/expire-owner" + at(path).query()).getAsJsonObject().get("session"));
    }

    /** Closes a session's connection. The session lives on, and its client may reconnect. */
    public void disconnect(long session) {
        onSession(session, "disconnect");
    }

    /** Cuts a session off: it hears nothing and cannot reconnect until {@link #heal}, and may expire. */
    public void partition(long session) {
        onSession(session, "partition");
    }

    /** Ends a {@link #partition}. */
    public void heal(long session) {
        onSession(session, "heal");
    }

    /** The ids of the sessions that are cut off, also those that have expired since. */
    public List<Long> partitions() {
        return Json.list(control.call("GET", "partitions"), Json::id);
    }

    /** Keeps sessions from timing out, such as while you sit at a breakpoint. */
    public void pauseExpiry() {
        control.call("POST", "expiry/pause");
    }

    /** Lets sessions time out again. */
    public void resumeExpiry() {
        control.call("POST", "expiry/resume");
    }

    /** Adds a fault rule. */
    public FaultRule addFault(Fault fault) {
        return FaultRule.read(control.call("POST", "faults", fault.fields).getAsJsonObject());
    }

    /** The fault rules, with how often each has fired. */
    public List<FaultRule> faults() {
        return Json.objects(control.call("GET", "faults"), FaultRule::read);
    }

    /** Removes the rule with this {@link FaultRule#id}. */
    public void removeFault(long id) {
        control.call("DELETE", "faults/" + id);
    }

    /** Removes every fault rule, and releases all that is held or delayed. */
    public void clearFaults() {
        control.call("DELETE", "faults");
    }

    /** A sentence for each sign that a test has not met its faults, such as a rule that never fired. */
    public List<String> notices() {
        return Json.strings(control.call("GET", "notices"));
    }

    /** The requests, replies and events that fault rules keep back, oldest first. */
    public List<Held> held() {
        return Json.objects(control.call("GET", "held"), Held::new);
    }

    /** Lets the item with this {@link Held#id} go on. */
    public void release(long id) {
        control.call("POST", "held/" + id + "/release");
    }

    /** Loses the item with this {@link Held#id}. Its connection closes, as after any loss. */
    public void dropHeld(long id) {
        control.call("POST", "held/" + id + "/drop");
    }

    /** The addresses that serve the tree. */
    public List<Endpoint> endpoints() {
        return Json.objects(control.call("GET", "endpoints"), Endpoint::new);
    }

    /** The endpoint with this name. */
    public Endpoint endpoint(String name) {
        return new Endpoint(get("endpoints/" + ControlClient.escape(name)));
    }

    /** Opens another endpoint, so that a test can give one client its own and cut that client off. */
    public Endpoint addEndpoint(String name) {
        return addEndpoint(Fields.of("name", name));
    }

    /** Opens another endpoint, which leads to this member of the ensemble. */
    public Endpoint addEndpoint(String name, int member) {
        return addEndpoint(Fields.of("name", name).with("member", member));
    }

    /** Drops an endpoint's clients and turns new ones away. It keeps its port. */
    public void stopEndpoint(int index) {
        onEndpoint(index, "stop");
    }

    /** Drops an endpoint's clients and refuses TCP, like a dead server. It keeps its port. */
    public void refuseEndpoint(int index) {
        onEndpoint(index, "refuse");
    }

    /** Makes an endpoint accept TCP and never answer, like a server that hangs. */
    public void silenceEndpoint(int index) {
        onEndpoint(index, "silence");
    }

    /** Lets a stopped, refusing or silent endpoint serve again. */
    public void startEndpoint(int index) {
        onEndpoint(index, "start");
    }

    /** Drops every connection as a restart would, and keeps the ports, data and sessions. */
    public void restart() {
        control.call("POST", "restart");
    }

    /** Takes the whole server down until {@link #endOutage}. No session expires meanwhile. */
    public void beginOutage() {
        control.call("POST", "outage/begin", Fields.NONE);
    }

    /** Takes the whole server down for this long, and returns at once. */
    public void beginOutage(Duration length) {
        control.call("POST", "outage/begin", Fields.of("ms", length.toMillis()));
    }

    /** Ends an outage. */
    public void endOutage() {
        control.call("POST", "outage/end");
    }

    /** The members of the ensemble. */
    public List<Member> members() {
        return Json.objects(control.call("GET", "members"), Member::new);
    }

    /** Stops a member. It refuses TCP, and an election follows if it was the leader. */
    public void stopMember(int id) {
        onMember(id, "stop");
    }

    /** Starts a stopped member. */
    public void startMember(int id) {
        onMember(id, "start");
    }

    /** Cuts a member off from the others, but not from its clients. */
    public void isolateMember(int id) {
        onMember(id, "isolate");
    }

    /** Ends an {@link #isolateMember}. */
    public void rejoinMember(int id) {
        onMember(id, "rejoin");
    }

    /** Makes a member trail the leader, so that it serves old data and late events. */
    public void lagMember(int id, Lag lag) {
        control.call("POST", "members/" + id + "/lag", lag.fields);
    }

    /** Brings a member level with the leader, and ends its lag. */
    public void catchUpMember(int id) {
        onMember(id, "catch-up");
    }

    /** Holds an election that this member wins. */
    public void electMember(int id) {
        onMember(id, "elect");
    }

    /** Decides how the next election goes. */
    public void planElection(Election election) {
        control.call("POST", "election", election.fields);
    }

    /** Moves the clock on: detached sessions, TTL nodes and containers that fall due go at once. */
    public void advanceClock(Duration by) {
        control.call("POST", "clock/advance", Fields.of("ms", by.toMillis()));
    }

    /** Returns to the fixture, or to an empty tree. Sessions expire, and fault rules and added endpoints go. */
    public void reset() {
        control.call("POST", "reset");
    }

    /** Saves the tree under a name. */
    public void checkpoint(String name) {
        control.call("PUT", checkpointRoute(name));
    }

    /** Returns to a {@link #checkpoint}. Sessions expire. */
    public void restore(String name) {
        control.call("POST", checkpointRoute(name) + "/restore");
    }

    /** The names of the checkpoints. */
    public List<String> checkpoints() {
        return Json.strings(control.call("GET", "checkpoints"));
    }

    /** Forgets a checkpoint. */
    public void deleteCheckpoint(String name) {
        control.call("DELETE", checkpointRoute(name));
    }

    /** Recent requests, results and events, oldest first. */
    public List<JournalEntry> journal() {
        return journal(JournalFilter.all());
    }

    /** The part of the journal that a filter selects, oldest first. */
    public List<JournalEntry> journal(JournalFilter filter) {
        return Json.objects(control.call("GET", "journal" + filter.fields.query()), JournalEntry::new);
    }

    /** The coordination bugs and risks that clients have shown so far, errors first. */
    public List<Finding> findings() {
        return Json.objects(control.call("GET", "findings"), Finding::new);
    }

    /** Starts checking afresh, and ends what has been allowed. */
    public void clearFindings() {
        control.call("DELETE", "findings");
    }

    /** Leaves out the findings of a rule, such as {@code polling}. */
    public void allow(String rule) {
        allow(rule, null);
    }

    /** Leaves out the findings of a rule for the paths that fit a glob. */
    public void allow(String rule, String glob) {
        sendAllow(rule, glob);
    }

    /**
     * One HTML page with the findings and the journal, which opens with no server. Each argument may be null.
     *
     * @param replay the command that runs the test again
     */
    public String report(String test, String failure, String output, String replay) {
        Fields story = Fields.NONE.given("test", test).given("failure", failure).given("output", output);
        return control.call("POST", "report", story.given("replay", replay)).getAsJsonObject().get("html").getAsString();
    }

    /** The oldest release of ZooKeeper that has every request sent since the start or the last reset. */
    public OldestRelease oldestRelease() {
        return new OldestRelease(get("oldest-release"));
    }

    /** Counts of what the server holds, and of what it has done. */
    public Stats stats() {
        return new Stats(get("stats"));
    }

    /** Waits until a node exists. */
    public Node waitForNode(String path, Duration timeout) {
        return new Node(waitFor("node", at(path), timeout));
    }

    /** Waits until a node does not exist. */
    public void waitForNoNode(String path, Duration timeout) {
        control.call("GET", waitRoute("no-node", at(path), timeout));
    }

    /** Waits until a node has exactly this many children. */
    public Node waitForChildren(String path, int count, Duration timeout) {
        return new Node(waitFor("children", at(path).with("count", count), timeout));
    }

    /** Waits until some session watches a path. */
    public Watch waitForWatch(String path, Duration timeout) {
        return Watch.read(waitFor("watch", at(path), timeout));
    }

    /** Waits until the rule with this {@link FaultRule#id} has fired at least this often. */
    public FaultRule waitForFault(long id, long fired, Duration timeout) {
        return FaultRule.read(waitFor("fault", Fields.of("id", id).with("fired", fired), timeout));
    }

    /** Waits until something is held, and returns the oldest such item. */
    public Held waitForHeld(Duration timeout) {
        return new Held(waitFor("held", Fields.NONE, timeout));
    }

    /** Waits until the rule with this {@link FaultRule#id} holds something, and returns the oldest such item. */
    public Held waitForHeld(long rule, Duration timeout) {
        return new Held(waitFor("held", Fields.of("rule", rule), timeout));
    }

    /** Waits until a session is connected, and returns the newest such session. */
    public Session waitForSession(Duration timeout) {
        return new Session(waitFor("session", Fields.NONE, timeout));
    }

    /** Waits until a session is connected to the endpoint with this name, and returns the newest. */
    public Session waitForSession(String endpoint, Duration timeout) {
        return new Session(waitFor("session", Fields.of("endpoint", endpoint), timeout));
    }

    /** Waits until the journal has an entry that a filter selects, and returns the first. */
    public JournalEntry waitForJournal(JournalFilter filter, Duration timeout) {
        return new JournalEntry(waitFor("journal", filter.fields, timeout));
    }

    String controlAddress() {
        return control.address();
    }

    void sendAllow(String rule, String glob) {
        control.call("POST", "findings/allow", Fields.of("rule", rule).given("path", glob));
    }

    private JsonObject waitFor(String what, Fields fields, Duration timeout) {
        return get(waitRoute(what, fields, timeout));
    }

    private Endpoint addEndpoint(Fields fields) {
        return new Endpoint(control.call("POST", "endpoints", fields).getAsJsonObject());
    }

    private void onEndpoint(int index, String action) {
        control.call("POST", "endpoints/" + index + "/" + action);
    }

    private void onMember(int id, String action) {
        control.call("POST", "members/" + id + "/" + action);
    }

    private void onSession(long session, String action) {
        control.call("POST", "sessions/" + Json.hex(session) + "/" + action);
    }

    private static String checkpointRoute(String name) {
        return "checkpoints/" + ControlClient.escape(name);
    }

    private static String waitRoute(String what, Fields fields, Duration timeout) {
        return "wait/" + what + fields.with("timeoutMs", timeout.toMillis()).query();
    }
}
