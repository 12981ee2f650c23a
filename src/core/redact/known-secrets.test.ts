import fc from "fast-check";
import { expect, test } from "vitest";
import { jsonWithoutSecrets, secretsIn, spellingsOf, withoutSecrets } from "./known-secrets.ts";

test("a command's and an environment's credentials are found, and their settings are not", () => {
  const command = ["server", "--token", "first-secret", "-psecond-secret", "postgres://me:third%2Fsecret@db/shop"];
  const env = {
    API_TOKEN: "fourth-secret",
    DATABASE: "mysql://me:fifth-secret@db",
    PWD: "/home/ann",
    MODE: "production",
  };
  const said = "first-secret second-secret third/secret fourth-secret fifth-secret in /home/ann for production";
  expect(withoutSecrets(said, spellingsOf(secretsIn(command, env)))).toBe(
    `${"<redacted> ".repeat(5)}in /home/ann for production`,
  );
});

test("a secret is hidden in JSON however it is escaped, and the rest keeps its bytes", () => {
  const secret = fc.string({ unit: "binary", maxLength: 12 }).map((text) => `sesame${text}!`);
  const escaped = (text: string) =>
    text.replace(/[^a-z ]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
  fc.assert(
    fc.property(secret, (secret) => {
      const json = (message: string) => `{"id":9007199254740993,"data":["\\u00e9",1.0],"message":"${message}"}`;
      expect(jsonWithoutSecrets(json(escaped(`no ${secret}`)), spellingsOf([secret]))).toBe(json("no <redacted>"));
    }),
  );
});
