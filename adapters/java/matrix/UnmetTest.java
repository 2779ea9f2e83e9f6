import dev.zoolet.Fault;
import dev.zoolet.ZooletExtension;
import dev.zoolet.ZooletServer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** Added to a copy of the example, whose build must then show the notices on its console. */
@ExtendWith(ZooletExtension.class)
class UnmetTest {
    @Test
    void passesWithoutMeetingItsFault(ZooletServer server) {
        server.addFault(Fault.dropReply());
    }
}
