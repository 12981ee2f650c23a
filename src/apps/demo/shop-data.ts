import { seededRandom } from "../../util/random.ts";

interface Customer {
  id: string;
  name: string;
  email: string;
  orders: string[];
}

export interface Order {
  id: string;
  item: string;
  status: "packing" | "shipped" | "cancelled";
  parcel?: string;
}

export interface Parcel {
  id: string;
  at: string;
  days_left: number;
}

const CUSTOMERS = 60;
const ITEMS = ["kettle", "desk lamp", "backpack", "umbrella", "radio", "blanket", "teapot", "notebook", "scarf"];
const PLACES = ["the north depot", "the harbour", "the sorting centre", "the local post office"];

/** The shop's records, the same every time. Every fourth customer's latest order has not left yet. */
export function shopData() {
  const random = seededRandom(7);
  const draw = (count: number) => Math.floor(random() * count);
  const customers: Customer[] = [];
  const orders = new Map<string, Order>();
  const parcels = new Map<string, Parcel>();
  for (let number = 1; number <= CUSTOMERS; number++) {
    const firstItem = draw(ITEMS.length);
    const own = Array.from({ length: 2 + draw(2) }, (_, place): Order => {
      const [id, item] = [`A${1000 + 10 * number + place}`, ITEMS[(firstItem + place) % ITEMS.length] ?? ""];
      if (place === 0 && number % 4 === 0) return { id, item, status: "packing" };
      const parcel = { id: `P${5000 + parcels.size}`, at: PLACES[draw(PLACES.length)] ?? "", days_left: 2 + draw(4) };
      parcels.set(parcel.id, parcel);
      return { id, item, status: "shipped", parcel: parcel.id };
    });
    for (const order of own) orders.set(order.id, order);
    const email = `shopper${number}@example.com`;
    customers.push({ id: `C${100 + number}`, name: `Shopper ${number}`, email, orders: own.map(({ id }) => id) });
  }
  return { customers, orders, parcels };
}
