// Stands in for a model, so that the examples run without a key.

/**
 * Reads the customer, then each of their orders, and then replies. Like a model, it skips what it has already been
 * shown. `shown` is the text of the tool results so far. Returns `{ name, args }` for a call, or `{ reply }`.
 */
export function nextStep(question, shown) {
  if (shown.length === 0) return { name: "get_customer", args: { customer_id: question.match(/C\d+/)[0] } };
  const { orders } = JSON.parse(shown[0].split("\n")[0]);
  const unread = orders.find((id) => !shown.some((text) => text.includes(`{"id":"${id}"`)));
  return unread ? { name: "get_order", args: { order_id: unread } } : { reply: `You have ${orders.length} orders.` };
}
