// Makes a self-signed certificate for 127.0.0.1, so that the repository holds no key and tests need no openssl.
import { generateKeyPairSync, sign, X509Certificate } from "node:crypto";

function der(tag: number, ...parts: Buffer[]): Buffer {
  const body = Buffer.concat(parts);
  const size = body.length;
  const length = size < 0x80 ? [size] : size < 0x100 ? [0x81, size] : [0x82, size >> 8, size & 0xff];
  return Buffer.concat([Buffer.of(tag, ...length), body]);
}

const sequence = (...parts: Buffer[]) => der(0x30, ...parts);
const oid = (hex: string) => der(0x06, Buffer.from(hex, "hex"));

export function selfSigned(): { key: string; cert: string } {
  const { privateKey, publicKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  const ecdsaWithSha256 = sequence(oid("2a8648ce3d040302"));
  const commonName = sequence(der(0x31, sequence(oid("550403"), der(0x0c, Buffer.from("stretto test")))));
  const validity = sequence(der(0x17, Buffer.from("200101000000Z")), der(0x18, Buffer.from("99991231235959Z")));
  const altName = sequence(oid("551d11"), der(0x04, sequence(der(0x87, Buffer.of(127, 0, 0, 1)))));
  const [version, serial] = [der(0xa0, der(0x02, Buffer.of(2))), der(0x02, Buffer.of(1))];
  const key = publicKey.export({ type: "spki", format: "der" });
  const signed = sequence(
    version,
    serial,
    ecdsaWithSha256,
    commonName,
    validity,
    commonName,
    key,
    der(0xa3, sequence(altName)),
  );
  const certificate = sequence(signed, ecdsaWithSha256, der(0x03, Buffer.of(0), sign("sha256", signed, privateKey)));
  return {
    key: String(privateKey.export({ type: "pkcs8", format: "pem" })),
    cert: new X509Certificate(certificate).toString(),
  };
}
