// The worst case of a NodePool: the mix of instance types that holds most IPs within all of its limits together.
import { minOf, sum } from './arithmetic';

/** What a NodePool's limits count. As a limit, a field that is absent is no limit. */
export interface Resources {
  readonly cpu?: number;
  /** For a node, what Karpenter counts: `memoryCapacityMiB`. */
  readonly memoryMiB?: number;
  /** For a node, its max-pods. */
  readonly pods?: number;
  readonly nodes?: number;
}

/** One node of an instance type. Its weight is a whole number of whatever is being counted, such as IPs. */
export interface WeighedNode extends Required<Omit<Resources, 'nodes'>> {
  readonly weight: number;
}

export interface Mix {
  /** No mix within the limits weighs more. */
  readonly weight: number;
  /** How many of each type the heaviest mix that was found has. It weighs `weight`, unless the search was cut short. */
  readonly counts: readonly number[];
}

interface Item {
  readonly index: number;
  readonly weight: number;
  /** What it takes of each limit. */
  readonly size: readonly number[];
}

const RESOURCES = ['cpu', 'memoryMiB', 'pods', 'nodes'] as const;
const MOST_STEPS = 10_000;
const TOLERANCE = 1e-9;

const howManyFit = ({ size }: Item, room: readonly number[]): number =>
  minOf([...room.entries()], ([at, left]) => Math.floor(left / (size[at] ?? 0)));

/**
 * Karpenter launches a type only if it fits in what is left of every limit, so any such mix can come about. This is a
 * knapsack problem. The answer is exact unless the search is cut short, as it can be with several large limits. It is
 * then the answer for fractions of nodes, which is too high by less than one node for each limit.
 * @param limits At least one.
 */
export function heaviestMix(types: readonly WeighedNode[], limits: Resources): Mix {
  const limited = RESOURCES.filter((key) => limits[key] !== undefined);
  const room = limited.map((key) => limits[key] ?? 0);
  const items = worthTrying(
    types.map((type, index) => ({
      index,
      weight: type.weight,
      size: limited.map((key) => (key === 'nodes' ? 1 : type[key])),
    })),
    room,
  );
  const { prices, amounts } = inFractions(items, room);
  const priceOf = (size: readonly number[]): number =>
    size.reduce((total, amount, at) => total + amount * (prices[at] ?? 0), 0);
  const bound = (left: readonly number[]): number => Math.floor(priceOf(left) * (1 + TOLERANCE));
  // The best buys come first, so that a heavy mix is found early and rules most others out.
  items.sort((a, b) => b.weight / priceOf(b.size) - a.weight / priceOf(a.size));

  const counts = types.map(() => 0);
  const roundedDown = counts.map((_, index) => Math.floor(amounts.get(index) ?? 0));
  let best: Mix = { weight: sum(items, (item) => item.weight * (roundedDown[item.index] ?? 0)), counts: roundedDown };
  let steps = 0;
  const search = (depth: number, left: readonly number[], weight: number): void => {
    if (weight > best.weight) best = { weight, counts: [...counts] };
    const item = items[depth];
    if (!item) return;
    const most = howManyFit(item, left);
    const fewest = depth === items.length - 1 ? most : 0;
    for (let count = most; count >= fewest && weight + bound(left) > best.weight && steps++ < MOST_STEPS; count--) {
      counts[item.index] = count;
      const rest = left.map((amount, at) => amount - count * (item.size[at] ?? 0));
      search(depth + 1, rest, weight + count * item.weight);
    }
    counts[item.index] = 0;
  };
  search(0, room, 0);
  return steps > MOST_STEPS ? { ...best, weight: bound(room) } : best;
}

/** Leaves out each type whose place some nodes of another could take and weigh as much. Of hundreds, a few remain. */
function worthTrying(items: readonly Item[], room: readonly number[]): Item[] {
  const replaces = (one: Item, other: Item): boolean => howManyFit(one, other.size) * one.weight >= other.weight;
  return items
    .filter((item) => item.weight > 0 && howManyFit(item, room) > 0)
    .reduce<Item[]>(
      (kept, item) =>
        kept.some((one) => replaces(one, item)) ? kept : [...kept.filter((other) => !replaces(item, other)), item],
      [],
    );
}

/**
 * The simplex method, with a row for each limit: the types' sizes, the slack, and the room. It gives the heaviest mix of
 * fractions of nodes, by the types' indexes. It also gives a price for each limit at which no type costs less than it
 * weighs, so that no mix weighs more than its room costs.
 */
function inFractions(
  items: readonly Item[],
  room: readonly number[],
): { amounts: Map<number | undefined, number>; prices: number[] } {
  const typeOfRow: (number | undefined)[] = [];
  let rows = room.map((amount, at) => [
    ...items.map(({ size }) => size[at] ?? 0),
    ...room.map((_, other) => Number(other === at)),
    amount,
  ]);
  let costs = [...items.map(({ weight }) => -weight), ...room.map(() => 0)];
  for (;;) {
    const column = costs.findIndex((cost) => cost < -TOLERANCE);
    if (column < 0) break;
    const entry = (row: readonly number[]): number => row[column] ?? 0;
    const reach = (row: readonly number[]): number =>
      entry(row) > TOLERANCE ? (row.at(-1) ?? 0) / entry(row) : Infinity;
    const tightest = rows.reduce((least, row) => (reach(row) < reach(least) ? row : least));
    const pivot = tightest.map((value) => value / entry(tightest));
    const cleared = (row: readonly number[]): number[] => row.map((value, at) => value - entry(row) * (pivot[at] ?? 0));
    typeOfRow[rows.indexOf(tightest)] = items[column]?.index;
    rows = rows.map((row) => (row === tightest ? pivot : cleared(row)));
    costs = cleared(costs);
  }
  return {
    amounts: new Map(rows.map((row, at) => [typeOfRow[at], Math.max(0, row.at(-1) ?? 0)])),
    prices: costs.slice(items.length).map((price) => Math.max(0, price)),
  };
}
