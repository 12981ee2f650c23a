// A server whose every word comes from the test that listens on the given socket.
import { connect } from "node:net";

const test = connect({ path: process.argv[2], allowHalfOpen: true });
process.stdin.pipe(test);
test.pipe(process.stdout);
test.on("error", () => process.exit(1));
test.on("end", () => process.stdout.write("", () => process.exit(0)));
