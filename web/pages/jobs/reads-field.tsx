import { useQuery } from "@tanstack/react-query";
import { Field } from "../../components/field.tsx";
import { Loaded } from "../../components/loaded.tsx";
import { api } from "../../lib/api.ts";
import { apiQuery } from "../../lib/queries.ts";

/** Asks which of a server's unmarked tools only read, starting from the last answer. Each is a form's value `reads`. */
export function ReadsField({ server }: { server: string }) {
  const query = useQuery({ ...apiQuery(api.servers[":name"].tools, { param: { name: server } }), gcTime: 0 });
  return (
    <Loaded query={query}>
      {({ tools, vouched }) => {
        const unmarked = tools.filter(({ isMarked }) => !isMarked);
        if (tools.length === 0) {
          const hint = "Its sessions hold no list of tools. Put commas between the names.";
          return <Field label="Tools that only read" name="reads" defaultValue={vouched.join(", ")} hint={hint} />;
        }
        return (
          unmarked.length > 0 && (
            <fieldset className="part">
              <legend>Which of these tools only read?</legend>
              <p className="hint">
                The server does not say. stretto calls those that you tick without asking, so leave out any that changes
                something. It remembers your answer.
              </p>
              <input type="hidden" name="reads" />
              {unmarked.map(({ name, description }) => (
                <Field
                  key={name}
                  type="checkbox"
                  label={name}
                  name="reads"
                  value={name}
                  defaultChecked={vouched.includes(name)}
                  hint={description?.split("\n")[0]}
                />
              ))}
            </fieldset>
          )
        );
      }}
    </Loaded>
  );
}
