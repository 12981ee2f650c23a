const tool = (name, readOnlyHint = true) => ({ name, inputSchema: { type: "object" }, annotations: { readOnlyHint } });

export const TOOLS = {
  desk: [tool("get_ticket"), tool("search"), tool("close_ticket", false)],
  crm: [tool("get_customer"), tool("search")],
  billing: [tool("get_invoice"), tool("refund", false)],
};

export function dataFor(name, id) {
  if (name === "get_ticket" || name === "close_ticket") return { customer: `customer-of-${id}` };
  return name === "get_customer" ? { invoices: [`invoice-a-${id}`, `invoice-b-${id}`] } : { done: name };
}
