/** Assent wherever they stand in a clause. */
const ASSENT =
  /\b(?:yes|yeah|yep|yup|go ahead|go for it|proceed|do it|do that|do so|please do|sounds? (?:good|great|perfect|fine|right)|looks? (?:good|great|correct|right)|that works|(?:i|we)(?: \w+)? (?:confirm|agree|approve|accept|authori[sz]e)|(?:that|this|it|everything|all)(?:'s| is| are)(?: all)? (?:correct|right|fine|ok|okay|perfect)|lgtm)\b/;

/** Assent only when they are the whole clause: "sure" is, and "make sure" is not. */
const BARE_ASSENT =
  /^(?:(?:ok|okay|sure|sure thing|fine|alright|all right|absolutely|certainly|definitely|of course|correct|confirm|confirmed|agreed|approved|y)(?: please| then| thanks| thank you)?|[👍✅]\S*)$/u;

/** Before words of assent, these reverse them. */
const NEGATION = /\b(?:not|never|cannot|dont|cant|wont|rather than)\b|n't\b/;

/** Before words of assent, these put them off. */
const CONDITION = /\b(?:if|before|until|unless|whether|when|once|how|maybe|perhaps)\b/;

const DISSENT =
  /^(?:wait|stop|hold on|hold off|hang on|never ?mind|not (?:yet|now)|maybe|don't|do not)$|\b(?:not (?:\w+ )?(?:sure|certain|ok|okay|correct|right)|unsure|changed my mind|let me think)\b/;

/**
 * Whether a reply assents, by its English words alone. The last clause that leans either way decides,
 * so "yes, but wait" does not assent, and "no other changes, go ahead" does.
 */
export function assents(reply: string): boolean {
  const text = reply
    .toLowerCase()
    .replaceAll("’", "'")
    .replace(/[*_"“”]/g, "");
  const clauses = [...text.matchAll(/([^.,;:!?()\n—–]+)(\??)/g)].flatMap(([, clause = "", mark]) => {
    return clause.split(/\b(?:but|so|and|actually)\b(?= )/).map((part) => ({ words: part.trim(), asks: mark === "?" }));
  });
  const spoken = clauses.filter(({ words }) => words);
  // A "no" in the middle usually answers some other question, such as "anything else?".
  if (/^no(?:pe)?$/.test(spoken.at(-1)?.words ?? "")) return false;
  return spoken.map(({ words, asks }) => leaning(words, asks)).findLast((lean) => lean !== undefined) ?? false;
}

function leaning(clause: string, asks: boolean): boolean | undefined {
  if (DISSENT.test(clause)) return false;
  const found = ASSENT.exec(clause);
  if (!found) return BARE_ASSENT.test(clause) && !asks ? true : undefined;
  const lead = clause.slice(0, found.index + found[0].lastIndexOf(" ") + 1);
  if (NEGATION.test(lead)) return false;
  return CONDITION.test(lead) || (asks && found[0] !== "yes") ? undefined : true;
}
