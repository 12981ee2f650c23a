import type { Tool } from "../../sessions/tool.ts";

/** Where a value stands: the keys that lead to it, the nearest first. */
export interface Place {
  key?: string;
  parent?: Place;
  /** Whether it is in the arguments of a call. */
  passed?: boolean;
}

export const ANYWHERE: Place = {};
/** In the conversation, or the text of an error or a notification. */
export const IN_MESSAGE: Place = {};
export const IN_ARGUMENTS: Place = { passed: true };

export const childPlace = (parent: Place, key: string): Place => ({ key, parent, passed: parent.passed });

/**
 * Is shown each piece of customers' data in a record, and gives the text that takes its place. Counting, rewriting
 * and checking are three visitors of one walk, so none of them can see a record differently.
 */
export interface Visitor {
  /** A whole value, such as a JSON string or a table's cell. */
  value(text: string, place: Place): string;
  /** A number, as its digits. What takes its place is a number too. */
  number(digits: string, place: Place): string;
  key(text: string, place: Place): string;
  /** Running text. */
  prose(text: string, place: Place): string;
  /** Text that nothing learns from, and that is hashed whole. */
  opaque(text: string): string;
  /** An id or a label of the record itself. It is kept, unless it repeats a customer's value. */
  label(text: string): string;
  /** Something was left out because it cannot be rewritten. */
  dropped?(what: string): void;
  /** What follows is of this conversation, where a session holds several, and otherwise of "". */
  entered?(conversation: string): void;
  /** A tool was listed or called. */
  declared?(tool: Tool): void;
  /** A value stands inside a text that `prose` is about to be given. */
  found?(text: string, isNumber: boolean, place: Place): void;
}
