// A tool can fail in two ways: with a JSON-RPC error, or with a result marked `isError`. A success is neither.

/** The result of a call that must have succeeded. */
export function successOf(answer: { result?: any }): any {
  if (answer.result && !answer.result.isError) return answer.result;
  throw new Error(`The call failed: ${JSON.stringify(answer).slice(0, 1000)}`);
}

/** Makes an SDK client's `callTool` reject an `isError` result, as it does a JSON-RPC error. */
export function rejectingToolErrors<Client extends { callTool(...args: any[]): Promise<any> }>(client: Client): Client {
  const callTool = client.callTool.bind(client);
  client.callTool = async (...args) => successOf({ result: await callTool(...args) });
  return client;
}
