import { expect, test } from "vitest";
import { proxyFor } from "./proxy-variables.ts";

test.each([
  ["https://a.example", { HTTPS_PROXY: "http://p:1", HTTP_PROXY: "http://p:2" }, "http://p:1/"],
  ["https://a.example", { HTTP_PROXY: "http://p:2" }, undefined],
  ["http://a.example", { http_proxy: "p:1", HTTP_PROXY: "p:2" }, "http://p:1/"],
  ["http://a.example", { HTTP_PROXY: "", ALL_PROXY: "https://p" }, "https://p/"],
])("%s with %j goes through %s", (url, env, proxy) => {
  expect(proxyFor(new URL(url), env)?.href).toBe(proxy);
});

test.each([
  ["*", "a.example", true],
  ["other, Example", "a.example", true],
  [".example", "a.example", true],
  ["*.example", "a.example", true],
  ["ample", "a.example", false],
  ["a.example:80", "a.example", true],
  ["a.example:81", "a.example", false],
  ["::1", "[::1]:8", true],
  ["[::1]:8", "[::1]:8", true],
  ["10.0.0.0/8", "10.1.2.3", true],
  ["10.0.0.0/8", "11.1.2.3", false],
  ["10.0.0.0/99,/,", "10.1.2.3", false],
])("NO_PROXY=%s exempts %s: %s", (NO_PROXY, host, exempt) => {
  expect(proxyFor(new URL(`http://${host}`), { NO_PROXY, HTTP_PROXY: "p" }) === undefined).toBe(exempt);
});

test("a proxy of another kind is refused without quoting its password", () => {
  const choose = () => proxyFor(new URL("http://a.example"), { ALL_PROXY: "socks5://me:hush@p" });
  expect(choose).toThrow(/^(?!.*hush).*ALL_PROXY.*NO_PROXY/);
});
