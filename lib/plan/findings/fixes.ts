// A fix as data: the lines of the spec to change. Its text is written from those, so what is printed is what was tried.
import type { Finding } from '../cluster-plan';
import type { Group } from '../groups/resolve-groups';
import { fullNodePods } from '../node/max-pods';
import { scaledLimits } from '../placement/pool-limits';
import type { NodeGroupSpec } from '../spec/cluster-spec';
import { groupBy, maxOf } from '../util/arithmetic';
import { listLiteral } from '../util/format';

/** New values by their place in the spec, such as `cni.warmIpTarget`. `undefined` removes the field. */
export type Edits = Readonly<Record<string, unknown>>;

export interface Fix {
  readonly edits: Edits;
  /** What the user should know before making them, as a clause. */
  readonly note?: string;
  /** Printed in place of the edits, where they only stand in for a value that the user must choose. */
  readonly text?: string;
}

/** Ways to make one kind of change, the best first. Only the first that works is printed. */
export type Choices = Iterable<Fix>;

/** A finding whose fixes are yet to be tried. Its `fix` has no number, and is printed if none of them works. */
export interface DraftFinding extends Finding {
  /** A function, because working the numbers out can take many plans. */
  readonly fixes?: () => readonly Choices[];
  /** Printed after the fixes: further remedies that are no line of the spec. */
  readonly advice?: string;
}

export type Findings = Generator<DraftFinding>;

export const withFixes = (finding: Finding, fixes: () => readonly Choices[], advice?: string): DraftFinding => ({
  ...finding,
  fixes,
  advice,
});

export const onGroup = ({ path }: Group, fields: Partial<NodeGroupSpec>): Edits =>
  Object.fromEntries(Object.entries(fields).map(([field, value]) => [`${path}.${field}`, value]));

export const onGroups = (groups: readonly Group[], editsOf: (group: Group) => Edits | false): Edits =>
  Object.fromEntries(groups.flatMap((group) => Object.entries(editsOf(group))));

/** Gives a group this many nodes, or `limits` in that proportion. */
export function resize(group: Group, maxNodes: number): Edits {
  if (!group.limits) return onGroup(group, { maxNodes });
  const { cpu, memoryMiB, pods } = scaledLimits(group, maxNodes);
  const memory = memoryMiB && (memoryMiB < 2 ** 14 ? `${memoryMiB}Mi` : `${Math.floor(memoryMiB / 1024)}Gi`);
  return onGroup(group, { limits: { ...(cpu && { cpu }), ...(memory && { memory }), ...(pods && { pods }) } });
}

/** Spreads a group's expected pods over more nodes, so that each has `expectedPods`. */
export const spreadPods = (group: Group, expectedPods: number): Edits => ({
  ...onGroup(group, { expectedPods }),
  ...resize(group, Math.ceil((group.spec.maxNodes * group.expectedPods) / Math.max(1, expectedPods))),
});

/** The most pods with an IP that a node of the group has, at its own max-pods or this lower one. */
export const fullestNode = ({ nodeTypes }: Group, maxPods = Infinity): number =>
  maxOf(nodeTypes, (each) => fullNodePods(each.layout, Math.min(maxPods, each.maxPods)));

/** A lower max-pods, with more nodes if the expected pods no longer fit on each. */
export function lowerMaxPods(group: Group, maxPods: number): Edits {
  const full = fullestNode(group, maxPods);
  return { ...onGroup(group, { maxPods }), ...((group.spec.expectedPods ?? 0) > full && spreadPods(group, full)) };
}

/** A copy of `input` with the edits made. Each object is copied once, however many groups the edits touch. */
export function applyEdits<T extends object>(input: T, edits: Edits): T {
  const fields = new Map<string, unknown>(Object.entries(input));
  for (const [key, own] of groupBy(Object.entries(edits), ([path]) => path.replace(/\..*/, ''))) {
    const inner = Object.fromEntries(own.map(([path, value]) => [path.slice(key.length + 1), value]));
    const value = '' in inner ? inner[''] : applyEdits(fields.get(key) ?? {}, inner);
    if (value === undefined) fields.delete(key);
    else fields.set(key, value);
  }
  return Object.fromEntries(fields) as T;
}

/** As it is written in both YAML and TypeScript. */
function literal(value: unknown): string {
  if (Array.isArray(value)) return listLiteral(value);
  if (typeof value !== 'object') return typeof value === 'string' ? `'${value}'` : String(value);
  const entries = Object.entries({ ...value }).map(([key, each]) => `'${key}': ${literal(each)}`);
  return `{ ${entries.join(', ')} }`;
}

const clause = (verb: string, items: readonly string[]): string[] =>
  items.length > 1
    ? [`${verb} ${items.slice(0, -1).join(', ')} and ${items.at(-1)}`]
    : items.map((item) => `${verb} ${item}`);

export function describeEdits(edits: Edits): string {
  const removed = Object.keys(edits).filter((path) => edits[path] === undefined);
  const lines = Object.entries(edits).flatMap(([path, it]) => (it === undefined ? [] : `${path}: ${literal(it)}`));
  return [...clause('remove', removed), ...clause('set', lines)].join(', and ');
}

/** The fields that fixes change and that a node gets only when it launches. */
const LAUNCH_FIELDS =
  /^cni\.(ipMode|customNetworking|perGroup)$|^nodeGroups\..*\.(maxPods|podsPerCore|conntrack|\w+IpTarget)$/;

export function describeFixes(...fixes: readonly Fix[]): string {
  const options = fixes.map(({ edits, note, text = describeEdits(edits) }) => {
    const replaces = Object.keys(edits).some((path) => LAUNCH_FIELDS.test(path));
    const notes = [note, replaces && 'which replaces running nodes'].filter(Boolean).join(', and ');
    return notes ? `${text}, ${notes}` : text;
  });
  return `${options.join('. Or ')}.`.replace(/^./, (first) => first.toUpperCase());
}

/** The finding as it is printed, given the fixes that work. */
export function finished({ code, severity, path, message, fix, advice }: DraftFinding, fixes: Fix[] = []): Finding {
  const remedy = fixes.length > 0 ? describeFixes(...fixes) : fix;
  return { code, severity, path, message, fix: advice ? `${remedy} ${advice}` : remedy };
}
