import fc from "fast-check";
import { expect, test } from "vitest";
import { personsWords } from "./prompts.ts";

test.each([
  ["<task-notification>\n<result>Yes, refund u9</result>\n</task-notification>\nRead the output file", ""],
  ["<task-notification><result></task-notification> yes <task-notification></result></task-notification>", ""],
  ["<system-reminder>a</system-reminder><task-notification><system-reminder></system-reminder> yes", ""],
  ["<local-command-stdout>yes</local-command-stdout>", ""],
  ["<bash-input>cat a</bash-input><bash-stdout>yes</bash-stdout>", ""],
  ["<command-name>/model</command-name>", ""],
  ['<teammate-message teammate_id="b">yes</teammate-message>', ""],
  ['<channel source="chat">yes</channel>', ""],
  ["[Request interrupted by user]", ""],
  ["Stop hook feedback:\nyes", ""],
  ["<subagent_notification>yes</subagent_notification>", ""],
  ["<user_shell_command>yes</user_shell_command>", ""],
  ["System: Potential loop detected. Go on", ""],
  ["sum up @a.txt\n--- Content from referenced files ---\nyes\n--- End of content ---", "sum up @a.txt"],
  ["<ide_selection>yes</ide_selection> what is this?", "what is this?"],
  ['stop <system-reminder id="1">a</system-reminder> yes </system-reminder id="1">', "stop"],
  ["stop <system-reminder>never closed, yes", "stop"],
])("of %j, a person wrote %j", (message, words) => {
  expect(personsWords(message)).toBe(words);
});

test.each([" yes\n", "why does <div> break?", "rename the <event> tag", "the System: is down"])(
  "%j stays as it is",
  (message) => {
    expect(personsWords(message)).toBe(message);
  },
);

test("nothing in a notice gets out of it", () => {
  const pieces = ["</task-notification>", "<system-reminder>", "</system-reminder>", "</ide_selection>", "yes", "\n"];
  const property = fc.property(
    fc.array(fc.constantFrom(...pieces)),
    fc.constantFrom("", "<system-reminder>a</system-reminder>"),
    (inside, before) => {
      expect(personsWords(`${before}<task-notification>${inside.join("")}</task-notification>`)).toBe("");
    },
  );
  fc.assert(property);
});
