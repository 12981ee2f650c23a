const REDACTION_SALT = "STRETTO_REDACT_SALT";
export const ORACLE_KEY = "TYPESAFE_API_KEY";

/**
 * Our environment without our secrets, which a tool that shows its environment would put in the model's context and
 * in the log. The key is ours only if we ask the model; otherwise it was set for the server.
 */
export function serverEnvironment(asksModel: boolean): NodeJS.ProcessEnv {
  const secrets = asksModel ? [REDACTION_SALT, ORACLE_KEY] : [REDACTION_SALT];
  // On Windows a variable answers to its name in any case.
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => !secrets.includes(name.toUpperCase())));
}
