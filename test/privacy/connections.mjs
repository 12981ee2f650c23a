// Loaded into the proxy by --import. It notes every attempt to reach the network, and lets it go on.
import dgram from "node:dgram";
import dns from "node:dns";
import { appendFileSync } from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import net from "node:net";

function watch(owner, name) {
  const original = owner[name];
  owner[name] = function (...args) {
    appendFileSync(process.env.CONNECTIONS_FILE, `${name}\n`);
    return original.apply(this, args);
  };
}

appendFileSync(process.env.CONNECTIONS_FILE, "");
watch(net.Socket.prototype, "connect");
watch(net.Server.prototype, "listen");
watch(dgram.Socket.prototype, "send");
for (const resolver of [dns, dns.promises]) for (const name of ["lookup", "resolve", "resolve4"]) watch(resolver, name);
syncBuiltinESMExports();
