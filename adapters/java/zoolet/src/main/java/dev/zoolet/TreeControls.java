package dev.zoolet;

import com.google.gson.JsonObject;
import java.util.Base64;
import java.util.List;

/** Those of the {@link Controls} that read and edit the tree. */
abstract class TreeControls {
    private static final int ANY_VERSION = -1;

    final ControlClient control;

    TreeControls(ControlClient control) {
        this.control = control;
    }

    /** Describes a node, with the first page of its children. */
    public Node node(String path) {
        return new Node(get("tree" + at(path).query()));
    }

    /** Describes a node, with this page of its children. */
    public Node node(String path, int offset, int limit) {
        return new Node(get("tree" + at(path).with("offset", offset).with("limit", limit).query()));
    }

    /** A node's offset among its parent's children. */
    public int childIndex(String path) {
        return get("tree/index" + at(path).query()).get("index").getAsInt();
    }

    /** How many nodes are below a node. */
    public int countDescendants(String path) {
        return get("tree/descendants" + at(path).query()).get("count").getAsInt();
    }

    /** What a recursive delete would take, with the first 1,000 paths. */
    public Subtree subtree(String path) {
        return new Subtree(get("tree/subtree" + at(path).query()));
    }

    /** What a recursive delete would take, with at most {@code limit} paths. */
    public Subtree subtree(String path, int limit) {
        return new Subtree(get("tree/subtree" + at(path).with("limit", limit).query()));
    }

    /** Finds the paths that hold this text. */
    public Matches search(String text) {
        return new Matches(get("tree/search" + Fields.of("text", text).query()));
    }

    /** Finds at most {@code limit} paths that hold this text. */
    public Matches search(String text, int limit) {
        return new Matches(get("tree/search" + Fields.of("text", text).with("limit", limit).query()));
    }

    /** Finds the {@code limit} paths that match this text most closely, the closest first. */
    public Matches searchRanked(String text, int limit) {
        return new Matches(get("tree/search" + Fields.of("text", text).with("limit", limit).with("ranked", true).query()));
    }

    /** Creates a persistent node that is open to all. Like the other edits, it ignores ACLs and fires watches. */
    public void createNode(String path, byte[] data) {
        control.call("POST", "tree" + at(path).query(), encoded(data));
    }

    /** Creates a node, and those above it that are missing. */
    public void createNodeWithParents(String path, byte[] data) {
        control.call("POST", "tree" + at(path).with("parents", true).query(), encoded(data));
    }

    /** Replaces the data of a node. */
    public void setData(String path, byte[] data) {
        setData(path, data, Precondition.none());
    }

    /** Replaces the data of a node, if the node meets a precondition. */
    public void setData(String path, byte[] data, Precondition onlyIf) {
        control.call("PUT", "tree" + onlyIf.fields.with("path", path).query(), encoded(data));
    }

    /** Replaces the ACL of a node with entries such as {@code world:anyone:r}. */
    public void setAcl(String path, List<String> acl) {
        setAcl(path, acl, ANY_VERSION);
    }

    /** Replaces the ACL of a node, if the ACL has this version. */
    public void setAcl(String path, List<String> acl, int version) {
        setAcl(path, acl, Precondition.none().version(version));
    }

    /** Replaces the ACL of a node, if the node has this {@link Node#fingerprint}. */
    public void setAcl(String path, List<String> acl, String fingerprint) {
        setAcl(path, acl, Precondition.none().fingerprint(fingerprint));
    }

    /** Replaces the ACL of a node, if the node meets a precondition, whose version is that of the ACL. */
    public void setAcl(String path, List<String> acl, Precondition onlyIf) {
        control.call("PUT", "tree/acl" + onlyIf.fields.with("path", path).query(), Fields.of("acl", acl.toArray()));
    }

    /** Deletes a node that has no children. */
    public void deleteNode(String path) {
        deleteNode(path, Precondition.none());
    }

    /** Deletes a node that has no children, if it meets a precondition. */
    public void deleteNode(String path, Precondition onlyIf) {
        control.call("DELETE", "tree" + onlyIf.fields.with("path", path).query());
    }

    /** Deletes a node and all that is below it. */
    public void deleteRecursively(String path) {
        deleteRecursively(path, Precondition.none(), Integer.MAX_VALUE);
    }

    /** Deletes a node and all that is below it, if it meets a precondition, such as a {@link Subtree#fingerprint}. */
    public void deleteRecursively(String path, Precondition onlyIf) {
        deleteRecursively(path, onlyIf, Integer.MAX_VALUE);
    }

    /** Deletes a node and all that is below it, if it meets a precondition and has no more descendants than this. */
    public void deleteRecursively(String path, Precondition onlyIf, int maxDescendants) {
        Fields subtree = onlyIf.fields.with("path", path).with("recursive", true);
        control.call("DELETE", "tree" + subtree.with("maxDescendants", maxDescendants).query());
    }

    /** Adds the nodes of a fixture, given as YAML or JSON. */
    public void loadFixture(byte[] fixture) {
        control.call("POST", "fixture", encoded(fixture));
    }

    /** Makes a fixture the whole tree. Sessions expire. */
    public void replaceTree(byte[] fixture) {
        control.call("POST", "fixture?replace=true", encoded(fixture));
    }

    JsonObject get(String route) {
        return control.call("GET", route).getAsJsonObject();
    }

    static Fields at(String path) {
        return Fields.of("path", path);
    }

    private static Fields encoded(byte[] data) {
        return data == null ? Fields.of("data", null) : Fields.of("base64", Base64.getEncoder().encodeToString(data));
    }
}
