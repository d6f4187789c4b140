// Builds, sorts, groups and serialises some orders.
//
//   node orders.js EXTRA ALL    percent more work in checksum (a fifth of the time), and in all
const [extra, all] = process.argv.slice(2).map((percent) => 1 + percent / 100);
const bytes = new Uint8Array(1 << 16).map((_, at) => (at * 2654435761) >>> 24);

function checksum(count) {
  let sum = 1;
  for (let at = 0; at < count; at++) sum = Math.imul(sum ^ bytes[at & 0xffff], 16777619);
  return sum;
}

function makeOrders(count) {
  const orders = [];
  for (let id = 0; id < count; id++) {
    orders.push({ id, customer: "c" + ((id * 7919) % 500), amount: (id * 104729) % 1009 });
  }
  return orders;
}

function totalsByCustomer(orders) {
  const totals = new Map();
  for (const { customer, amount } of orders) totals.set(customer, (totals.get(customer) ?? 0) + amount);
  return totals.size;
}

function interest(count) {
  let rate = 0.3;
  for (let at = 0; at < count; at++) rate = 3.7 * rate * (1 - rate);
  return rate;
}

function countOdd(count) {
  let odd = 0;
  for (let at = 0; at < count; at++) odd += (bytes[at & 0xffff] + odd) % 3;
  return odd;
}

const steps = [
  [checksum, 2400000 * extra],
  [interest, 900000],
  [countOdd, 600000],
  [(count) => totalsByCustomer(makeOrders(count)), 12000],
  [(count) => JSON.stringify(makeOrders(count).sort((a, b) => a.amount - b.amount)).length, 3000],
];
let result = 0;
for (let round = 0; round < 40; round++) {
  for (const [run, count] of steps) result += run(Math.round(count * all));
}
console.log(result);
