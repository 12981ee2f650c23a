import { Badge } from "../../components/badge.tsx";
import { Facts } from "../../components/card.tsx";
import { Notice } from "../../components/notice.tsx";
import { Panel, Part } from "../../components/panel.tsx";
import type { CallDetail, Judgement } from "../../lib/answers.ts";
import { chance } from "../../lib/format.ts";
import { Recorded } from "./recorded.tsx";
import { whyNoMore } from "./why-not.ts";
import { EFFECTS, JUDGE } from "./words.ts";

export function CallPanel({ call }: { call: CallDetail }) {
  const { tool, effect, failed, args, result, judgement } = call;
  const badges = (
    <>
      <Badge tone={effect === "write" ? "warn" : "plain"}>{EFFECTS[effect]}</Badge>
      {failed && <Badge tone="bad">Failed</Badge>}
    </>
  );
  return (
    <Panel kind="The agent's call" title={tool} badges={badges} timing={call}>
      {judgement && <Verdict {...judgement} />}
      <Part title="Arguments">
        <Recorded label="the arguments" excerpt={args} />
      </Part>
      <Part title="Result">
        {result ? (
          <Recorded label="the result" excerpt={result} look="tall" />
        ) : (
          <p className="muted">No answer came.</p>
        )}
      </Part>
      <HandBack call={call} />
    </Panel>
  );
}

/** A message of the user's that could carry lookups. */
export function MessagePanel({ text, call }: { text: string; call: CallDetail }) {
  return (
    <Panel kind="Message" title="User">
      <p className="prose" dir="auto">
        {text}
      </p>
      <HandBack call={call} />
    </Panel>
  );
}

function HandBack({ call }: { call: CallDetail }) {
  const { handBack, lookups, inShadow } = call;
  return (
    handBack && (
      <Part title={lookups.length > 0 ? "Why it carried no more lookups" : "Why it carried no lookup"}>
        {inShadow && <p className="hint">In shadow, where lookups are decided and not made.</p>}
        {whyNoMore(call, handBack).map((text) => (
          <p key={text}>{text}</p>
        ))}
      </Part>
    )
  );
}

function Verdict({ outcome, enforced, probability, threshold, wordList, unanswered, flagged }: Judgement) {
  return (
    <Part title="The judge's verdict">
      <p>{JUDGE[outcome].meaning}</p>
      <Facts
        facts={{
          "The user agreed":
            probability !== undefined && `${chance(probability)} likely, and ${chance(threshold)} is needed`,
          "Why no answer": unanswered,
          "The reply": wordList && (wordList === "assent" ? "holds a word of assent" : "holds no word of assent"),
          "The judge": enforced ? "may refuse writes" : "only logs",
        }}
      />
      {flagged.map(({ argument, value, named }) => (
        <Notice
          key={argument + value}
          tone="warn"
          text={
            <>
              The argument <code>{argument}</code> is <code>{value}</code>, and the conversation named{" "}
              <code>{named.join(", ")}</code>.
            </>
          }
        />
      ))}
    </Part>
  );
}
