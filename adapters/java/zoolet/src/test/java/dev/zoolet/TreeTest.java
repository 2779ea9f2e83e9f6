package dev.zoolet;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.lang.reflect.Method;
import java.util.List;
import java.util.Optional;
import org.apache.zookeeper.data.Stat;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(ZooletExtension.class)
class TreeTest extends WithClients {
    @Test
    void textBytesAndNullComeBackAsTheyWereStored(ZooletServer server) {
        server.createNode("/a b", "héllo".getBytes(UTF_8));
        assertEquals(Optional.of("héllo"), server.node("/a b").text());
        for (byte[] data : List.of("héllo".getBytes(UTF_8), new byte[] {-1, 0}, new byte[0])) {
            server.setData("/a b", data);
            assertArrayEquals(data, server.node("/a b").data());
        }
        server.setData("/a b", null);
        assertNull(server.node("/a b").data());
    }

    @Test
    void anEditChecksTheVersionIfGivenOne(ZooletServer server) {
        server.createNode("/a", null);
        server.setData("/a", new byte[1], Precondition.none().version(0));
        assertThrows(ZooletException.class, () -> server.deleteNode("/a", Precondition.none().version(0)));
        server.setAcl("/a", List.of("world:anyone:r"));
        assertEquals(List.of("world:anyone:r"), server.node("/a").acl());
        server.deleteNode("/a");
        assertThrows(ZooletException.class, () -> server.node("/a"));
    }

    @Test
    void aNodeHasTheStatThatAClientSeesAndPagesOfChildren(ZooletServer server) throws Exception {
        List.of("/a", "/a/x", "/a/y").forEach(path -> server.createNode(path, new byte[2]));
        Stat seen = connect(server).checkExists().forPath("/a");
        Node node = server.node("/a", 1, 1);
        NodeStat stat = node.stat();
        assertEquals(
                List.of(seen.getCzxid(), seen.getPzxid(), seen.getMtime(), seen.getCversion(), seen.getNumChildren()),
                List.of(stat.czxid(), stat.pzxid(), stat.mtime().toEpochMilli(), stat.cversion(), stat.numChildren()));
        assertEquals(List.of("y"), node.children().stream().map(Child::name).toList());
        assertEquals(List.of("/a/x", "/a/y"), server.search("/a/").paths());
        assertFalse(server.search("/a/", 1).complete());
    }

    @Test
    void aSubtreeIsMadeCountedAndDeleted(ZooletServer server) {
        server.createNodeWithParents("/a/b/c", null);
        assertEquals(List.of(2, 1), List.of(server.countDescendants("/a"), server.childIndex("/zookeeper")));
        assertEquals(List.of("/a/b/c"), server.searchRanked("c", 1).paths());

        long czxid = server.node("/a").stat().czxid();
        Precondition another = Precondition.none().czxid(czxid + 1);
        assertThrows(ZooletException.class, () -> server.deleteRecursively("/a", another, 2));
        assertThrows(ZooletException.class, () -> server.deleteRecursively("/a", Precondition.none(), 1));
        server.setData("/a", null, Precondition.none().czxid(czxid));
        server.deleteRecursively("/a");
        assertEquals(List.of("zookeeper"), topLevel(server));
    }

    @Test
    void aFingerprintGuardsANodeOrASubtree(ZooletServer server) {
        server.createNodeWithParents("/a/b", null);
        Subtree seen = server.subtree("/a");
        assertEquals(List.of(2, List.of("/a", "/a/b")), List.of(seen.count(), seen.paths()));
        String leaf = server.node("/a/b").fingerprint();
        server.setData("/a/b", new byte[1], Precondition.none().fingerprint(leaf));

        assertThrows(ZooletException.class, () -> server.setAcl("/a/b", List.of("world:anyone:r"), leaf));
        Precondition stale = Precondition.none().fingerprint(seen.fingerprint());
        assertThrows(ZooletException.class, () -> server.deleteRecursively("/a", stale));
        server.deleteRecursively("/a", Precondition.none().fingerprint(server.subtree("/a").fingerprint()));
        assertEquals(List.of("zookeeper"), topLevel(server));
    }

    @Test
    void aFixtureAddsToTheTreeOrReplacesIt(ZooletServer server) {
        server.createNode("/kept", null);
        server.loadFixture("/added: yes".getBytes(UTF_8));
        assertEquals(List.of("added", "kept", "zookeeper"), topLevel(server));
        server.replaceTree("/only: yes".getBytes(UTF_8));
        assertEquals(List.of("only", "zookeeper"), topLevel(server));
    }

    @Test
    void everyAccessorFindsItsFieldInTheReply(ZooletServer server) throws Exception {
        Node root = server.node("/");
        Member member = server.members().get(0);
        Child child = root.children().get(0);
        for (Reply reply : List.of(root, root.stat(), child, member, server.stats(), server.search("z"))) {
            for (Method accessor : reply.getClass().getDeclaredMethods()) {
                if (!accessor.isSynthetic()) {
                    accessor.invoke(reply);
                }
            }
        }
        assertEquals(Node.Kind.PERSISTENT, root.kind());
    }

    private static List<String> topLevel(ZooletServer server) {
        return server.node("/").children().stream().map(Child::name).toList();
    }
}
