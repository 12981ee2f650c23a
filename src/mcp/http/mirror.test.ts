import { validateHeaderValue } from "node:http";
import fc from "fast-check";
import { expect, test } from "vitest";
import { decodeHeaderValue, encodeHeaderValue, marksOf, paramHeaders, standardHeaders } from "./mirror.ts";

test("any text crosses a header unchanged", () => {
  const wrapped = fc.string().map((text) => `=?base64?${text}?=`);
  fc.assert(
    fc.property(fc.oneof(fc.string(), fc.string({ unit: "binary" }), wrapped), (text) => {
      const header = encodeHeaderValue(text);
      validateHeaderValue("name", header);
      expect(decodeHeaderValue(header.trim())).toBe(text);
    }),
  );
  expect(["eu west", " padded "].map(encodeHeaderValue)).toEqual(["eu west", "=?base64?IHBhZGRlZCA=?="]);
});

test.each([
  ["tools/call", "n"],
  ["prompts/get", "n"],
  ["resources/read", "u"],
  ["tasks/cancel", "t"],
  ["tools/list", undefined],
])("Mcp-Name of %s is %s", (method, name) => {
  const params = { name: "n", uri: "u", taskId: "t" };
  expect(standardHeaders({ kind: "request", id: "1", method, params })["mcp-name"]).toBe(name);
});

const marked = (header: unknown, type: unknown = "string") => ({ type, "x-mcp-header": header });

test("marked arguments become headers, at any depth, unless absent or null", () => {
  const inner = { properties: { n: marked("N", "integer"), on: marked("On", "boolean") } };
  const properties = {
    inner,
    absent: marked("A"),
    empty: marked("E", ["string", "null"]),
    "x-mcp-header": { default: marked(1) },
  };
  const headers = paramHeaders(marksOf({ properties }) ?? [], { inner: { n: -7, on: false }, empty: null });
  expect(headers).toEqual({ "mcp-param-n": "-7", "mcp-param-on": "false" });
});

test.each([
  ["is empty", { properties: { a: marked("") } }],
  ["is not a header's name", { properties: { a: marked("A\r\nB") } }],
  ["repeats another", { properties: { a: marked("A"), b: marked("a") } }],
  ["is on a number", { properties: { a: marked("A", "number") } }],
  ["is on the root", marked("A")],
  ["is under items", { properties: { a: { items: marked("A") } } }],
  ["is under oneOf", { oneOf: [{ properties: { a: marked("A") } }] }],
])("a mark that %s makes the tool unusable", (_, schema) => {
  expect(marksOf(schema)).toBeUndefined();
});
